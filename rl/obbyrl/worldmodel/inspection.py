"""Looking into a trained world model: where its ensemble disagrees, and what it imagines."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from obbyrl.ensemble import one_hot_actions
from obbyrl.exploration import CELL_SIZE
from obbyrl.worldmodel.agent import Agent
from obbyrl.worldmodel.model import States
from obbyrl.worldmodel.replay import Replay, draw

MAPPED_TRANSITIONS = 30_000
ROLLOUTS = 24
CONTEXT = 2
"""Entries that the model sees before it imagines."""
IMAGINED = 8

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Rollouts:
    """Stretches of the replay, and the prior's means for the same starts and actions."""

    real: Floats
    """(steps + 1, rollouts, 3) Positions."""
    imagined: Floats
    real_images: Floats | None
    """(steps + 1, height, width) The first rollout's depth images, if it has any."""
    imagined_images: Floats | None


@torch.no_grad()
def map_disagreement(agent: Agent, replay: Replay) -> Floats | None:
    """(cells, 3) Each one's centre in X and Z, and the mean for actions that were taken in it."""
    if agent.curiosity is None:
        return None
    weights = replay.even_weights(1) * ~replay.entries.is_first
    ends = torch.unique(draw(weights, (MAPPED_TRANSITIONS,), agent.generator.manual_seed(0)))
    pairs = replay.pick(replay.sequences(ends, 2))
    observed = agent.model.observe(pairs)
    values = agent.curiosity.disagreement(observed.states.features[:1], observed.actions[1:])
    places = (pairs.pose[0, :, ::2] / CELL_SIZE).floor().cpu().numpy()
    cells, owners, counts = np.unique(places, axis=0, return_inverse=True, return_counts=True)
    means = np.bincount(owners.ravel(), values[0].cpu().numpy()) / counts
    return np.column_stack([(cells + 0.5) * CELL_SIZE, means]).astype(np.float32)


@torch.no_grad()
def compare_rollouts(agent: Agent, replay: Replay) -> Rollouts | None:
    """Drawn evenly over the level. There are none if no episode was long enough."""
    entries, model = replay.entries, agent.model
    everything = torch.arange(replay.size, device=entries.previous.device)
    is_whole = ~entries.is_first[replay.sequences(everything, CONTEXT + IMAGINED)[1:]].any(0)
    weights = replay.even_weights(1) * (is_whole & ~entries.is_dead)
    if not weights.any():
        return None
    ends = draw(weights, (ROLLOUTS,), agent.generator.manual_seed(0))
    real = replay.pick(replay.sequences(ends, CONTEXT + IMAGINED))
    dreamt = [States(*(each[CONTEXT - 1] for each in model.observe(real).states))]
    for actions in one_hot_actions(real.action[CONTEXT:], model.dtype):
        dreamt.append(model.imagine(dreamt[-1], actions, None)[0])
    poses, features = (torch.stack(column) for column in zip(*dreamt, strict=True))
    return Rollouts(
        real.pose[CONTEXT - 1 :, :, :3].cpu().numpy(),
        poses[..., :3].cpu().numpy(),
        _images(agent, real.senses[CONTEXT - 1 :, 0]),
        _images(agent, model.decode(features[:, 0])),
    )


def _images(agent: Agent, senses: torch.Tensor) -> Floats | None:
    seen = agent.model.senses
    if seen.image_shape is None:
        return None
    return senses[:, seen.vector_size :].float().reshape(-1, *seen.image_shape).cpu().numpy()
