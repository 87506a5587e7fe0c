"""A batch of worlds behind Gymnasium's `VectorEnv`."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from obbydsl.envs import common
from obbydsl.envs.frames import Frames, render_metadata
from obbydsl.errors import UsageError
from obbydsl.sim import Outcome, Outputs, Simulator
from obbydsl.sim.simulator import AutoReset

Mask = NDArray[np.bool_]
Info = dict[str, Any]

RETURNED = ("observation", "reward", "outcome", "position")
AUTO_RESETS: dict[AutoresetMode, AutoReset] = {
    AutoresetMode.NEXT_STEP: "next_step",
    AutoresetMode.SAME_STEP: "same_step",
    AutoresetMode.DISABLED: "disabled",
}


def _autoreset_mode(given: AutoresetMode | str) -> AutoresetMode:
    for mode, name in AUTO_RESETS.items():
        if given in (mode, mode.value, name):
            return mode
    names = ", ".join(AUTO_RESETS.values())
    raise UsageError(f"autoreset_mode must be an AutoresetMode or one of {names}, not {given!r}")


class ObbyVectorEnv(VectorEnv[Any, Any, Any]):
    """Many worlds in one kernel. Given several levels or variants, each episode draws one.

    Every array that it returns is the caller's to keep.
    """

    metadata = {**render_metadata(), "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        level: common.Levels = common.DEFAULT_LEVEL,
        num_envs: int = 1,
        *,
        params: Mapping[str, object] | None = None,
        variant: int = 0,
        variants: Iterable[int] | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        device: str = "auto",
        threads: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        scenes = common.gather_scenes(level, params, variant, variants)
        self._mode = _autoreset_mode(autoreset_mode)
        self.simulator = Simulator(
            scenes, num_envs, device=device, threads=threads, auto_reset=AUTO_RESETS[self._mode]
        )
        self.num_envs = num_envs
        self.metadata = {**render_metadata(scenes[0]), "autoreset_mode": self._mode}
        self.render_mode = render_mode
        self._frames = Frames(self.simulator, render_mode)
        self._layout = self.simulator.compiled.observation
        self.single_observation_space = common.observation_space(self._layout)
        self.single_action_space = common.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        self._host = self.simulator.outputs.numpy()
        self._everyone = np.ones(num_envs, dtype=bool)
        self._ended = ~self._everyone
        self._playing = np.arange(num_envs) % len(scenes)
        self._upcoming = self._playing.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """`options={"reset_mask": mask}` resets only some worlds. With `"level": i`, they play
        the i-th scene in this episode instead of a random one."""
        super().reset(seed=seed)
        chosen = np.array((options or {}).get("reset_mask", self._everyone))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise UsageError(f"`reset_mask` must be {self.num_envs} booleans")
        self._draw_levels(chosen)
        if options and "level" in options:
            levels = np.where(chosen, options["level"], self._upcoming)
            self.simulator.assign_levels(levels)
            self._upcoming = levels
        live = self.simulator.reset(chosen).numpy()
        host = dataclasses.replace(live, **{name: getattr(live, name).copy() for name in RETURNED})
        self._note_restarts(chosen)
        self._ended &= ~chosen
        return common.shaped(self._layout, host.observation), self._info(host, chosen)

    def step(self, actions: ArrayLike) -> tuple[Any, NDArray[np.float32], Mask, Mask, Info]:
        host = self._step_and_copy(actions)
        if self._mode == AutoresetMode.NEXT_STEP:
            self._note_restarts(self._ended)
        self._ended = host.outcome != Outcome.RUNNING.value
        truncated = host.outcome == Outcome.TIMED_OUT.value
        info = self._info(host, self._everyone)
        if self._mode == AutoresetMode.SAME_STEP and self._ended.any():
            info |= self._finals(host)
            self._note_restarts(self._ended)
        observations = common.shaped(self._layout, host.observation)
        return observations, host.reward, self._ended ^ truncated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        if not self.render_mode:
            return None
        return tuple(self._frames.draw(world) for world in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._frames.close()

    def _step_and_copy(self, actions: ArrayLike) -> Outputs:
        """The outputs on the host. Those that the caller is given are fresh arrays."""
        if self.simulator.device.is_cuda:
            return self.simulator.step(actions).numpy()
        fresh = {name: np.empty_like(getattr(self._host, name)) for name in RETURNED}

        # If one thread read them all, the others would have to win back each cache line.
        def copy_rows(rows: slice) -> None:
            for name, array in fresh.items():
                array[rows] = getattr(self._host, name)[rows]

        self.simulator.step(actions, copy_rows)
        return dataclasses.replace(self._host, **fresh)

    def _info(self, host: Outputs, valid: Mask) -> Info:
        info = {
            "position": host.position,
            "is_success": host.outcome == Outcome.WON.value,
            "outcome": host.outcome,
            "level": self._playing.copy(),
        }
        return info | {f"_{key}": valid.copy() for key in info}

    def _finals(self, host: Outputs) -> Info:
        observations = np.full(self.num_envs, None, dtype=object)
        rows = host.final_observation[self._ended]
        for world, row in zip(np.flatnonzero(self._ended).tolist(), rows, strict=True):
            observations[world] = common.shaped(self._layout, row)
        finals = {"final_obs": observations, "final_info": self._info(host, self._ended)}
        return finals | {f"_{key}": self._ended.copy() for key in finals}

    def _note_restarts(self, worlds: Mask) -> None:
        if len(self.simulator.scenes) > 1 and worlds.any():
            self._playing[worlds] = self._upcoming[worlds]
            self._draw_levels(worlds)

    def _draw_levels(self, worlds: Mask) -> None:
        """The kernel resets a world by itself, so its next level is drawn an episode ahead."""
        choices = len(self.simulator.scenes)
        self._upcoming[worlds] = self.np_random.integers(choices, size=np.count_nonzero(worlds))
        self.simulator.assign_levels(self._upcoming)
