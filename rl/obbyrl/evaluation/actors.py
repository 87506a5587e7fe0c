"""What chooses the actions of evaluated episodes."""

from collections.abc import Callable, Iterable, Sequence, Sized
from typing import Protocol

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.errors import ObbyError, UsageError
from obbydsl.routes import RouteLabel
from obbydsl.scene import Scene
from obbydsl.sim import Simulator
from obbyrl.curriculum import Guide
from obbyrl.hardware import run_in_turn
from obbyrl.incentives.choices import Choices
from obbyrl.incentives.following import RouteFollower, complete_tracker
from obbyrl.kernels.choices import START
from obbyrl.policy import Policy
from obbyrl.route_codes import RouteCodes

Act = Callable[[torch.Tensor, torch.Tensor], torch.Tensor | None]
"""From each world's observation and its previous action, to (worlds, 16) outputs: 15 logits and a
column that is not used. Before the first step, the previous actions are all 0. None holds them."""


class Actor(Protocol):
    def begin(self, simulator: Simulator, seed: int) -> Act:
        """Its worlds have just been reset. World i plays scene i modulo their number."""


class Errands:
    """Episodes of a policy that has been asked for a route in each world."""

    def __init__(
        self,
        policy: Policy,
        codes: RouteCodes,
        simulator: Simulator,
        offered: Sequence[Sequence[Choices | None]],
        seed: int,
    ) -> None:
        routes = [route for own in offered for route in own]
        drawn = _draw(offered, simulator.worlds, seed)
        self.asked = [routes[number] for number in drawn]
        self._policy = policy
        self._codes = policy.weights.new_zeros((simulator.worlds, codes.width))
        followed = [scene for scene, own in enumerate(offered) if any(own)]
        self._follower = RouteFollower(simulator, followed)
        self._follower.episodes[:, START] = torch.from_numpy(drawn)
        columns = codes.columns(routes).to(self._codes.device)
        self._jobs = [
            self._follower.bind_following(slice(None), wp.to_torch(simulator.outputs.outcome)),
            self._follower.bind_codes(slice(None), columns, self._codes),
        ]

    def __call__(self, observations: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        run_in_turn(self._jobs)
        return self._policy(torch.cat([observations, self._codes], 1))


class RouteTaker:
    """A policy that is told which route to take: `route`, or else one drawn for each episode."""

    def __init__(
        self, policy: Policy, guides: Iterable[tuple[Scene, Guide]], route: str | None = None
    ) -> None:
        pairs = list(guides)
        self._policy = policy
        self._guides = {_identity(scene): guide for scene, guide in pairs}
        self._codes = RouteCodes(guide for _, guide in pairs)
        self._learned = {way.choices for _, guide in pairs for way in guide.ways}
        self._route = route

    def begin(self, simulator: Simulator, seed: int) -> Errands:
        offered = [self._routes_to_ask_for(scene) for scene in simulator.scenes]
        return Errands(self._policy, self._codes, simulator, offered, seed)

    def _routes_to_ask_for(self, scene: Scene) -> Sequence[Choices | None]:
        """Those that it trained on. In a new scene, those that it knows by name, if any."""
        if guide := self._guides.get(_identity(scene)):
            routes = [way.choices for way in guide.ways if way.choices is not None]
        else:
            routes = [route for route in _routes_of(scene) if route in self._learned]
        if self._route is not None:
            return [_pick(routes, self._route, scene)]
        return routes or [None]


def _routes_of(scene: Scene) -> list[Choices]:
    try:
        tracker = complete_tracker(scene)
    except ObbyError:  # It has too many to follow, so none can be asked for.
        return []
    return sorted({tracker.label(state).choices for state in range(len(tracker))})


def _identity(scene: Scene) -> tuple[str, int, tuple[str, ...]]:
    """What stays the same when a scene is built again."""
    return scene.name, scene.variant, tuple(part.name for part in scene.parts)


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
