"""The figures that a level's episodes give."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from obbydsl.files import replacing
from obbydsl.routes import RouteLabel, RouteLabeller, TooDenseError, effective_routes
from obbydsl.scene import Scene
from obbyrl.evaluation.dtw import dtw_distance, mean_pairwise
from obbyrl.evaluation.episodes import Episode
from obbyrl.policy import HEAD_NAMES

DTW_PATHS = 25


def labeller_of(scene: Scene) -> RouteLabeller | None:
    """None, if the scene is too dense to have labels."""
    try:
        return RouteLabeller(scene)
    except TooDenseError:
        return None


def label_wins(
    wins: Sequence[Episode], labeller_for: Callable[[Scene], RouteLabeller | None] = labeller_of
) -> list[RouteLabel]:
    """The labels of successful episodes of one scene, if it has any."""
    labeller = labeller_for(wins[0].scene) if wins else None
    return labeller.label_all((each.positions, each.ground) for each in wins) if labeller else []


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How one policy did on one level. A figure that is not available is None."""

    name: str
    policy: str
    steps: int
    """How long the policy had trained."""
    episodes: Sequence[Episode]
    dtw_method: str = "exact"
    search_steps: int = 0
    """What the search for its curriculum took, beside `steps`."""
    routes_of: Callable[[Sequence[Episode]], list[RouteLabel]] = label_wins

    @property
    def success_rate(self) -> float:
        return sum(episode.won for episode in self.episodes) / len(self.episodes)

    @property
    def episode_length(self) -> float:
        """The mean, in steps."""
        return sum(len(episode.actions) for episode in self.episodes) / len(self.episodes)

    @property
    def entropy(self) -> dict[str, float]:
        """Each head's mean over all the states that were visited, and their total."""
        visited = np.concatenate([episode.entropies for episode in self.episodes])
        heads = dict(zip(HEAD_NAMES, visited.mean(0, dtype=np.float64).tolist(), strict=True))
        return {**heads, "total": sum(heads.values())}

    @cached_property
    def dtw(self) -> float | None:
        """The mean over all pairs of up to 25 successful paths. Variants are compared apart."""
        distance = dtw_distance(self.dtw_method)
        paths = ([episode.positions for episode in wins[:DTW_PATHS]] for wins in self._wins)
        return _mean(mean_pairwise(some, distance) for some in paths)

    @cached_property
    def routes(self) -> list[list[RouteLabel]]:
        """The route of each successful episode, in a list for each variant that has any."""
        return [labels for labels in self._labels if labels]

    @property
    def asked_route_rate(self) -> float | None:
        """Of the episodes that were asked for a route, the share that won by that one."""
        asked = sum(episode.asked is not None for episode in self.episodes)
        if not asked:
            return None
        pairs = zip(chain(*self._wins), chain(*self._labels), strict=True)
        return sum(episode.asked == label for episode, label in pairs) / asked

    @cached_property
    def _labels(self) -> list[list[RouteLabel]]:
        return [self.routes_of(wins) for wins in self._wins]

    @property
    def effective_routes(self) -> float | None:
        """exp(entropy of the successful episodes' routes), averaged over the variants."""
        return _mean(map(effective_routes, self.routes))

    @cached_property
    def _wins(self) -> list[list[Episode]]:
        by_variant = defaultdict(list)
        for episode in self.episodes:
            if episode.won:
                by_variant[episode.scene.variant].append(episode)
        return list(by_variant.values())

    def as_json(self) -> dict[str, Any]:
        outcomes = Counter(episode.outcome.name.lower() for episode in self.episodes)
        return {
            "name": self.name,
            "success_rate": self.success_rate,
            "dtw": self.dtw,
            "effective_routes": self.effective_routes,
            "distinct_routes": _mean(len(set(routes)) for routes in self.routes),
            "routes": dict(Counter(map(str, chain(*self.routes))).most_common()),
            "asked_route_rate": self.asked_route_rate,
            "episode_length": self.episode_length,
            "entropy": self.entropy,
            "episodes": len(self.episodes),
            "outcomes": dict(outcomes.most_common()),
            "dtw_method": self.dtw_method,
            "policy": self.policy,
            "steps": self.steps,
            "search_steps": self.search_steps,
        }


def _mean(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return sum(known) / len(known) if known else None


def write_trajectories(path: Path, evaluations: Sequence[Evaluation]) -> None:
    """Write JSON Lines: an episode to a line."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for evaluation in evaluations:
            for episode in evaluation.episodes:
                line = {
                    "level": evaluation.name,
                    "variant": episode.scene.variant,
                    "policy": evaluation.policy,
                    "outcome": episode.outcome.name.lower(),
                    "positions": episode.positions.astype(float).round(3).tolist(),
                    "actions": episode.actions.tolist(),
                }
                file.write(json.dumps(line, separators=(",", ":")) + "\n")
