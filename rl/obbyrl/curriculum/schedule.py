"""Where episodes start, and how that moves back to the spawn (Salimans and Chen, 2018).

A route is cut into stretches, and each keeps the success rate of the latest episodes that started
in it. The frontier is the earliest stretch that is mastered. A start is a place on a route: how
many of its actions lie behind, so 0 is the spawn.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from obbydsl.sim import Simulator
from obbyrl.curriculum.starts import Starts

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

    def __init__(self, starts: Starts, simulator: Simulator, seed: int) -> None:
        self.starts = starts
        self._simulator = simulator
        self._seed = seed
        self._lengths = starts.lengths
        self._ways_per_scene = np.bincount(starts.scenes)
        simulator.set_starts(starts.worlds)
        stretches = _stretch_of(self._lengths.max() - 1) + 1
        self._results = np.zeros((2, len(self._lengths), stretches))
        """The latest episodes from each stretch: how many there were, and how many won."""
        self._ways = np.zeros((2, simulator.worlds), dtype=np.int64)
        self._places = np.zeros((2, simulator.worlds), dtype=np.int64)
        """Of each world's present episode, and of its next ones."""

    def state(self) -> dict[str, torch.Tensor]:
        """Views of all that a checkpoint needs."""
        arrays: dict[str, NDArray[Any]] = {"worlds.ways": self._ways, "worlds.places": self._places}
        arrays["curriculum.results"] = self._results
        return {name: torch.from_numpy(each) for name, each in arrays.items()}

    def present_starts(self) -> Numbers:
        """Where each world's present episode began, as an index into `starts`."""
        return np.asarray(self.starts.firsts[self._ways[0]] + self._places[0])

    def frontiers(self) -> Numbers:
        """For each way, the place from which the policy has mastered it."""
        mastered = self._success_rates() >= MASTERY
        earliest = np.maximum((mastered.argmax(1) - 1) * STRETCH + 1, 0)
        return np.where(mastered.any(1), earliest, self._lengths - 1)

    def shares_left(self) -> NDArray[np.float64]:
        """For each scene, the mean share of its ways that lies before their frontiers."""
        shares = self.frontiers() / np.maximum(self._lengths - 1, 1)
        return np.bincount(self.starts.scenes, shares) / self._ways_per_scene

    def deal(self, scenes: Numbers, iteration: int) -> None:
        """Choose where the episodes start that begin in the coming rollout."""
        random = np.random.default_rng([self._seed, iteration, 1])
        ways = np.searchsorted(self.starts.scenes, scenes)
        ways += random.integers(self._ways_per_scene[scenes])
        lengths, frontiers = self._lengths[ways], self.frontiers()[ways]
        near = frontiers + random.integers(*NEAR, len(scenes))
        anywhere = (random.random(len(scenes)) * lengths).astype(np.int64)
        roles = (np.arange(len(scenes)) + iteration // ROLLOUTS_PER_ROLE) % ROLES
        places = np.where(roles < SPAWN_ROLES + ANYWHERE_ROLES, anywhere, near)
        graduated = self._success_rates()[:, 0] >= GRADUATION
        places[(roles < SPAWN_ROLES) | graduated[ways]] = 0
        self._ways[1], self._places[1] = ways, places.clip(0, lengths - 1)
        self._simulator.start_from(self.starts.firsts[ways] + self._places[1])

    def record(self, tallies: NDArray[Any]) -> NDArray[np.bool_]:
        """Take in the tallies (see `tally_episodes`) of the first worlds, those that have played.
        Returns which are from the spawn."""
        ways, places = (each[:, : tallies.shape[1]] for each in (self._ways, self._places))
        from_spawn: NDArray[np.bool_] = places == 0
        self._count(ways, places, tallies[..., 0], tallies[..., 1])
        self._move_on(np.flatnonzero(tallies[0, :, 0]))
        return from_spawn

    def abandon(self, episode_steps: NDArray[Any]) -> Numbers:
        """Restart those of the first worlds that are lost, and return them. Episodes from the spawn
        are never cut, as they give the success rate."""
        ways, places = (each[0, : len(episode_steps)] for each in (self._ways, self._places))
        allowed = PATIENCE * (self._lengths[ways] - places) + GRACE
        lost = np.flatnonzero((places > 0) & (episode_steps > allowed))
        if len(lost):
            self._count(ways[lost], places[lost], np.ones(len(lost)), np.zeros(len(lost)))
            self.restart(lost)
        return lost

    def restart(self, worlds: Numbers) -> None:
        self._simulator.reset(worlds)
        self._move_on(worlds)

    def _success_rates(self) -> NDArray[np.float64]:
        episodes, wins = self._results
        return np.asarray(wins / np.maximum(episodes, FEWEST_EPISODES))

    def _move_on(self, worlds: Numbers) -> None:
        for array in (self._ways, self._places):
            array[0, worlds] = array[1, worlds]

    def _count(self, ways: Numbers, places: Numbers, *episodes_and_wins: NDArray[Any]) -> None:
        results = self._results.reshape(2, -1)
        cells = np.ravel(ways * self._results.shape[2] + _stretch_of(places))
        size = results.shape[1]
        new = np.stack([np.bincount(cells, each.ravel(), size) for each in episodes_and_wins])
        room = np.maximum(RECENT_EPISODES - new[0], 0)
        kept = np.minimum(room / np.maximum(results[0], 1), 1)
        results[...] = new + results * np.where(new[0] > 0, kept, 1)


def _stretch_of(places: Any) -> Any:
    return (places + STRETCH - 1) // STRETCH
