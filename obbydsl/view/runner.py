"""One world of the simulator, stepped to keep up with a clock."""

from collections.abc import Callable

import numpy as np

from obbydsl.recording import Action, Take
from obbydsl.scene import Scene
from obbydsl.scene.base import MAX_PART_SPEED, TERMINAL_VELOCITY, TICKS_PER_SECOND
from obbydsl.sim import Outcome, Simulator
from obbydsl.view.moment import Moment, sight
from obbydsl.view.solids import Points

ENDINGS = {
    Outcome.RUNNING: "",
    Outcome.WON: "reached the goal",
    Outcome.KILLED: "killed",
    Outcome.FELL: "fell",
    Outcome.CRUSHED: "crushed",
    Outcome.TIMED_OUT: "out of time",
}

Controller = Callable[[int], Action | None]
"""Gives the action for a step's number, or None to stop there."""


class Runner:
    """Shows the moments between steps too, so that 15 actions a second look smooth."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.step_seconds = scene.ticks_per_action / TICKS_PER_SECOND
        self._simulator = Simulator(scene, device="cpu", auto_reset="disabled")
        self._checkpoints = sum(part.checkpoint is not None for part in scene.parts)
        self.restart()

    def restart(self) -> None:
        self._simulator.reset()
        self.actions: list[Action] = []
        self._before = self._after = sight(self._simulator)
        self.outcome = Outcome(self._character("outcome"))

    def at(self, seconds: float, controller: Controller) -> Moment:
        """Go on to a time since the start. Once the episode is over, nothing moves."""
        while len(self.actions) * self.step_seconds < seconds:
            action = None if self.outcome else controller(len(self.actions))
            if action is None:
                return self._after
            self._step(action)
            self._before, self._after = self._after, sight(self._simulator)
        share = 1 - (len(self.actions) - seconds / self.step_seconds)
        longest_step = (MAX_PART_SPEED + TERMINAL_VELOCITY) * self.step_seconds
        return self._before.towards(self._after, share, longest_step)

    def trace(self, take: Take) -> Points:
        """Play a take from the start, and give the feet's positions."""
        self.restart()
        path = [self._after.feet]
        for action in take.actions:
            if self.outcome:
                break
            path.append(self._step(action))
        return np.array(path)

    def take(self, label: str) -> Take:
        """What has been played since the start."""
        fields = {"label": label, "actions": self.actions, "outcome": self.outcome.name.lower()}
        return Take.model_validate(fields)

    @property
    def status(self) -> str:
        """The timer, the checkpoint and the outcome, in a line."""
        words = [f"{self._character('tick') / TICKS_PER_SECOND:.2f} s"]
        if self._checkpoints:
            words.append(f"checkpoint {self._character('stage')}/{self._checkpoints}")
        if deaths := self._character("deaths"):
            words.append(f"deaths {deaths}")
        return "   ".join([*words, ENDINGS[self.outcome]]).strip()

    def _step(self, action: Action) -> Points:
        outputs = self._simulator.step([action])
        self.actions.append(action)
        self.outcome = Outcome(outputs.outcome.numpy()[0])
        return np.array(outputs.position.numpy()[0], dtype=float)

    def _character(self, field: str) -> int:
        return int(self._simulator.save().characters[field][0])
