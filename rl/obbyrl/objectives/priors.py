"""The raw moments of the priors over entropy."""

import itertools
import math

import torch

from obbydsl.scene.training import MomentsParameters


def prior_moments(prior: MomentsParameters) -> list[float]:
    """E[H], E[H²] and so on, up to the order."""
    return [_moment(prior, power) for power in range(1, prior.order + 1)]


def _moment(prior: MomentsParameters, power: int) -> float:
    match prior.prior:
        case "exponential":
            return math.factorial(power) / prior.rate**power
        case "gamma":
            return _rising(prior.shape, power) / prior.rate**power
        case "truncated_exponential":
            return _truncated_exponential(prior.rate, prior.high, power)
        case "uniform":
            return _uniform(prior.low, prior.high, power)
        case "beta":
            return _beta(prior, power)
        case "histogram":
            return _histogram(prior, power)


def _rising(start: float, count: int) -> float:
    return math.prod(start + offset for offset in range(count))


def _uniform(low: float, high: float, power: int) -> float:
    return (high ** (power + 1) - low ** (power + 1)) / ((power + 1) * (high - low))


def _truncated_exponential(rate: float, high: float, power: int) -> float:
    shapes = torch.tensor([power + 1, 1], dtype=torch.float64)
    kept, mass = torch.special.gammainc(shapes, shapes.new_tensor(rate * high))
    return math.factorial(power) / rate**power * float(kept / mass)


def _beta(prior: MomentsParameters, power: int) -> float:
    """Of low + (high − low) X, by the binomial theorem, where X is beta on [0, 1]."""
    total = 0.0
    for inner in range(power + 1):
        standard = _rising(prior.alpha, inner) / _rising(prior.alpha + prior.beta, inner)
        stretch = (prior.high - prior.low) ** inner
        total += math.comb(power, inner) * prior.low ** (power - inner) * stretch * standard
    return total


def _histogram(prior: MomentsParameters, power: int) -> float:
    width = (prior.high - prior.low) / len(prior.bins)
    edges = [prior.low + width * index for index in range(len(prior.bins) + 1)]
    bins = zip(prior.bins, itertools.pairwise(edges), strict=True)
    return sum(height * _uniform(*ends, power) for height, ends in bins) / sum(prior.bins)
