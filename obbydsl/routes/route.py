"""The label of a route, and a measure of how varied some labels are."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class RouteLabel:
    """A way through a level. Paths that go the same way have equal labels."""

    choices: tuple[str, ...]
    """The branch taken at each fork or, in a level with gates, the gates passed."""

    @property
    def description(self) -> str:
        return ", then ".join(self.choices) or "straight through"

    def __str__(self) -> str:
        return self.description


def effective_routes(labels: Iterable[Hashable]) -> float | None:
    """exp(entropy of the labels): n for n routes that are taken equally often. None for none."""
    counts = Counter(labels)
    if not counts:
        return None
    total = counts.total()
    return math.exp(sum(count / total * math.log(total / count) for count in counts.values()))
