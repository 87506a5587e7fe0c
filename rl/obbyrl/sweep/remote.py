"""What runs on a cluster's node: training in a scratch folder, whose files are sent back."""

import shutil
import tempfile
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from obbydsl.errors import ObbyError
from obbyrl.objectives import load_plugin
from obbyrl.session import Progress
from obbyrl.sweep.mirror import Files, Mirror
from obbyrl.sweep.workers import train_here

SECONDS_BETWEEN_COPIES = 3.0
SECONDS_TO_STOP = 1.0


@dataclass(frozen=True)
class News:
    files: Files
    progress: Progress | None
    ended: bool
    fault: str | None


class RemoteTrainer:
    """A Ray actor. `plugins` are the names and contents of files."""

    def __init__(self, device: str, threads: int, plugins: list[tuple[str, bytes]]) -> None:
        self._device, self._threads = device, threads
        self._scratch = tempfile.TemporaryDirectory(
            prefix="obby-sweep-", ignore_cleanup_errors=True
        )
        self._thread = ThreadPoolExecutor(1)
        self._abandoned = threading.Event()
        self._training: Future[str | None] = self._thread.submit(lambda: None)
        for number, (name, content) in enumerate(plugins):
            path = Path(self._scratch.name, f"{number}-{name}")
            path.write_bytes(content)
            load_plugin(path)

    def start(self, files: Files) -> None:
        self._mirror = Mirror(Path(self._scratch.name, "run"))
        shutil.rmtree(self._mirror.folder, ignore_errors=True)
        self._mirror.take(files)
        self._progress: Progress | None = None
        self._training = self._thread.submit(
            train_here, self._mirror.folder, self._device, self._threads, self._watch
        )

    def news(self) -> News:
        """Wait a little, or until the run ends."""
        ended = bool(wait([self._training], SECONDS_BETWEEN_COPIES).done)
        fault = self._training.result() if ended else None
        return News(self._mirror.changes(), self._progress, ended, fault)

    def close(self) -> None:
        self._abandoned.set()
        self._thread.shutdown(wait=False)
        # The actor is about to be killed, so a run that is slow to stop cannot be waited out.
        with suppress(TimeoutError):
            self._training.exception(SECONDS_TO_STOP)
        self._scratch.cleanup()

    def _watch(self, progress: Progress) -> None:
        if self._abandoned.is_set():
            raise ObbyError("the sweep was stopped")
        self._progress = progress
