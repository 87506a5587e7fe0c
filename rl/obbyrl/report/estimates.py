"""Means over seeds, with their confidence intervals."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

CONFIDENCE = 0.95

Numbers = NDArray[np.float64]
Bounds = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    mean: float
    interval: Bounds | None
    """Student's, cut to the values that are possible. One seed gives none."""
    seeds: int
    """How many had the figure."""


@dataclass(frozen=True)
class Band:
    """A mean curve. With one seed, `low` and `high` are the mean."""

    steps: Numbers
    mean: Numbers
    low: Numbers
    high: Numbers


def estimate(values: Iterable[float | None], bounds: Bounds = (0, math.inf)) -> Estimate | None:
    """From the values that are available, if any is."""
    known = _known(values)
    if not len(known):
        return None
    mean, low, high = map(float, _spread(known, bounds))
    return Estimate(mean, (low, high) if len(known) > 1 else None, len(known))


def estimate_ratio(above: Iterable[float | None], below: Iterable[float | None]) -> Estimate | None:
    """The ratio of two independent means, if both are available and positive.

    The interval is Welch's for its logarithm, whose variance is the sum of the means' squared
    relative errors. `seeds` is the smaller number.
    """
    sides = [_known(above), _known(below)]
    if not all(len(side) and side.mean() > 0 for side in sides):
        return None
    ratio, seeds = float(sides[0].mean() / sides[1].mean()), min(map(len, sides))
    if seeds == 1:
        return Estimate(ratio, None, seeds)
    variances = np.array([side.var(ddof=1) / len(side) / side.mean() ** 2 for side in sides])
    if not variances.any():
        return Estimate(ratio, (ratio, ratio), seeds)
    freedom = variances.sum() ** 2 / (variances**2 / [len(side) - 1 for side in sides]).sum()
    factor = math.exp(stdtrit(freedom, (1 + CONFIDENCE) / 2) * math.sqrt(variances.sum()))
    return Estimate(ratio, (ratio / factor, ratio * factor), seeds)


def band(curves: Sequence[Numbers], bounds: Bounds = (0, math.inf)) -> Band | None:
    """From (2, points) curves of steps and values, over the steps that all of them cover.

    Past the end of one, a mean of the others would be that of the slower learners only.
    """
    if not all(curve.size for curve in curves):
        return None
    first, last = max(curve[0, 0] for curve in curves), min(curve[0, -1] for curve in curves)
    steps = np.unique(np.concatenate([curve[0] for curve in curves]))
    steps = steps[(first <= steps) & (steps <= last)]
    values = np.array([np.interp(steps, *curve) for curve in curves])
    return Band(steps, *_spread(values, bounds))


def _known(values: Iterable[float | None]) -> Numbers:
    return np.array([value for value in values if value is not None], dtype=float)


def _spread(values: Numbers, bounds: Bounds) -> tuple[Numbers, Numbers, Numbers]:
    seeds, mean = len(values), values.mean(0)
    if seeds == 1:
        return mean, mean, mean
    margin = stdtrit(seeds - 1, (1 + CONFIDENCE) / 2) * values.std(0, ddof=1) / math.sqrt(seeds)
    return mean, np.clip(mean - margin, *bounds), np.clip(mean + margin, *bounds)
