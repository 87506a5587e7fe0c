"""Running the policy inside a rollout."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from obbyrl.graphs import Graphed
from obbyrl.hardware import Job, run_in_turn
from obbyrl.policy import Policy
from obbyrl.ppo.layers import Replay, fits_kernels, forward_launches, hidden_layers


class TorchActing:
    def __init__(self, policy: Policy, device: Any) -> None:
        self._policy = policy
        self._device = device

    def bind(self, inputs: torch.Tensor, outputs: torch.Tensor) -> list[Job]:
        """What fills `outputs` from unscaled `inputs`."""
        return [partial(self._think, inputs, outputs)]

    def record(self, jobs: Sequence[Job]) -> Job:
        """One job that runs all of these."""
        return Graphed(partial(run_in_turn, jobs), self._device)

    def refresh(self) -> None:
        """Call this after the policy has changed."""

    def _think(self, inputs: torch.Tensor, outputs: torch.Tensor) -> None:
        outputs.copy_(self._policy(inputs))


class KernelActing:
    """With the network as Warp kernels, a whole rollout replays as one native call."""

    def __init__(self, policy: Policy, worlds: int, device: Any) -> None:
        self._normaliser = policy.normaliser
        self._device = device
        self._first, *self._later = policy.layers()
        self._folded = torch.empty_like(self._first)
        self._hidden = hidden_layers(policy, worlds)

    def bind(self, inputs: torch.Tensor, outputs: torch.Tensor) -> list[Job]:
        layers = [self._folded, *self._later]
        return forward_launches(layers, [inputs, *self._hidden, outputs], self._device)

    def record(self, jobs: Sequence[Job]) -> Job:
        """The jobs must all be Warp's."""
        return Replay(jobs, self._device)

    def refresh(self) -> None:
        self._folded.copy_(self._normaliser.folded_into(self._first))


def acting_for(policy: Policy, worlds: int, device: Any) -> TorchActing | KernelActing:
    if fits_kernels(policy, worlds, device):
        return KernelActing(policy, worlds, device)
    return TorchActing(policy, device)
