"""Many worlds, stepped together."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import warp as wp
from numpy.typing import ArrayLike, NDArray

from obbydsl.compile import CompiledLevels, compile_levels, feature_names
from obbydsl.compile.layout import NONE
from obbydsl.errors import UsageError
from obbydsl.scene import Scene
from obbydsl.sim.actions import ACTION_SIZES, ActionWriter
from obbydsl.sim.device import resolve_device
from obbydsl.sim.kernels import step as kernels
from obbydsl.sim.kernels.build import load
from obbydsl.sim.launch import Sequel, ShardedLaunch
from obbydsl.sim.outputs import Outcome, Outputs
from obbydsl.sim.poses import Poses, read_poses
from obbydsl.sim.snapshot import Snapshot, empty_states

MAX_WORLDS = 1 << 22
FLOAT_BYTES = 4

AutoReset = Literal["same_step", "next_step", "disabled"]
MODES = {
    "same_step": kernels.SAME_STEP,
    "next_step": kernels.NEXT_STEP,
    "disabled": kernels.NO_RESET,
}


class Simulator:
    """A batch of worlds on one device. Nothing in it is random.

    World i plays level i modulo the number of levels, until `assign_levels` says otherwise. An
    episode that ends is reset within the same step, by the next step in place of its action, or
    (`disabled`) not until `reset`: meanwhile that world stands still and earns nothing.
    """

    def __init__(
        self,
        levels: Scene | Sequence[Scene] | CompiledLevels,
        worlds: int = 1,
        *,
        device: Any = "auto",
        threads: int | None = None,
        auto_reset: AutoReset = "same_step",
    ) -> None:
        if not isinstance(worlds, int | np.integer) or not 1 <= worlds <= MAX_WORLDS:
            raise UsageError(
                f"`worlds` must be an integer from 1 to {MAX_WORLDS:,}, not {worlds!r}"
            )
        if threads is not None and threads < 1:
            raise UsageError(f"the number of threads must be at least 1, not {threads}")
        if auto_reset not in MODES:
            raise UsageError(f"auto_reset must be one of {', '.join(MODES)}, not `{auto_reset}`")
        if not isinstance(levels, CompiledLevels):
            levels = compile_levels([levels] if isinstance(levels, Scene) else levels)
        self.compiled = levels
        self.worlds = worlds
        self.device = resolve_device(device)
        self.model = levels.upload(self.device)
        self.batch = self._new_batch()
        self.actions = wp.zeros((worlds, len(ACTION_SIZES)), dtype=wp.int32, device=self.device)
        self.outputs = Outputs.zeros(worlds, levels.observation.size, self.device)

        self._action_writer = ActionWriter(self.actions)
        self._threads = threads
        self._mode = MODES[auto_reset]
        self._kernel = kernels.step_kernel(levels.features)
        features = ", ".join(feature_names(levels.features))
        load(self._kernel, self.device, f"the simulator ({features})")
        self._record_own_launches()
        self.reset()

    @property
    def scenes(self) -> tuple[Scene, ...]:
        return self.compiled.scenes

    def step(self, actions: ArrayLike | None = None, then: Sequel | None = None) -> Outputs:
        """Take (worlds, 4) actions, or else the ones already written into `self.actions`.

        `then` is called with each thread's slice of the worlds, while they are in its cache.
        """
        if actions is not None:
            self._action_writer.write(actions)
        self._step(then)
        return self.outputs

    def reset(self, worlds: ArrayLike | None = None) -> Outputs:
        """Start new episodes in all worlds, or in those picked by indices or a mask."""
        selected = np.zeros(self.worlds, dtype=np.bool_)
        selected[self._indices(worlds)] = True
        self.batch.selected.assign(selected)
        self._reset()
        return self.outputs

    def bind(
        self, actions: Any, outputs: Outputs, first_world: int = 0, threads: int | None = None
    ) -> Callable[[], None]:
        """A recorded step of `len(actions)` worlds, from `first_world` on, with the given arrays.

        A learner uses this to step straight into its rollout buffers, or to give each of its
        threads some of the worlds. On CUDA the call only queues work, so a graph can capture it.
        """
        return self._record(self._mode, actions, outputs, first_world, threads)

    def assign_levels(self, levels: ArrayLike) -> None:
        """Choose, by its place in `scenes`, the level of each world's next episodes."""
        self.batch.levels.assign(self._per_world(levels, 0, len(self.scenes), "levels"))

    def set_starts(self, starts: Snapshot) -> None:
        """Offer saved worlds to `start_from`. Their clocks go on from where they were.

        Steps that were bound before this call keep the starts that they had: bind them again.
        """
        self._check_fit(starts)
        if np.any(starts.characters["outcome"] != Outcome.RUNNING):
            raise UsageError("an episode cannot start from a world whose episode has ended")
        self.batch.start_from.fill_(NONE)
        earlier, self.batch = self.batch, kernels.Batch()
        for name in ("states", "levels", "start_from", "selected"):
            setattr(self.batch, name, getattr(earlier, name))
        self.batch.starts = starts.upload(self.device)
        self._record_own_launches()

    def start_from(self, choices: ArrayLike) -> None:
        """Choose which of the offered starts each world's next episodes use; -1 is the spawn."""
        offered = len(self.batch.starts.characters)
        self.batch.start_from.assign(self._per_world(choices, NONE, offered, "starts"))

    def save(self, worlds: ArrayLike | None = None) -> Snapshot:
        """Copy the state of all worlds, or of some."""
        states = self.batch.states
        live = Snapshot(states.characters.numpy(), states.memory.numpy(), self.compiled.fingerprint)
        return live[self._indices(worlds)]

    def restore(self, snapshot: Snapshot, worlds: ArrayLike | None = None) -> Outputs:
        """Put saved worlds into all worlds, or into some. A single one is copied into each."""
        self._check_fit(snapshot)
        indices = self._indices(worlds)
        if len(snapshot) not in (1, len(indices)):
            raise UsageError(f"cannot restore {len(snapshot)} saved worlds into {len(indices)}")
        for name in ("characters", "memory"):
            array = getattr(self.batch.states, name)
            host = array.numpy()
            host[indices] = getattr(snapshot, name)
            if self.device.is_cuda:
                array.assign(host)
        return self.reset([])

    def poses(self, world: int = 0) -> Poses:
        """Where the parts of one world's level are now."""
        index = int(self._indices([world])[0])
        level = self.batch.states.characters[index : index + 1].numpy()["level"][0]
        return read_poses(self.model, self.batch.states, index, len(self.scenes[level].parts))

    def _new_batch(self) -> Any:
        batch = kernels.Batch()
        batch.states = empty_states(self.worlds, self.compiled.memory_size, self.device)
        batch.starts = empty_states(0, self.compiled.memory_size, self.device)
        levels = np.arange(self.worlds) % len(self.scenes)
        batch.levels = wp.array(levels, dtype=wp.int32, device=self.device)
        batch.start_from = wp.full(self.worlds, NONE, dtype=wp.int32, device=self.device)
        batch.selected = wp.zeros(self.worlds, dtype=wp.bool, device=self.device)
        return batch

    def _record_own_launches(self) -> None:
        self._step = self._record(self._mode, self.actions, self.outputs, 0, None)
        self._reset = self._record(kernels.RESET, self.actions, self.outputs, 0, None)

    def _record(
        self, mode: int, actions: Any, outputs: Outputs, first_world: int, threads: int | None
    ) -> ShardedLaunch:
        rows = len(actions)
        if not 0 <= first_world <= self.worlds - rows or actions.shape[1] != len(ACTION_SIZES):
            raise ValueError(f"actions of shape {actions.shape} do not fit at world {first_world}")
        size = self.compiled.observation.size
        for array in (outputs.observation, outputs.final_observation):
            if array.shape[1] < size or array.strides[1] != FLOAT_BYTES:
                raise ValueError(f"an observation needs {size} adjacent columns")
        inputs = [first_world, mode, self.model, self.batch, actions, outputs.for_kernel(rows)]
        return ShardedLaunch(self._kernel, rows, inputs, self.device, threads or self._threads)

    def _indices(self, worlds: ArrayLike | None) -> NDArray[np.int64]:
        everyone = np.arange(self.worlds)
        if worlds is None:
            return everyone
        picks = np.atleast_1d(worlds)
        try:
            return everyone[picks] if picks.size else everyone[:0]
        except IndexError as error:
            raise UsageError(f"cannot pick from {self.worlds} worlds: {error}") from error

    def _per_world(self, values: ArrayLike, low: int, end: int, what: str) -> NDArray[np.int32]:
        array = np.asarray(values)
        is_list = array.shape in ((), (self.worlds,)) and array.dtype.kind in "iu"
        if not is_list or array.min() < low or array.max() >= end:
            raise UsageError(f"{what} must be {self.worlds} integers from {low} to {end - 1}")
        return np.full(self.worlds, array, dtype=np.int32)

    def _check_fit(self, snapshot: Snapshot) -> None:
        if snapshot.fingerprint != self.compiled.fingerprint:
            raise UsageError("these worlds were saved from a simulator of other levels")
