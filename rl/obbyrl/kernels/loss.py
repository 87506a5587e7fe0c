"""PPO's loss for each sample, and its gradient with respect to the network's outputs.

loss = −min(ratio × advantage, clip(ratio) × advantage)
       + kl_weight × KL(old ‖ new) + value_weight × (value − return)² / 2
"""

import warp as wp

from obbydsl.sim.kernels.build import specialised_kernel
from obbyrl.kernels.heads import (
    VALUE,
    Row,
    distribution_of,
    divergence,
    entropy_of,
    log_probability_of,
    one_hot,
    spread,
)

# The rows of the table of terms, which has a column for each sample.
LOSS = 0
LOG_PROBABILITY = 1
ENTROPY = 2
TERMS = 3


@wp.struct
class Experience:
    """What the rollout recorded of some samples, and how the loss weighs it."""

    outputs: wp.array[Row]
    actions: wp.array[wp.vec4i]
    log_probabilities: wp.array[float]
    advantages: wp.array[float]
    returns: wp.array[float]
    clip: float
    kl_weight: float
    value_weight: float


@specialised_kernel
def loss_forward(
    old: Experience,
    outputs: wp.array[Row],
    terms: wp.array2d[float],
    slopes: wp.array[float],  # Of the loss against the log-probability, for `loss_backward`.
) -> None:
    row = wp.tid()
    policy = distribution_of(outputs[row])
    log_probability = log_probability_of(policy, old.actions[row])
    ratio = wp.exp(log_probability - old.log_probabilities[row])
    plain = -old.advantages[row] * ratio
    clipped = -old.advantages[row] * wp.clamp(ratio, 1.0 - old.clip, 1.0 + old.clip)
    error = outputs[row][VALUE] - old.returns[row]

    loss = wp.max(plain, clipped) + 0.5 * old.value_weight * error * error
    if old.kl_weight != 0.0:
        loss += old.kl_weight * divergence(distribution_of(old.outputs[row]), policy)
    terms[LOSS, row] = loss
    terms[LOG_PROBABILITY, row] = log_probability
    terms[ENTROPY, row] = entropy_of(policy)
    slopes[row] = wp.where(plain >= clipped, plain, 0.0)


@specialised_kernel
def loss_backward(
    old: Experience,
    outputs: wp.array[Row],
    by_term: wp.array2d[float],  # The gradient with respect to each term.
    slopes: wp.array[float],
    gradients: wp.array[Row],
) -> None:
    row = wp.tid()
    policy = distribution_of(outputs[row])
    by_loss = by_term[LOSS, row]
    by_log_probability = by_term[LOG_PROBABILITY, row] + by_loss * slopes[row]
    by_entropy = by_term[ENTROPY, row]

    surprise = spread(policy.mean_shifted, 0.0) - policy.shifted
    gradient = (one_hot(old.actions[row]) - policy.probability) * by_log_probability
    gradient += wp.cw_mul(policy.probability, surprise) * by_entropy
    if old.kl_weight != 0.0:
        drift = policy.probability - distribution_of(old.outputs[row]).probability
        gradient += drift * (by_loss * old.kl_weight)
    gradient[VALUE] = by_loss * old.value_weight * (outputs[row][VALUE] - old.returns[row])
    gradients[row] = gradient
