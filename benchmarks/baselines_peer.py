"""Stable-Baselines3's PPO, learning a level on our simulator until it passes our `stop_at` test."""

import math
import time
from collections import deque
from typing import Any

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from benchmarks.training import DEFAULTS, NETWORKS
from obbydsl.scene import Scene
from obbydsl.sim import Simulator
from obbyrl.adapters.sb3 import ObbyVecEnv
from obbyrl.evaluation.actors import Act
from obbyrl.evaluation.episodes import Player
from obbyrl.ppo.statistics import RECENT_EPISODES
from obbyrl.ppo.target import EPISODES, FEWEST_ROLLOUTS_BETWEEN_CHECKS, passes

LIMIT = 60.0
"""In seconds."""

BASE = {
    "worlds": DEFAULTS.worlds,
    "n_steps": DEFAULTS.horizon,
    "batch_size": DEFAULTS.worlds * DEFAULTS.horizon // DEFAULTS.minibatches,
    "n_epochs": DEFAULTS.epochs,
    "learning_rate": 0.003,
    "gamma": DEFAULTS.discount,
    "gae_lambda": DEFAULTS.gae_lambda,
    "ent_coef": 0.01,
    "policy_kwargs": NETWORKS["our network"],
    "normalise": True,
}
SMALLER = {"worlds": 512, "batch_size": 2048}
SETTINGS: dict[str, dict[str, Any]] = {
    "as_our_warm_up": BASE | {"worlds": 256, "batch_size": 2048, "learning_rate": 0.006},
    "two_epochs": BASE | SMALLER | {"n_epochs": 2},
    "small_batches": BASE | SMALLER,
    "large_batches": BASE,
    "fast_steps": BASE | SMALLER | {"learning_rate": 0.006},
    "own_networks": BASE | SMALLER | {"n_epochs": 2, "policy_kwargs": {}},
    "unnormalised": BASE | SMALLER | {"normalise": False},
}


class Stopwatch(BaseCallback):
    """Stops by the rule of `SuccessTarget`, or when time is up."""

    def __init__(self, player: Player, target: float, limit: float) -> None:
        super().__init__()
        self.seconds = math.inf
        self._player, self._target, self._limit = player, target, limit
        self._recent: deque[bool] = deque(maxlen=RECENT_EPISODES)
        self._next_check = 0
        self._began = time.perf_counter()

    def success_rate(self) -> float:
        return self._player.success_rate(self, self.num_timesteps)

    def begin(self, simulator: Simulator, seed: int) -> Act:
        return lambda observations, _: self._outputs(observations)

    def _outputs(self, observations: torch.Tensor) -> torch.Tensor:
        """The logits, and a column where our policy has its value."""
        if normaliser := self.model.get_vec_normalize_env():
            seen = normaliser.normalize_obs(observations.cpu().numpy())
            observations = torch.as_tensor(seen, device=observations.device)
        heads = self.model.policy.get_distribution(observations).distribution
        return torch.nn.functional.pad(torch.cat([head.logits for head in heads], 1), (0, 1))

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        self._recent.extend(infos[each]["is_success"] for each in self.locals["dones"].nonzero()[0])
        return math.isinf(self.seconds) and time.perf_counter() - self._began < self._limit

    def _on_rollout_start(self) -> None:
        steps = self.num_timesteps
        if steps < self._next_check or sum(self._recent) < self._target * max(len(self._recent), 1):
            return
        rollout = self.locals["self"].rollout_buffer.rewards.size
        self._next_check = steps + max(FEWEST_ROLLOUTS_BETWEEN_CHECKS * rollout, steps // 20)
        if passes(self._player, self, self._target, steps):
            self.seconds = time.perf_counter() - self._began


def learn(
    scene: Scene, setting: str, seed: int, target: float, limit: float, device: str
) -> tuple[float, int, float]:
    """Seconds to the target (infinite if it missed), steps taken, and the final success rate."""
    options = dict(SETTINGS[setting])
    env: Any = ObbyVecEnv(scene, options.pop("worlds"), device=device)
    if options.pop("normalise"):
        env = VecNormalize(env)
    model = PPO("MlpPolicy", env, seed=seed, device=device, **options)
    model.set_logger(Logger(None, []))
    stopwatch = Stopwatch(Player([scene], scene.sensors, EPISODES, device), target, limit)
    model.learn(10**12, stopwatch)
    return stopwatch.seconds, model.num_timesteps, stopwatch.success_rate()
