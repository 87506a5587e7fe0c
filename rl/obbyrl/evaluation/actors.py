"""What chooses the actions of evaluated episodes."""

from collections.abc import Callable, Iterable, Sequence, Sized
from functools import partial
from typing import Protocol

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.errors import UsageError
from obbydsl.routes import RouteLabel, RouteLabeller
from obbydsl.scene import Scene
from obbydsl.scene.training import MOST_ROUTES
from obbydsl.sim import Simulator
from obbyrl.curriculum import Guide
from obbyrl.hardware import Job, run_in_turn
from obbyrl.incentives.choices import Choices
from obbyrl.incentives.following import RouteFollower
from obbyrl.kernels.choices import START
from obbyrl.policy import Policy
from obbyrl.route_codes import RouteCodes

Act = Callable[[torch.Tensor, torch.Tensor], torch.Tensor | None]
"""From each world's observation and its previous action, to (worlds, 16) outputs: 15 logits and a
column that is not used. Before the first step, the previous actions are all 0. None holds them."""


class Actor(Protocol):
    def begin(self, simulator: Simulator, seed: int) -> Act:
        """Its worlds have just been reset. World i plays scene i modulo their number."""


class RouteTaker:
    """A policy that is told which route to take: `route`, or else one drawn for each episode."""

    def __init__(
        self, policy: Policy, guides: Iterable[tuple[Scene, Guide]], route: str | None = None
    ) -> None:
        self._policy = policy
        self._guides = {_identity(scene): guide for scene, guide in guides}
        self._codes = RouteCodes(self._guides.values())
        self._route = route

    def begin(self, simulator: Simulator, seed: int) -> Act:
        offered = [self._routes_to_ask_for(scene) for scene in simulator.scenes]
        followed = [scene for scene, routes in enumerate(offered) if any(routes)]
        follower = RouteFollower(simulator, followed)
        follower.episodes[:, START] = torch.from_numpy(_draw(offered, simulator.worlds, seed))
        outcomes = wp.to_torch(simulator.outputs.outcome)
        columns = self._codes.columns([route for routes in offered for route in routes])
        codes = self._policy.weights.new_zeros((simulator.worlds, self._codes.width))
        follow = follower.bind_following(slice(None), outcomes)
        write_codes = follower.bind_codes(slice(None), columns.to(codes.device), codes)
        return partial(self._act, follower, [follow, write_codes], codes)

    def _act(
        self,
        follower: RouteFollower,  # Kept, as the jobs hold bare pointers into its tables.
        jobs: Sequence[Job],
        codes: torch.Tensor,
        observations: torch.Tensor,
        actions: torch.Tensor,
    ) -> torch.Tensor:
        run_in_turn(jobs)
        return self._policy(torch.cat([observations, codes], 1))

    def _routes_to_ask_for(self, scene: Scene) -> Sequence[Choices | None]:
        """Those that it trained on or, in a scene that is new to it, that the layout suggests."""
        if guide := self._guides.get(_identity(scene)):
            routes = [way.choices for way in guide.or_spawn]
        else:
            routes = [each.choices for each in RouteLabeller(scene).candidates(MOST_ROUTES)]
        if self._route is None:
            return routes or [None]
        return [_pick([each for each in routes if each is not None], self._route, scene)]


def _identity(scene: Scene) -> str:
    return scene.model_dump_json(exclude={"sensors"})


def _draw(offered: Sequence[Sized], worlds: int, seed: int) -> NDArray[np.int64]:
    """For each world one of its scene's routes, by its place among those of all the scenes."""
    counts = np.array([len(routes) for routes in offered])
    firsts = np.resize(np.cumsum(counts) - counts, worlds)
    return np.asarray(firsts + np.random.default_rng(seed).integers(np.resize(counts, worlds)))


def _pick(routes: Sequence[Choices], wanted: str, scene: Scene) -> Choices:
    """By its number from 1, or by its description."""
    descriptions = [RouteLabel(route).description for route in routes]
    for number, (route, description) in enumerate(zip(routes, descriptions, strict=True), 1):
        if wanted.strip().casefold() in (str(number), description.casefold()):
            return route
    listed = "".join(f"\n  {number}. {text}" for number, text in enumerate(descriptions, 1))
    raise UsageError(
        f"`{scene.name}` has no route `{wanted}` to ask for. It has:{listed or ' none'}"
    )


def actor_of(
    policy: Policy, guides: Iterable[tuple[Scene, Guide]], route: str | None = None
) -> Actor:
    if policy.code_width:
        return RouteTaker(policy, guides, route)
    if route is not None:
        raise UsageError(
            "only a policy that `--objective routes` trained, with its search and on several "
            "routes, can be asked for one"
        )
    return policy
