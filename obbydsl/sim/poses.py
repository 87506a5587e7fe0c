"""Where the parts are, from the same code that the physics uses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from obbydsl.compile import compile_levels
from obbydsl.scene import Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.sim.device import resolve_device
from obbydsl.sim.kernels.build import load
from obbydsl.sim.kernels.poses import poses_kernel
from obbydsl.sim.snapshot import empty_states


@dataclass(frozen=True)
class Poses:
    """A row for each of `scene.parts`."""

    positions: NDArray[np.float32]
    """(parts, 3) centres."""
    rotations: NDArray[np.float32]
    """(parts, 3, 3) matrices from a part's frame to the world's."""
    present: NDArray[np.bool_]
    """(parts,) False while a part has faded, blinked out or opened."""


def read_poses(model: Any, states: Any, world: int, parts: int, seconds: float = 0.0) -> Poses:
    """The poses in a world, `seconds` from now if nothing is touched meanwhile."""
    device = model.forms.device
    load(poses_kernel(), device, "the motion code")
    arrays = [wp.empty(parts, dtype=kind, device=device) for kind in (wp.vec3, wp.mat33, wp.bool)]
    inputs = [model, states, world, seconds * TICKS_PER_SECOND, *arrays]
    wp.launch(poses_kernel(), parts, inputs, device=device)
    return Poses(*(array.numpy() for array in arrays))


class Timeline:
    """A level left to itself, with no character in it: no button is pressed and no crate moves."""

    def __init__(self, scene: Scene) -> None:
        device = resolve_device("cpu")
        compiled = compile_levels([scene], broad_phase=False)
        self._model = compiled.upload(device)
        self._states = empty_states(1, compiled.memory_size, device)
        self._parts = len(scene.parts)

    def at(self, seconds: float) -> Poses:
        return read_poses(self._model, self._states, 0, self._parts, seconds)
