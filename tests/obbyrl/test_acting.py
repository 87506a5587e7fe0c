import pytest
import torch

from obbydsl.sim.device import resolve_device
from obbyrl.kernels.dense import TILE_ROWS
from obbyrl.policy import Policy
from obbyrl.ppo.acting import KernelActing, TorchActing, acting_for


@pytest.mark.parametrize(
    ("rows", "senses", "width", "layers"), [(8, 8, 16, 1), (64, 48, 64, 2), (13, 69, 32, 3)]
)
def test_the_kernels_compute_what_torch_does_with_the_latest_weights(rows, senses, width, layers):
    generator = torch.Generator().manual_seed(rows)
    policy = Policy(senses, width, layers)
    inputs = torch.randn((rows, senses), generator=generator) * 3 + 1
    outputs = torch.full((rows, 16), torch.nan)
    acting = KernelActing(policy, rows, resolve_device("cpu"))
    jobs = acting.bind(inputs, outputs)
    think = acting.record(jobs)
    for batch in range(2):
        policy.weights.normal_(std=0.3, generator=generator)
        policy.refresh()
        policy.normaliser.update(inputs + batch, batch)
        acting.refresh()
        think()
        torch.testing.assert_close(outputs, policy(inputs), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("worlds", "width", "kind"),
    [
        (TILE_ROWS, 64, KernelActing),
        (TILE_ROWS - 1, 64, TorchActing),
        (8, 256, TorchActing),
        (8, 20, TorchActing),
    ],
)
def test_large_networks_and_tiny_batches_are_left_to_torch(worlds, width, kind):
    assert type(acting_for(Policy(48, width, 2), worlds, resolve_device("cpu"))) is kind
