"""The gradient of PPO's loss with respect to the network's outputs. For each sample:

loss = −min(ratio × advantage, clip(ratio) × advantage)
       + kl_weight × KL(old ‖ new) + value_weight × (value − return)² / 2
"""

import warp as wp

from obbydsl.sim.kernels.build import specialised_kernel
from obbyrl.kernels.heads import (
    VALUE,
    Distribution,
    Row,
    distribution_of,
    entropy_of,
    log_probability_of,
    one_hot,
    spread,
)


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


@wp.struct
class Terms:
    """What an objective can ask of each sample, or the objective's gradient with respect to it."""

    outputs: wp.array[Row]
    log_probabilities: wp.array[float]
    entropies: wp.array[float]


@specialised_kernel
def describe_samples(old: Experience, terms: Terms, policies: wp.array[Distribution]) -> None:
    """Work out the other terms, and `policies`, from the outputs."""
    row = wp.tid()
    policy = distribution_of(terms.outputs[row])
    policies[row] = policy
    terms.log_probabilities[row] = log_probability_of(policy, old.actions[row])
    terms.entropies[row] = entropy_of(policy)


@specialised_kernel
def add_loss_gradients(
    old: Experience,
    terms: Terms,
    policies: wp.array[Distribution],
    by_term: Terms,
    share: float,  # Of one sample in the mean.
) -> None:
    """Gather the whole gradient, of the mean loss and of the objective, in `by_term.outputs`."""
    row = wp.tid()
    policy = policies[row]
    ratio = wp.exp(terms.log_probabilities[row] - old.log_probabilities[row])
    plain = -old.advantages[row] * ratio
    clipped = -old.advantages[row] * wp.clamp(ratio, 1.0 - old.clip, 1.0 + old.clip)
    slope = by_term.log_probabilities[row] + wp.where(plain < clipped, 0.0, share * plain)

    surprise = spread(policy.mean_shifted, 0.0) - policy.shifted
    gradient = (one_hot(old.actions[row]) - policy.probability) * slope
    gradient += wp.cw_mul(policy.probability, surprise) * by_term.entropies[row]
    if old.kl_weight != 0.0:
        drift = policy.probability - distribution_of(old.outputs[row]).probability
        gradient += drift * (share * old.kl_weight)
    gradient[VALUE] = share * old.value_weight * (terms.outputs[row][VALUE] - old.returns[row])
    by_term.outputs[row] = by_term.outputs[row] + gradient
