"""Where episodes start, and how that moves back to the spawn (Salimans and Chen, 2018).

A route is cut into stretches, and each keeps the success rate of the latest episodes that started
in it. The frontier is the earliest stretch that is mastered. A start is a place on a route: how
many of its actions lie behind, so 0 is the spawn.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from obbydsl.scene import Training
from obbydsl.sim import Simulator
from obbyrl.curriculum.guides import Guide, worlds_along
from obbyrl.curriculum.trail import Trail

STRETCH = 8
"""In steps. Stretch 0 is the spawn alone."""

RECENT_EPISODES = 32
FEWEST_EPISODES = 8
"""A stretch's success rate is over about its latest 32 episodes, and never over fewer than 8."""

MASTERY = 0.3
GRADUATION = 0.5
"""While episodes from the spawn succeed this often, all start there."""

NEAR = (-3 * STRETCH, STRETCH)
"""The starts that are near the frontier, in steps from it."""

ROLES = 8
SPAWN_ROLES = 1
ANYWHERE_ROLES = 2
"""Of every eight worlds, one starts at the spawn, two anywhere, and five near the frontier. A draw
for each episode would instead give most steps to the longest kind."""

ROLLOUTS_PER_ROLE = 64
"""Roles go round, as a variant may have only one world."""

PATIENCE = 3
GRACE = 64
"""An episode that takes `PATIENCE` times as long as the route did, and `GRACE` steps, is lost."""

Numbers = NDArray[np.int64]


class Curriculum:
    """Chooses the starts of a simulator's worlds. Make it before any step is bound."""

    def __init__(self, guides: Sequence[Guide], simulator: Simulator, settings: Training) -> None:
        self._simulator = simulator
        self._seed = settings.seed
        worlds, self._lengths = worlds_along(guides, simulator.compiled)
        self._firsts = np.cumsum(self._lengths) - self._lengths
        simulator.set_starts(worlds)
        pay = settings.route_reward
        self.trail = Trail(worlds, simulator, pay) if pay else None
        stretches = _stretch_of(self._lengths.max() - 1) + 1
        self._results = np.zeros((2, len(guides), stretches))
        """The latest episodes from each stretch: how many there were, and how many won."""
        self._scenes = np.zeros((2, simulator.worlds), dtype=np.int64)
        self._places = np.zeros((2, simulator.worlds), dtype=np.int64)
        """Of each world's present episode, and of its next ones."""

    def state(self) -> dict[str, torch.Tensor]:
        """Views of all that a checkpoint needs."""
        arrays = {"results": self._results, "scenes": self._scenes, "places": self._places}
        state = {f"curriculum.{name}": torch.from_numpy(each) for name, each in arrays.items()}
        return state | ({"curriculum.trail": self.trail.progress} if self.trail else {})

    def frontiers(self) -> Numbers:
        """For each scene, the place from which its policy has mastered the route."""
        mastered = self._success_rates() >= MASTERY
        earliest = np.maximum((mastered.argmax(1) - 1) * STRETCH + 1, 0)
        return np.where(mastered.any(1), earliest, self._lengths - 1)

    def shares_left(self) -> NDArray[np.float64]:
        """For each scene, the share of its route that lies before the frontier."""
        return self.frontiers() / np.maximum(self._lengths - 1, 1)

    def deal(self, scenes: Numbers, iteration: int) -> None:
        """Choose where the episodes start that begin in the coming rollout."""
        random = np.random.default_rng([self._seed, iteration, 1])
        lengths, frontiers = self._lengths[scenes], self.frontiers()[scenes]
        near = frontiers + random.integers(*NEAR, len(scenes))
        anywhere = (random.random(len(scenes)) * lengths).astype(np.int64)
        roles = (np.arange(len(scenes)) + iteration // ROLLOUTS_PER_ROLE) % ROLES
        places = np.where(roles < SPAWN_ROLES + ANYWHERE_ROLES, anywhere, near)
        graduated = self._success_rates()[:, 0] >= GRADUATION
        places[(roles < SPAWN_ROLES) | graduated[scenes]] = 0
        self._scenes[1], self._places[1] = scenes, places.clip(0, lengths - 1)
        self._simulator.start_from(self._firsts[scenes] + self._places[1])

    def record(self, tallies: NDArray[Any]) -> NDArray[np.bool_]:
        """Take in a rollout's tallies (see `tally_episodes`). Returns which are from the spawn."""
        from_spawn: NDArray[np.bool_] = self._places == 0
        self._count(self._scenes, self._places, tallies[..., 0], tallies[..., 1])
        self._move_on(tallies[0, :, 0] > 0)
        return from_spawn

    def abandon(self, episode_steps: NDArray[Any]) -> NDArray[np.bool_]:
        """Restart the worlds that are lost, and return them. Episodes from the spawn are never cut,
        as they give the success rate."""
        scenes, places = self._scenes[0], self._places[0]
        allowed = PATIENCE * (self._lengths[scenes] - places) + GRACE
        lost: NDArray[np.bool_] = (places > 0) & (episode_steps > allowed)
        if lost.any():
            self._count(scenes, places, lost, np.zeros(len(lost)))
            self.restart(lost)
        return lost

    def restart(self, worlds: NDArray[np.bool_]) -> None:
        self._simulator.reset(worlds)
        self._move_on(worlds)
        if self.trail:
            starts = self._firsts[self._scenes[0]] + self._places[0]
            self.trail.restart(worlds, starts[worlds])

    def _success_rates(self) -> NDArray[np.float64]:
        episodes, wins = self._results
        return np.asarray(wins / np.maximum(episodes, FEWEST_EPISODES))

    def _move_on(self, worlds: NDArray[np.bool_]) -> None:
        for array in (self._scenes, self._places):
            array[0, worlds] = array[1, worlds]

    def _count(self, scenes: Numbers, places: Numbers, *episodes_and_wins: NDArray[Any]) -> None:
        results = self._results.reshape(2, -1)
        cells = np.ravel(scenes * self._results.shape[2] + _stretch_of(places))
        size = results.shape[1]
        new = np.stack([np.bincount(cells, each.ravel(), size) for each in episodes_and_wins])
        room = np.maximum(RECENT_EPISODES - new[0], 0)
        kept = np.minimum(room / np.maximum(results[0], 1), 1)
        results[...] = new + results * np.where(new[0] > 0, kept, 1)


def _stretch_of(places: Any) -> Any:
    return (places + STRETCH - 1) // STRETCH
