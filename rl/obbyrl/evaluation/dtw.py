"""How much paths differ, by dynamic time warping with a summed Euclidean cost."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from dtaidistance import dtw_ndim
from numpy.typing import ArrayLike, NDArray

from obbydsl.errors import UsageError
from obbyrl.parsing import unknown

Distance = Callable[[NDArray[np.float64], NDArray[np.float64]], float]


def dtw_distance(method: str) -> Distance:
    """`exact`, or `fastdtw`: that package's approximation, which papers often report."""
    if method == "exact":
        return lambda a, b: float(dtw_ndim.distance_fast(a, b, inner_dist="euclidean"))
    if method != "fastdtw":
        raise UsageError(unknown("DTW method", method, ["exact", "fastdtw"]))
    try:
        from fastdtw import fastdtw
    except ImportError as error:
        raise UsageError("this DTW method needs its package: pip install fastdtw") from error
    return lambda a, b: float(fastdtw(a, b, dist=2)[0])


def mean_pairwise(paths: Sequence[ArrayLike], distance: Distance) -> float | None:
    """The mean distance over all pairs of paths, or None where there is no pair."""
    exact = [np.ascontiguousarray(path, dtype=np.float64) for path in paths]
    distances = list(itertools.starmap(distance, itertools.combinations(exact, 2)))
    return float(np.mean(distances)) if distances else None
