"""Finding outlines by height as well as on the map, where all of a tower's parts are near."""

from collections import defaultdict
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

LEAST_HEIGHT = 64.0
"""Of a storey, in studs."""


class Storeys:
    """A tree of outlines for each storey. An outline is in every storey that it reaches."""

    def __init__(self, outlines: ArrayLike, low: NDArray[Any], high: NDArray[Any]) -> None:
        self._count = len(low)
        self._height = max(LEAST_HEIGHT, (high - low).sum() / max(self._count, 1))
        members = defaultdict(list)
        for index, heights in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
            for storey in self._between(*heights):
                members[storey].append(index)
        self._trees = {
            storey: (np.array(indices), shapely.STRtree(np.asarray(outlines)[indices]))
            for storey, indices in members.items()
        }

    def near(
        self, areas: NDArray[Any], low: float, high: float
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The indices of areas and of outlines whose bounds meet on the map, as pairs in order.

        Every outline that reaches between the two heights is considered, and some others too.
        """
        pairs = [np.zeros(0, dtype=np.intp)]
        for storey in self._between(low, high):
            if storey in self._trees:
                indices, tree = self._trees[storey]
                asked, found = tree.query(areas)
                pairs.append(asked * self._count + indices[found])
        return np.divmod(np.unique(np.concatenate(pairs)), max(self._count, 1))

    def _between(self, low: float, high: float) -> range:
        return range(round(low / self._height), round(high / self._height) + 1)
