"""`routes` with search: each episode is asked for one route, and is paid only while it is on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch

from obbydsl.sim import Outcome
from obbyrl.curriculum import Guide, Starts
from obbyrl.hardware import Job
from obbyrl.incentives.base import Incentive
from obbyrl.incentives.choices import UNFOLLOWED, whole_route
from obbyrl.incentives.following import RouteFollower
from obbyrl.kernels.choices import AFTER, BEFORE, START
from obbyrl.route_codes import RouteCodes

if TYPE_CHECKING:
    from obbyrl.ppo.rollout import Rollout

STRAYING = 0.2
"""In value units: the cost of a wrong choice, which turning back repays. Without it, a policy that
has yet to learn a branch has nothing to lose by taking another."""


class Asking(Incentive):
    """An episode is asked for the route of the way on which the curriculum started it."""

    def __init__(self, follower: RouteFollower, guides: Sequence[Guide], starts: Starts) -> None:
        self._follower = follower
        tree, place = follower.tree, follower.episodes.device
        ways = [
            (scene, way.choices) for scene, guide in enumerate(guides) for way in guide.or_spawn
        ]
        routes = [
            UNFOLLOWED if choices is None else tree.numbers[whole_route(scene, choices)]
            for scene, choices in ways
        ]
        self._asked = torch.tensor(routes)[starts.ways].to(place)
        columns = RouteCodes(guides).columns([choices for _, choices in ways])
        self._columns = columns[starts.ways].to(place)
        self._ends = torch.from_numpy(tree.ends).to(place)

    def bind_inputs(self, rollout: Rollout, step: int) -> list[Job]:
        return [self._follower.bind_codes(rollout.worlds, self._columns, rollout.codes[step])]

    def pay(self, rollout: Rollout) -> None:
        records = self._follower.records(rollout.worlds)
        asked = self._asked[records[..., START]]
        was_astray, astray = (self._astray(records[..., when], asked) for when in (BEFORE, AFTER))
        rollout.rewards.masked_fill_(astray & (rollout.rewards > 0), 0.0)
        rollout.rewards += (was_astray.float() - astray.float()) * STRAYING * rollout.value_units
        # So that neither the curriculum nor training's success rate counts a win by another route.
        won = rollout.outcomes == Outcome.WON.value
        rollout.outcomes.masked_fill_(astray & won, Outcome.FELL.value)

    def _astray(self, made: torch.Tensor, asked: torch.Tensor) -> torch.Tensor:
        return (asked != UNFOLLOWED) & ((asked < made) | (asked >= self._ends[made]))
