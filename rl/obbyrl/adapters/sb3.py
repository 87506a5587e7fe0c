"""The batched environment as a Stable-Baselines3 `VecEnv`. Needs the `sb3` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from obbydsl.envs import ObbyVectorEnv, common


class ObbyVecEnv(VecEnv):
    """Takes the options of `ObbyVectorEnv`.

    Only the step that ends an episode has anything in its info: `terminal_observation`,
    `TimeLimit.truncated`, `is_success`, `position`, and the `episode` that `Monitor` would add.
    """

    def __init__(
        self, level: common.Levels = common.DEFAULT_LEVEL, num_envs: int = 1, **options: Any
    ) -> None:
        self.env = ObbyVectorEnv(level, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, dtype=int)

    def reset(self) -> Any:
        observations, _ = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        self._lengths[:] = 0
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        ended = terminated | truncated
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for world in np.flatnonzero(ended).tolist():
            infos[world] = {
                "terminal_observation": info["final_obs"][world],
                "TimeLimit.truncated": bool(truncated[world]),
                "is_success": bool(info["is_success"][world]),
                "position": info["position"][world],
                "episode": {"r": float(self._returns[world]), "l": int(self._lengths[world])},
            }
        self._returns[ended] = 0
        self._lengths[ended] = 0
        return observations, rewards, ended, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[Any]:
        return self.env.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """The worlds are one object, so this sets the attribute for all of them."""
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """The worlds are one object, so the method is called once."""
        result = getattr(self.env, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
