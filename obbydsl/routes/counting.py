"""How many routes a level has, where they are few enough to count."""

from obbydsl.errors import UsageError
from obbydsl.routes.labeller import RouteLabeller
from obbydsl.routes.tracker import RouteTracker

MOST_NODES = 1000
"""Each route costs a search of the whole network, so those of a larger one are not counted."""


def count_routes(labeller: RouteLabeller, limit: int) -> int | None:
    """How many labels its episodes can get at most. None stands for too many to count."""
    if len(labeller.network.graph) > MOST_NODES:
        return None
    labels = labeller.candidates(limit + 1)
    if len(labels) > limit:
        return None
    if labeller.gates:
        tracker = RouteTracker(labeller, "cpu", limit)
        try:
            tracker.complete()
        except UsageError:
            return None
        labels = [tracker.label(state) for state in range(len(tracker))]
    return len(set(labels))
