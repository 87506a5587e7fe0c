"""Generalised advantage estimation, and the tally of the episodes that a rollout ended."""

import warp as wp

from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.state import RUNNING, TIMED_OUT, WON


@specialised_kernel
def estimate_advantages(
    discount: float,
    gae_lambda: float,
    value_units: wp.array[float],  # (worlds,) The reward that a value of 1 stands for.
    rewards: wp.array2d[float],  # (steps, worlds), like the rest.
    outcomes: wp.array2d[int],
    values: wp.array2d[float],  # With one more step, for the state that the rollout ended in.
    final_values: wp.array2d[float],  # Of an episode's last state. Read only at a time-out.
    advantages: wp.array2d[float],
    returns: wp.array2d[float],
) -> None:
    world = wp.tid()
    advantage = float(0.0)
    for step in range(rewards.shape[0] - 1, -1, -1):
        future = float(0.0)
        if outcomes[step, world] == RUNNING:
            future = values[step + 1, world] + gae_lambda * advantage
        elif outcomes[step, world] == TIMED_OUT:
            future = final_values[step, world]
        target = rewards[step, world] / value_units[world] + discount * future
        advantage = target - values[step, world]
        advantages[step, world] = advantage
        returns[step, world] = target


@specialised_kernel
def tally_episodes(
    rewards: wp.array2d[float],  # (steps, worlds)
    outcomes: wp.array2d[int],
    episode_steps: wp.array2d[int],
    earned: wp.array[float],  # (worlds,) So far, in each world's present episode.
    tallies: wp.array2d[wp.vec4],  # (2, worlds)
) -> None:
    """Sum count, wins, steps and reward: of the first episode to end, and of the later ones."""
    world = wp.tid()
    tallies[0, world] = wp.vec4()
    tallies[1, world] = wp.vec4()
    row = int(0)
    reward = earned[world]
    for step in range(rewards.shape[0]):
        reward += rewards[step, world]
        outcome = outcomes[step, world]
        if outcome != RUNNING:
            ended = wp.vec4(1.0, float(outcome == WON), float(episode_steps[step, world]), reward)
            tallies[row, world] = tallies[row, world] + ended
            reward = 0.0
            row = 1
    earned[world] = reward
