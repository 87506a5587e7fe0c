"""Copying a run's folder between machines that share no disk."""

from collections.abc import Iterable
from pathlib import Path

from obbydsl.errors import ObbyError, cannot
from obbyrl.runs.checkpoints import LATEST, write_durably

CHECKPOINTS = "checkpoints/*.safetensors"

Files = dict[str, bytes]
"""By their paths within the run."""


class Mirror:
    """One side's copy, which may be in training while it is read.

    The latest checkpoint is read first and written last, so a copy never lacks the metrics, the
    replay or the milestones that came before it.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known: dict[str, tuple[int, int, int]] = {}

    def changes(self) -> Files:
        """The files that have changed since they were last given or taken."""
        try:
            files = self._changed(self.folder.rglob(LATEST))
            files |= self._changed(self.folder.rglob("step-*"))
            others = self.folder.rglob("[!.]*")
            return files | self._changed(each for each in others if not each.match(CHECKPOINTS))
        except OSError as error:
            raise ObbyError(cannot("read", self.folder, error)) from error

    def take(self, files: Files) -> None:
        for name, data in reversed(files.items()):
            if Path(name).anchor or ".." in Path(name).parts:
                raise ObbyError(f"a worker sent {name}, which lies outside {self.folder}")
            write_durably(self.folder / name, data)
            self._note(name)

    def _changed(self, paths: Iterable[Path]) -> Files:
        names = [path.relative_to(self.folder).as_posix() for path in paths if path.is_file()]
        return {name: (self.folder / name).read_bytes() for name in names if self._note(name)}

    def _note(self, name: str) -> bool:
        """Remember how a file stands, and say whether that is news."""
        status = (self.folder / name).stat()
        stamp = (status.st_ino, status.st_mtime_ns, status.st_size)
        is_news = self._known.get(name) != stamp
        self._known[name] = stamp
        return is_news
