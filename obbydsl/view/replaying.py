"""A recording played through the simulator."""

from obbydsl.recording import Action, Recording
from obbydsl.view.moment import Moment
from obbydsl.view.overlay import Overlay
from obbydsl.view.runner import Runner
from obbydsl.view.solids import Points

PAUSE_SECONDS = 0.7
"""How long the end of a take stays in view."""


class Replay:
    """The takes of a recording, one after another on one clock."""

    def __init__(self, recording: Recording) -> None:
        self.scene, self.takes = recording.scene, recording.takes
        self._runner = Runner(self.scene)
        self.surprises: list[str] = []
        """One sentence for each take that does not end as it did when it was recorded."""
        self.summaries: list[str] = []
        self.starts = [0.0]
        """When each take starts, and then when the last is over."""
        paths = [self._survey(number) for number in range(len(self.takes))]
        self.overlay = Overlay.by_label(paths, [take.label for take in self.takes])
        self.number = 0
        self._elapsed = float("inf")

    @property
    def seconds(self) -> float:
        return self.starts[-1]

    @property
    def caption(self) -> str:
        place = f" ({self.number + 1}/{len(self.takes)})" if len(self.takes) > 1 else ""
        return f"{self.takes[self.number].label}{place}   {self._runner.status}"

    def at(self, seconds: float) -> Moment:
        """After the last take, the first comes again."""
        seconds %= self.seconds
        number = sum(start <= seconds for start in self.starts) - 1
        elapsed = seconds - self.starts[number]
        if number != self.number or elapsed < self._elapsed:
            self._runner.restart()
        self.number, self._elapsed = number, elapsed
        return self._runner.at(elapsed, self._action)

    def _action(self, step: int) -> Action | None:
        actions = self.takes[self.number].actions
        return actions[step] if step < len(actions) else None

    def _survey(self, number: int) -> Points:
        take, runner = self.takes[number], self._runner
        path = runner.trace(take)
        ending = runner.outcome.name.lower()
        if take.outcome not in (None, ending):
            self.surprises.append(
                f"`{take.label}` was saved as {take.outcome}, but is now {ending}"
            )
        self.summaries.append(f"{take.label}: {runner.status}")
        self.starts.append(self.starts[-1] + (len(path) - 1) * runner.step_seconds + PAUSE_SECONDS)
        return path
