"""A level as a policy meets it, which any number of policies like it can then play."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from obbydsl.compile import CompiledLevels
from obbydsl.routes import RouteLabel, RouteLabeller
from obbydsl.routes.counting import count_routes
from obbydsl.scene import Scene
from obbydsl.scene.training import MOST_ROUTES
from obbyrl.evaluation.episodes import Episode, Player
from obbyrl.evaluation.summary import label_wins, labeller_of
from obbyrl.runs.manifest import PolicyRecord
from obbyrl.worldmodel.tasks import parts_of, with_goals


def task_of(record: PolicyRecord) -> str | None:
    """The part that a policy was taught to reach, if that is not simply the level's goal."""
    return record.world_model.final_task if record.world_model else None


class Course:
    """A level's variants, in which the policy's own task is what wins.

    For a large level the tables and the route labellers take seconds, so each is made once.
    """

    def __init__(self, record: PolicyRecord, scenes: Sequence[Scene]) -> None:
        task = task_of(record)
        self.scenes = [with_goals(each, parts_of(task, each)) if task else each for each in scenes]
        self._sensors = record.sensors
        self._tables: dict[int, CompiledLevels] = {}
        self._labellers: dict[int, RouteLabeller | None] = {}

    def player(self, episodes: int, device: Any, variants: int | None = None) -> Player:
        """Of the first `variants`, or of all. Each gets at least one episode."""
        scenes = self.scenes[:variants]
        count = len(scenes)
        player = Player(
            scenes, self._sensors, max(episodes, count), device, self._tables.get(count)
        )
        self._tables[count] = player.compiled
        return player

    def routes_of(self, wins: Sequence[Episode]) -> list[RouteLabel]:
        """The labels of successful episodes of one variant."""
        return label_wins(wins, self._labeller)

    @property
    def most_steps(self) -> int:
        """The length of an episode that runs out of time."""
        return max(scene.most_steps for scene in self.scenes)

    @cached_property
    def most_routes(self) -> int | None:
        """Those of the variant that has most, unless they are too many to count."""
        counts = []
        for labeller in filter(None, map(self._labeller, self.scenes)):
            if (count := count_routes(labeller, MOST_ROUTES)) is None:
                return None
            counts.append(count)
        return max(counts, default=None)

    def _labeller(self, scene: Scene) -> RouteLabeller | None:
        if scene.variant not in self._labellers:
            self._labellers[scene.variant] = labeller_of(scene)
        return self._labellers[scene.variant]
