"""How a policy is told its route: the next choice to make, as one of a column for each choice.

It learns this far sooner than a code for the whole route, and what it learns at a fork serves
every route through that fork.
"""

import math
from collections.abc import Iterable, Sequence

import torch

from obbydsl.compile.layout import NONE
from obbyrl.curriculum import Guide
from obbyrl.incentives.choices import Choices

ALIGNMENT = 8
"""Matrix products are fastest on multiples of this many columns."""


class RouteCodes:
    def __init__(self, guides: Iterable[Guide]) -> None:
        routes = [way.choices for guide in guides for way in guide.ways if way.choices is not None]
        known = sorted({choice for route in routes for choice in enumerate(route)})
        self._columns = {choice: column for column, choice in enumerate(known)}
        self.width = math.ceil(len(known) / ALIGNMENT) * ALIGNMENT

    def columns(self, routes: Sequence[Choices | None]) -> torch.Tensor:
        """(routes, choices) Each route's columns in turn, and then NONE. A choice that is not known
        has NONE too, and None asks for no route."""
        longest = max(len(route or ()) for route in routes)
        table = torch.full((len(routes), longest + 1), NONE, dtype=torch.int32)
        for row, route in zip(table, routes, strict=True):
            for choice in enumerate(route or ()):
                row[choice[0]] = self._columns.get(choice, NONE)
        return table
