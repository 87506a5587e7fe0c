"""Driving one character through a small level, for tests of the physics."""

from dataclasses import replace

import numpy as np

from obbydsl import parse_level
from obbydsl.compile import compile_levels
from obbydsl.compile.layout import FEATURE_NAMES
from obbydsl.sim import Outcome, Simulator

EVERY_FEATURE = sum(FEATURE_NAMES)
FAR_GOAL = "goal { at: (900, 0, 900) }"

STAND = (0, 0, 0, 0)
JUMP = (0, 0, 0, 1)
FORWARD = (1, 0, 0, 0)
LEFT = (1, 2, 0, 0)
BACK = (1, 4, 0, 0)
RIGHT = (1, 6, 0, 0)
LEAP = (1, 0, 0, 1)


def simulator(scenes, worlds=1, *, broad_phase=True, marks=(), device="cpu", **options):
    """A simulator on one of two kernels, plain or with every feature, to keep builds few."""
    compiled = compile_levels(scenes, broad_phase=broad_phase, marks=marks)
    if compiled.features:
        compiled = replace(compiled, features=EVERY_FEATURE)
    return Simulator(compiled, worlds, device=device, **options)


def level(text, settings="", ticks=1):
    """A scene from some parts. One action is one tick, and the goal is out of the way."""
    goal = "" if "goal" in text else FAR_GOAL
    head = f"level {{ ticks_per_action: {ticks}, time_limit: 600s, {settings} }}"
    return parse_level(f"{head}\n{text}\n{goal}")


class Driver:
    def __init__(self, text, settings="", ticks=1):
        self.scene = level(text, settings, ticks)
        self.sim = simulator([self.scene], auto_reset="disabled")
        self.out = self.sim.outputs.numpy()
        self.rewards = []

    def hold(self, action, steps=1):
        """Repeat an action, and return where the feet were after each step."""
        path = []
        self.sim.actions.numpy()[0] = action
        for _ in range(steps):
            self.sim.step()
            path.append(self.feet)
            self.rewards.append(float(self.out.reward[0]))
        return np.array(path)

    def hold_until(self, action, condition, limit=2000):
        for steps in range(1, limit):
            self.hold(action)
            if condition():
                return steps
        raise AssertionError(f"it never happened; the character is at {self.feet}")

    @property
    def feet(self):
        return self.out.position[0].astype(float)

    @property
    def outcome(self):
        return Outcome(self.out.outcome[0])

    @property
    def ground(self):
        number = self.out.ground[0]
        return self.scene.parts[number].name if number >= 0 else None

    @property
    def character(self):
        return self.sim.save().characters[0]

    def sense(self, name):
        return self.out.observation[0, self.sim.compiled.observation.columns[name]].copy()

    def place_of(self, name):
        return self.sim.poses().positions[self.scene.part_numbers()[name]].astype(float)

    def is_there(self, name):
        return bool(self.sim.poses().present[self.scene.part_numbers()[name]])
