"""The model of `mujoco_peer` on a GPU, in MuJoCo Warp, with each tick replayed as a graph."""

import time
from typing import Any

import mujoco
import mujoco_warp
import numpy as np
import warp as wp
from numpy.typing import NDArray

from benchmarks.mujoco_peer import HEIGHT_CHECK_TICK, build_model, check_heights, controls
from obbydsl.scene import Scene

CONTACTS_PER_WORLD = 8
CONSTRAINTS_PER_WORLD = 16
"""Far below its defaults, which would cost it time."""


class Peer:
    def __init__(self, scene: Scene, actions: NDArray[np.int32], device: Any) -> None:
        self._steps, self._worlds, _ = actions.shape
        self._device = device
        model = build_model(scene)
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_NATIVECCD  # Boxes have a quicker way.
        with wp.ScopedDevice(device):
            self._model = mujoco_warp.put_model(model)
            self._data = mujoco_warp.make_data(
                model, self._worlds, nconmax=CONTACTS_PER_WORLD, njmax=CONSTRAINTS_PER_WORLD
            )
            self._controls = wp.array(controls(scene, actions).swapaxes(0, 1), dtype=wp.float32)
            mujoco_warp.step(self._model, self._data)
            with wp.ScopedCapture() as capture:
                mujoco_warp.step(self._model, self._data)
        self._tick = capture.graph

    def steps_per_second(self) -> float:
        with wp.ScopedDevice(self._device):
            mujoco_warp.reset_data(self._model, self._data)
            wp.synchronize()
            began = time.perf_counter()
            for tick in range(len(self._controls)):
                wp.copy(self._data.ctrl, self._controls[tick])
                wp.capture_launch(self._tick)
                if tick == HEIGHT_CHECK_TICK:
                    positions = wp.clone(self._data.qpos)
            wp.synchronize()
            seconds = time.perf_counter() - began
        check_heights(positions.numpy()[:, 1])
        return self._worlds * self._steps / seconds
