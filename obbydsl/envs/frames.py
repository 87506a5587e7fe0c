"""Pictures of worlds, for `render_mode="rgb_array"`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from obbydsl import view
from obbydsl.errors import UsageError
from obbydsl.scene import Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.sim import Simulator

KEPT_RENDERERS = 4
"""Each holds a graphics context, so a family of a thousand levels must not keep one for each."""


def render_metadata(scene: Scene | None = None) -> dict[str, Any]:
    ticks = scene.ticks_per_action if scene else Scene.model_fields["ticks_per_action"].default
    return {"render_modes": ["rgb_array"], "render_fps": round(TICKS_PER_SECOND / ticks)}


class Frames:
    """Draws any world of a simulator. Nothing is set up until the first picture is asked for."""

    def __init__(self, simulator: Simulator, render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise UsageError(
                f"render_mode must be None or 'rgb_array', not {render_mode!r}; "
                "for a window, use `obby play` or `obby replay`"
            )
        self._simulator = simulator
        self._renderers: dict[int, view.Renderer] = {}

    def draw(self, world: int) -> NDArray[np.uint8]:
        level = int(self._simulator.save([world]).characters["level"][0])
        if level not in self._renderers:
            if len(self._renderers) == KEPT_RENDERERS:
                self._renderers.pop(next(iter(self._renderers))).close()
            self._renderers[level] = view.Renderer(self._simulator.scenes[level])
        return self._renderers[level].frame(*view.sight(self._simulator, world))

    def close(self) -> None:
        while self._renderers:
            self._renderers.popitem()[1].close()
