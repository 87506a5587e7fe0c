"""The live display of a sweep: a line for each run that ends and, on a terminal, bars."""

import threading
from pathlib import Path
from typing import Self

from rich.progress import TaskID

from obbycli.progress import describe, new_bars
from obbyrl import Progress
from obbyrl.sweep.dispatch import Observer, Result


class SweepDisplay(Observer):
    def __init__(self, out: Path, runs: int) -> None:
        self._out, self._runs, self._ended = out, runs, 0
        self._bars = new_bars()
        self._whole = self._bars.add_task("sweep", total=runs, figures=f"0 of {runs} runs")
        self._training: dict[Path, tuple[TaskID, str]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._bars.console.is_terminal:
            self._bars.stop()

    def advanced(self, folder: Path, progress: Progress) -> None:
        if folder in self._training:
            bar, _ = self._training[folder]
        else:
            bar = self._bars.add_task(self._name(folder), total=progress.total, figures="")
        self._training[folder] = (bar, describe(progress))
        self._bars.update(bar, completed=progress.done, figures=describe(progress))

    def ended(self, result: Result) -> None:
        bar, figures = self._training.pop(result.folder, (None, ""))
        if bar is not None:
            self._bars.remove_task(bar)
        with self._lock:
            self._ended += 1
            count = f"{self._ended} of {self._runs}"
            self._bars.update(self._whole, completed=self._ended, figures=f"{count} runs")
            if result.status != "skipped":
                ending = f"FAILED: {result.error}" if result.error else figures
                line = f"[{count}] {self._name(result.folder)}: {ending}"
                self._bars.console.print(line, soft_wrap=True)

    def _name(self, folder: Path) -> str:
        return str(folder.relative_to(self._out))
