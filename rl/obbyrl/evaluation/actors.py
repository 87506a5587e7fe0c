"""What chooses the actions of evaluated episodes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np
import torch

from obbydsl.errors import UsageError
from obbydsl.routes import RouteLabel, RouteLabeller
from obbydsl.scene import Scene
from obbydsl.scene.training import MOST_ROUTES
from obbyrl.curriculum import Guide
from obbyrl.incentives.choices import Choices
from obbyrl.policy import Policy
from obbyrl.route_codes import RouteCodes

Act = Callable[[torch.Tensor, torch.Tensor], torch.Tensor | None]
"""From each world's observation and its previous action, to (worlds, 16) outputs: 15 logits and a
column that is not used. Before the first step, the previous actions are all 0. None holds them."""


class Actor(Protocol):
    def begin(self, scenes: Sequence[Scene], worlds: int, seed: int) -> Act:
        """Start an episode in each world. World i plays scene i modulo their number."""


class RouteTaker:
    """A policy that is told which route to take: `route`, or else one drawn for each episode."""

    def __init__(
        self, policy: Policy, guides: Iterable[tuple[Scene, Guide]], route: str | None = None
    ) -> None:
        self._policy = policy
        self._guides = {scene.model_dump_json(): guide for scene, guide in guides}
        self._codes = RouteCodes(self._guides.values())
        self._route = route

    def begin(self, scenes: Sequence[Scene], worlds: int, seed: int) -> Act:
        random = np.random.default_rng(seed)
        codes = torch.zeros((worlds, self._codes.width))
        for number, scene in enumerate(scenes):
            offered = self._codes.encode(self._routes_to_ask_for(scene))
            own = codes[number :: len(scenes)]
            own.copy_(offered[random.integers(len(offered), size=len(own))])
        codes = codes.to(self._policy.weights.device)
        return lambda observations, _: self._policy(torch.cat([observations, codes], 1))

    def _routes_to_ask_for(self, scene: Scene) -> Sequence[Choices | None]:
        """Those that it trained on or, in a scene that is new to it, that the layout suggests."""
        if guide := self._guides.get(scene.model_dump_json()):
            routes = [way.choices for way in guide.or_spawn]
        else:
            routes = [each.choices for each in RouteLabeller(scene).candidates(MOST_ROUTES)]
        if self._route is None:
            return routes or [None]
        return [_pick([each for each in routes if each is not None], self._route, scene)]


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
