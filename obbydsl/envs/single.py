"""One world behind Gymnasium's `Env`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from obbydsl.envs import common
from obbydsl.envs.frames import Frames, render_metadata
from obbydsl.errors import UsageError
from obbydsl.scene import Scene
from obbydsl.sim import Outcome, Simulator


class ObbyEnv(gymnasium.Env[Any, Any]):
    """One world, on the CPU. Given several levels or variants, each episode draws one."""

    metadata = render_metadata()

    def __init__(
        self,
        level: common.Levels = common.DEFAULT_LEVEL,
        *,
        params: Mapping[str, object] | None = None,
        variant: int = 0,
        variants: Iterable[int] | None = None,
        render_mode: str | None = None,
    ) -> None:
        scenes = common.gather_scenes(level, params, variant, variants)
        self.metadata = render_metadata(scenes[0])
        self.render_mode = render_mode
        self._open(scenes)
        self.observation_space = common.observation_space(self._layout)
        self.action_space = common.action_space()
        self._level = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options={"level": i}` plays the i-th scene instead of a random one."""
        super().reset(seed=seed)
        drawn = self.np_random.integers(len(self.simulator.scenes))
        level = int((options or {}).get("level", drawn))
        self.simulator.assign_levels(level)
        self._level = level
        self.simulator.reset()
        return self._observation(), self._info()

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if np.shape(action) != self.action_space.shape:
            raise UsageError(f"an action is four numbers (move, direction, turn, jump): {action!r}")
        self.simulator.step(np.asarray(action)[None])
        outcome = self._host.outcome.item()
        truncated = outcome == Outcome.TIMED_OUT
        terminated = outcome != Outcome.RUNNING and not truncated
        return self._observation(), self._host.reward.item(), terminated, truncated, self._info()

    def render(self) -> NDArray[np.uint8] | None:
        return self._frames.draw(0) if self.render_mode else None

    def close(self) -> None:
        self._frames.close()

    def __getstate__(self) -> dict[str, Any]:
        """Pickles and deep copies hold the world as it is, so a planner can branch from it."""
        live = ("simulator", "_frames", "_host")
        kept = {name: value for name, value in vars(self).items() if name not in live}
        return {"kept": kept, "scenes": self.simulator.scenes, "world": self.simulator.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["kept"])
        self._open(state["scenes"])
        self.simulator.restore(state["world"])

    def _open(self, scenes: Sequence[Scene]) -> None:
        self.simulator = Simulator(scenes, device="cpu", auto_reset="disabled")
        self._frames = Frames(self.simulator, self.render_mode)
        self._layout = self.simulator.compiled.observation
        self._host = self.simulator.outputs.numpy()

    def _observation(self) -> Any:
        return common.shaped(self._layout, self._host.observation[0].copy())

    def _info(self) -> dict[str, Any]:
        outcome = self._host.outcome.item()
        return {
            "position": self._host.position[0].copy(),
            "is_success": outcome == Outcome.WON,
            "outcome": outcome,
            "level": self._level,
        }
