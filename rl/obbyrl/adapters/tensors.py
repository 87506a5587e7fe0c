"""The simulator as torch tensors that share its memory."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
import warp as wp

from obbydsl.envs import common
from obbydsl.errors import UsageError
from obbydsl.sim import Outcome, Simulator
from obbyrl.hardware import learner_device


class TensorStep(NamedTuple):
    """Views of the simulator's outputs, which the next step overwrites. See `sim.Outputs`."""

    observation: torch.Tensor
    final_observation: torch.Tensor
    reward: torch.Tensor
    outcome: torch.Tensor
    position: torch.Tensor

    @property
    def truncated(self) -> torch.Tensor:
        return self.outcome == Outcome.TIMED_OUT.value

    @property
    def terminated(self) -> torch.Tensor:
        return (self.outcome != Outcome.RUNNING.value) & ~self.truncated

    @property
    def is_success(self) -> torch.Tensor:
        return self.outcome == Outcome.WON.value


class TensorEnv:
    """A batch of worlds that reset within the step that ends them. World i plays level i % n.

    Nothing is copied out, and on CUDA a step is queued on torch's current stream with no wait for
    the host. For that reason actions are not checked against their ranges.
    """

    def __init__(
        self,
        level: common.Levels = common.DEFAULT_LEVEL,
        num_envs: int = 1,
        *,
        params: Mapping[str, object] | None = None,
        variant: int = 0,
        variants: Iterable[int] | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        device = learner_device(device)
        scenes = common.gather_scenes(level, params, variant, variants)
        self.simulator = Simulator(scenes, num_envs, device=device, threads=threads)
        self.actions: torch.Tensor = wp.to_torch(self.simulator.actions)
        """(worlds, 4) int32. Write into this and call `step()` to skip even the actions' copy."""
        outputs = self.simulator.outputs
        self._views = TensorStep(
            *(wp.to_torch(getattr(outputs, name)) for name in TensorStep._fields)
        )

    def reset(self) -> torch.Tensor:
        with self._on_torch_stream():
            self.simulator.reset()
        return self._views.observation

    def step(self, actions: torch.Tensor | None = None) -> TensorStep:
        if actions is not None:
            self._write(actions)
        with self._on_torch_stream():
            self.simulator.step()
        return self._views

    def _write(self, actions: torch.Tensor) -> None:
        if actions.shape != self.actions.shape:
            wanted, given = tuple(self.actions.shape), tuple(actions.shape)
            raise UsageError(f"actions must have the shape {wanted}, not {given}")
        if self.actions.is_cuda or actions.is_cuda or actions.is_floating_point():
            self.actions.copy_(actions.detach())
        else:  # After a large copy, torch's threads would spin on the cores that the step needs.
            self.actions.numpy()[...] = actions.numpy()

    def _on_torch_stream(self) -> Any:
        if not self.actions.is_cuda:
            return nullcontext()
        stream = wp.stream_from_torch(torch.cuda.current_stream(self.actions.device))
        return wp.ScopedStream(stream, sync_enter=False)
