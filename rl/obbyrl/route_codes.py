"""How a policy is told which route to take: a column for each choice that some route makes."""

import math
from collections.abc import Iterable, Sequence

import torch

from obbyrl.curriculum import Guide
from obbyrl.incentives.choices import Choices

ALIGNMENT = 8
"""Matrix products are fastest on multiples of this many columns."""

STRENGTH = 2.0
"""A column's value where its choice is made. Observations are scaled to a deviation of 1."""


class RouteCodes:
    """Routes that share a choice share its column, so what is learned on one serves the others."""

    def __init__(self, guides: Iterable[Guide]) -> None:
        routes = [way.choices for guide in guides for way in guide.ways if way.choices is not None]
        known = sorted({choice for route in routes for choice in enumerate(route)})
        self._columns = {choice: column for column, choice in enumerate(known)}
        self.width = math.ceil(len(known) / ALIGNMENT) * ALIGNMENT

    def encode(self, routes: Sequence[Choices | None]) -> torch.Tensor:
        """(routes, width). None asks for no route, and a choice that is not known is left out."""
        codes = torch.zeros((len(routes), self.width))
        for code, route in zip(codes, routes, strict=True):
            made = (self._columns.get(choice) for choice in enumerate(route or ()))
            code[[column for column in made if column is not None]] = STRENGTH
        return codes
