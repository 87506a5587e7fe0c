"""The levels that a policy learns, and what their steps pay."""

from dataclasses import dataclass
from typing import Any

from obbydsl.scene import ObjectiveChoice, Scene, Training
from obbydsl.scene.base import TICKS_PER_SECOND
from obbyrl.curriculum import Guide


@dataclass(frozen=True)
class Task:
    """A level to learn: its variants, and the objective for its samples."""

    name: str
    scenes: tuple[Scene, ...]
    objective: ObjectiveChoice
    guides: tuple[Guide, ...] = ()
    """One for each variant, if its episodes start along routes."""

    @property
    def search_steps(self) -> int:
        return sum(guide.search_steps for guide in self.guides)

    def guided_scenes(self) -> list[tuple[Scene, Guide]]:
        guides = self.guides or [Guide()] * len(self.scenes)
        return list(zip(self.scenes, guides, strict=True))

    def simulated_scenes(self, settings: Training) -> list[Scene]:
        """Pay along a route takes the place of a scene's own shaping."""
        return [
            _paying(scene, shaping="sparse") if guide.ways and settings.route_reward else scene
            for scene, guide in self.guided_scenes()
        ]

    def value_unit(self, settings: Training) -> float:
        scene = self.scenes[0]
        if self.guides and settings.route_reward:
            scene = _paying(scene, shaping="progress", weight=settings.route_reward)
        return value_unit(scene, settings.discount)


def value_unit(scene: Scene, discount: float) -> float:
    """About the greatest return that a level pays. The network predicts values in this unit."""
    reward = scene.reward
    stride = scene.character.walk_speed * scene.ticks_per_action / TICKS_PER_SECOND
    per_step = {"progress": stride, "inverse_distance": 1.0, "sparse": 0.0}[reward.shaping]
    steps = min(1 / (1 - discount), scene.time_limit * TICKS_PER_SECOND / scene.ticks_per_action)
    return max(abs(reward.goal), abs(reward.death), reward.weight * per_step * steps) or 1.0


def _paying(scene: Scene, **reward: Any) -> Scene:
    return scene.model_copy(update={"reward": scene.reward.model_copy(update=reward)})
