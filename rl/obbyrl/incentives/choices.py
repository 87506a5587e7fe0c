"""The choices that routes make, numbered so that kernels and tensors can compare them."""

from collections.abc import Iterable

import numpy as np

Choices = tuple[str, ...]
Prefix = tuple[int, Choices]
"""A scene's place in the simulator, and the first choices of a route through it."""

AT_THE_GOAL = ""
"""Ends the choices of a whole route, which may otherwise be the beginning of a longer one."""

UNFOLLOWED = 0
"""The number that stands for any state of a scene whose routes are not followed."""


def whole_route(scene: int, choices: Choices) -> Prefix:
    return scene, (*choices, AT_THE_GOAL)


class ChoiceTree:
    """Numbers prefixes in dictionary order. So those that begin with number `n` are the numbers
    from `n` up to `ends[n]`, and a sum over them is a difference of running sums."""

    def __init__(self, prefixes: Iterable[Prefix]) -> None:
        every = {(scene, made[:n]) for scene, made in prefixes for n in range(len(made) + 1)}
        ordered = [(-1, ()), *sorted(every)]
        self.numbers = {prefix: number for number, prefix in enumerate(ordered)}
        self.scenes = np.array([scene for scene, _ in ordered])
        self.parents = np.array([self.numbers[scene, made[:-1]] for scene, made in ordered])
        """A scene's empty prefix is its own parent."""
        self.ends = np.arange(1, len(ordered) + 1)
        for number in reversed(range(len(ordered))):
            parent = self.parents[number]
            self.ends[parent] = max(self.ends[parent], self.ends[number])

    def __len__(self) -> int:
        return len(self.ends)
