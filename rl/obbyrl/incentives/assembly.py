"""Which incentives the curriculum and the levels' objectives call for."""

from collections.abc import Iterator, Sequence

from obbydsl.scene import Training
from obbydsl.sim import Simulator
from obbyrl.curriculum import Starts
from obbyrl.hardware import DTYPES, choose_precision
from obbyrl.incentives.asking import Asking
from obbyrl.incentives.base import Incentive
from obbyrl.incentives.curiosity import Curiosity
from obbyrl.incentives.following import RouteFollower
from obbyrl.incentives.rarity import Rarity
from obbyrl.incentives.roaming import Roaming
from obbyrl.incentives.trail import Trail
from obbyrl.objectives import Objective
from obbyrl.objectives.paying import Disagreement, Routes
from obbyrl.policy import Policy
from obbyrl.ppo.tasks import Task


def create_incentives(
    tasks: Sequence[Task],
    objectives: Sequence[Objective],
    settings: Training,
    simulator: Simulator,
    policy: Policy,
    starts: Starts | None,
) -> Iterator[Incentive]:
    """In the order in which they act."""
    if starts and settings.route_reward:
        yield Trail(starts, simulator, settings.route_reward)

    of_scenes = [each for task, each in zip(tasks, objectives, strict=True) for _ in task.scenes]
    routes = {scene: each for scene, each in enumerate(of_scenes) if isinstance(each, Routes)}
    if routes:
        follower = RouteFollower(simulator, routes, starts, settings.horizon)
        yield follower
        if starts and policy.code_width:
            guides = [guide for task in tasks for _, guide in task.guided_scenes()]
            yield Asking(follower, guides, starts)
        if weights := {scene: each.weight for scene, each in routes.items() if not each.search}:
            yield Rarity(follower, weights)
            yield Roaming(follower, [_roaming(objective) for objective in objectives])

    for level, objective in enumerate(objectives):
        if isinstance(objective, Disagreement):
            dtype = DTYPES[choose_precision(settings.precision, simulator.device)]
            yield Curiosity(level, objective, policy, settings.seed, dtype)


def _roaming(objective: Objective) -> float:
    return objective.roaming if isinstance(objective, Routes) and not objective.search else 0.0
