"""An agent as evaluation plays it."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from obbydsl.sim import Simulator
from obbyrl.worldmodel.agent import Agent
from obbyrl.worldmodel.poses import poses_of

if TYPE_CHECKING:
    from obbyrl.evaluation.actors import Act


class AgentActor:
    """Chooses an action from the posterior's mean, and holds it for `repeat` steps."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def begin(self, simulator: Simulator, seed: int) -> Act:
        return _Episodes(self.agent, simulator).act


class _Episodes:
    def __init__(self, agent: Agent, simulator: Simulator) -> None:
        self._agent = agent
        self._features = agent.model.no_features(simulator.worlds)
        self._steps = 0
        levels = np.resize(simulator.compiled.tables.levels.rows(), simulator.worlds)
        self._centre, self._scale = (
            torch.tensor(levels[name].copy(), device=self._features.device)
            for name in ("centre", "scale")
        )

    def act(self, observations: torch.Tensor, actions: torch.Tensor) -> torch.Tensor | None:
        steps, self._steps = self._steps, self._steps + 1
        if steps % self._agent.settings.repeat:
            return None
        model = self._agent.model
        positions = self._centre + observations[:, model.senses.position] / self._scale
        poses = poses_of(positions, observations[:, model.senses.heading])
        is_first = torch.full_like(actions[:, 0], steps == 0, dtype=torch.bool)
        senses = model.senses(observations)
        self._features = model.perceive(self._features, senses, poses, actions, is_first)
        return self._agent.actor(self._features)
