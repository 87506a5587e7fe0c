"""The distribution over actions that a row of the network's outputs describes.

A row holds the four heads' 15 logits, one head after another, and then the value. The functions
that know where each head lies are written out in full, which keeps a row in registers: loops over
the heads are three times slower on a CPU.
"""

from typing import TYPE_CHECKING, Any

import warp as wp

from obbydsl.sim import ACTION_SIZES
from obbydsl.sim.kernels.vectors import greater

HEADS = len(ACTION_SIZES)
LOGITS = sum(ACTION_SIZES)
VALUE = LOGITS
OUTPUTS = LOGITS + 1
FIRST = wp.constant(wp.vec4i(*(sum(ACTION_SIZES[:head]) for head in range(HEADS))))
"""Each head's first column."""

LEAST_EXPONENT = -40.0
"""Keeps gradients clear of denormal numbers, which are slow."""

if TYPE_CHECKING:
    Row = Any
else:
    Row = wp.types.vector(OUTPUTS, wp.float32)

CHOICES = wp.constant(Row(*(choice for size in ACTION_SIZES for choice in range(size)), -1))
"""The choice within its head that each column stands for."""


@wp.struct
class Distribution:
    probability: Row
    shifted: Row  # The logits, less the greatest of their head.
    mean_shifted: wp.vec4  # The expectation of that in each head.
    partition: float  # The product of the heads' normalisers, so one logarithm serves all four.


@wp.func(inline=True)
def exp_of_negative(exponent: float) -> float:
    """exp(x / 64) by its series, squared six times. Unlike `wp.exp`, this vectorises on a CPU."""
    x = greater(exponent, LEAST_EXPONENT) * (1.0 / 64.0)
    tail = 1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0))
    power = 1.0 + x * (1.0 + x * (1.0 / 2.0 + x * (1.0 / 6.0 + x * tail)))
    power = power * power * (power * power)
    power = power * power * (power * power)
    return power * power * (power * power)


@wp.func(inline=True)
def spread(heads: wp.vec4, value: float) -> Row:
    """Each head's number in all of its columns."""
    a, b, c, d = heads[0], heads[1], heads[2], heads[3]
    return Row(a, a, b, b, b, b, b, b, b, b, c, c, c, d, d, value)


@wp.func(inline=True)
def head_sums(row: Row) -> wp.vec4:
    direction = ((row[2] + row[3]) + (row[4] + row[5])) + ((row[6] + row[7]) + (row[8] + row[9]))
    return wp.vec4(row[0] + row[1], direction, row[10] + row[11] + row[12], row[13] + row[14])


@wp.func(inline=True)
def head_maxima(row: Row) -> wp.vec4:
    left = greater(greater(row[2], row[3]), greater(row[4], row[5]))
    right = greater(greater(row[6], row[7]), greater(row[8], row[9]))
    turn = greater(greater(row[10], row[11]), row[12])
    return wp.vec4(greater(row[0], row[1]), greater(left, right), turn, greater(row[13], row[14]))


@wp.func(inline=True)
def distribution_of(outputs: Row) -> Distribution:
    shifted = outputs - spread(head_maxima(outputs), outputs[VALUE])
    weights = Row()
    for column in range(OUTPUTS):
        weights[column] = exp_of_negative(shifted[column])
    totals = head_sums(weights)
    probability = wp.cw_div(weights, spread(totals, 1.0))
    mean_shifted = head_sums(wp.cw_mul(probability, shifted))
    partition = (totals[0] * totals[1]) * (totals[2] * totals[3])
    return Distribution(probability, shifted, mean_shifted, partition)


@wp.func(inline=True)
def one_hot(action: wp.vec4i) -> Row:
    chosen = spread(wp.vec4(action), 0.0) - CHOICES
    taken = Row()
    for column in range(OUTPUTS):
        taken[column] = wp.where(chosen[column] == 0.0, 1.0, 0.0)
    return taken


@wp.func(inline=True)
def log_probability_of(policy: Distribution, action: wp.vec4i) -> float:
    shifted = policy.shifted
    column = FIRST + action
    total = shifted[column[0]] + shifted[column[1]] + shifted[column[2]] + shifted[column[3]]
    return total - wp.log(policy.partition)


@wp.func(inline=True)
def entropy_of(policy: Distribution) -> float:
    mean = policy.mean_shifted
    return wp.log(policy.partition) - (mean[0] + mean[1] + mean[2] + mean[3])
