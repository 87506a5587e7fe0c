"""The distribution over actions that a row of the network's outputs describes.

A row holds the four heads' 15 logits, one head after another, and then the value.
"""

import warp as wp

from obbydsl.sim import ACTION_SIZES
from obbydsl.sim.kernels.vectors import greater

HEADS = len(ACTION_SIZES)
LOGITS = sum(ACTION_SIZES)
VALUE = LOGITS
OUTPUTS = LOGITS + 1
SIZES = wp.constant(wp.vec4i(*ACTION_SIZES))
FIRST = wp.constant(wp.vec4i(*(sum(ACTION_SIZES[:head]) for head in range(HEADS))))

LEAST_EXPONENT = -40.0
"""Keeps gradients clear of denormal numbers, which are slow."""

Row = wp.types.vector(OUTPUTS, wp.float32)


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
def distribution_of(outputs: Row) -> Distribution:
    shifted = Row()
    for head in range(HEADS):
        first = FIRST[wp.static(head)]
        greatest = outputs[first]
        for choice in range(SIZES[head]):
            greatest = greater(greatest, outputs[first + choice])
        for choice in range(SIZES[head]):
            shifted[first + choice] = outputs[first + choice] - greatest

    probability = Row()
    for column in range(OUTPUTS):
        probability[column] = exp_of_negative(shifted[column])

    mean_shifted = wp.vec4()
    partition = float(1.0)
    for head in range(HEADS):
        first = FIRST[wp.static(head)]
        total = float(0.0)
        for choice in range(SIZES[head]):
            total += probability[first + choice]
        partition *= total
        share = 1.0 / total
        for choice in range(SIZES[head]):
            probability[first + choice] *= share
            mean_shifted[head] += probability[first + choice] * shifted[first + choice]
    return Distribution(probability, shifted, mean_shifted, partition)


@wp.func(inline=True)
def log_probability_of(policy: Distribution, action: wp.vec4i) -> float:
    total = float(0.0)
    for head in range(HEADS):
        total += policy.shifted[FIRST[head] + action[head]]
    return total - wp.log(policy.partition)


@wp.func(inline=True)
def entropy_of(policy: Distribution) -> float:
    mean = policy.mean_shifted
    return wp.log(policy.partition) - (mean[0] + mean[1] + mean[2] + mean[3])


@wp.func(inline=True)
def divergence(old: Distribution, new: Distribution) -> float:
    """KL(old ‖ new), summed over the heads."""
    total = wp.log(new.partition / old.partition)
    for column in range(LOGITS):
        total += old.probability[column] * (old.shifted[column] - new.shifted[column])
    return total
