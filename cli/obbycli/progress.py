"""The live display of training. Where output is not a terminal, it is a line now and then."""

from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

if TYPE_CHECKING:
    from obbyrl import Progress

SECONDS_BETWEEN_LINES = 10.0


def describe(progress: Progress) -> str:
    if progress.updates is not None:
        return _describe_world_model(progress)
    speed = progress.steps / progress.seconds if progress.seconds else 0.0
    success = "n/a" if progress.success_rate is None else f"{progress.success_rate:.0%}"
    searched = (
        f" and {progress.search_steps / 1e6:.2f} M of search" if progress.search_steps else ""
    )
    start = progress.curriculum_start
    return (
        f"{progress.steps / 1e6:.1f} M steps{searched} in {progress.seconds:.1f} s, "
        f"{speed / 1e6:.2f} M steps/s, success {success}"
        + (f", starting {start:.0%} of the way along" if start else "")
    )


def _describe_world_model(progress: Progress) -> str:
    words = [
        f"{progress.steps:,} steps and {progress.updates:,} updates in {progress.seconds:.1f} s"
    ]
    if progress.explored_cells is not None:
        words.append(f"{progress.explored_cells:,} cells")
    if progress.success_rate is not None:
        words.append(f"success {progress.success_rate:.0%}")
    return ", ".join(words)


def new_bars() -> Bars:
    """Each task needs the field `figures`."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    return Bars(
        TextColumn("{task.description}", style="bold", markup=False),
        BarColumn(bar_width=None),
        TextColumn("{task.fields[figures]}", markup=False),
        TimeRemainingColumn(compact=True),
        console=console,
        refresh_per_second=4,
        transient=True,
        disable=not console.is_terminal,
    )


class TrainingDisplay:
    """A bar for the policy that is training, and a line for each that has finished."""

    def __init__(self) -> None:
        self._bars = new_bars()
        self._console = self._bars.console
        self._bar = self._bars.add_task("", total=None, figures="starting")
        self._policy = ""
        self._printed_at = 0.0

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def show(self, progress: Progress) -> None:
        if progress.policy != self._policy:
            self._policy, self._printed_at = progress.policy, progress.seconds
            self._bars.reset(self._bar, total=progress.total, description=progress.policy)
        figures = describe(progress)
        self._bars.update(self._bar, completed=progress.done, figures=figures)
        is_due = progress.seconds - self._printed_at >= SECONDS_BETWEEN_LINES
        if progress.finished or (is_due and not self._console.is_terminal):
            ending = " (reached its target)" if progress.reached_target else ""
            self._console.print(f"{progress.policy}: {figures}{ending}", soft_wrap=True)
            self._printed_at = progress.seconds
