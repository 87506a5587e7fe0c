"""Drawing actions. A draw depends only on the seed, the step and the world."""

import warp as wp

from obbydsl.sim import ACTION_SIZES
from obbydsl.sim.kernels.build import specialised_kernel
from obbyrl.kernels.heads import (
    FIRST,
    HEADS,
    Row,
    distribution_of,
    entropy_of,
    log_probability_of,
)


@wp.func(inline=True)
def choose(probability: Row, draws: wp.vec4) -> wp.vec4i:
    """In each head, the number of choices whose cumulative probability its draw has passed."""
    action = wp.vec4i()
    for head in range(HEADS):
        left = draws[head]
        for choice in range(wp.static(ACTION_SIZES[head] - 1)):
            left -= probability[wp.static(FIRST[head] + choice)]
            action[head] += int(left >= 0.0)
    return action


@specialised_kernel
def sample_actions(
    seed: int,
    clock: wp.array[int],  # (1,) Added to `step`. An array, so that a CUDA graph sees it change.
    step: int,
    first_world: int,
    outputs: wp.array[Row],
    actions: wp.array[wp.vec4i],
    log_probabilities: wp.array[float],
    entropies: wp.array[float],
) -> None:
    row = wp.tid()
    random = wp.rand_init(int(wp.rand_init(seed, clock[0] + step)), first_world + row)
    policy = distribution_of(outputs[row])
    action = choose(
        policy.probability,
        wp.vec4(wp.randf(random), wp.randf(random), wp.randf(random), wp.randf(random)),
    )
    actions[row] = action
    log_probabilities[row] = log_probability_of(policy, action)
    entropies[row] = entropy_of(policy)
