import pytest
import torch
import warp as wp

from obbydsl.scene import Training
from obbydsl.sim.device import resolve_device
from obbyrl.hardware import policy_precision
from obbyrl.kernels.heads import Row
from obbyrl.kernels.launch import view_as
from obbyrl.kernels.loss import Experience
from obbyrl.policy import Policy
from obbyrl.ppo.gradients import KernelGradients, TorchGradients, gradients_for
from obbyrl.ppo.loss import LossTerms


def random_experience(rows):
    old = Experience()
    old.outputs = view_as(torch.randn(rows, 16), Row)
    old.actions = view_as(torch.randint(2, (rows, 4), dtype=torch.int32), wp.vec4i)
    old.log_probabilities = view_as(torch.full((rows,), -4.5))
    old.advantages, old.returns = map(view_as, torch.randn(2, rows))
    old.clip, old.value_weight = 0.2, 1.0
    return old


@pytest.mark.parametrize(
    ("rows", "senses", "width", "layers"), [(8, 8, 16, 1), (256, 48, 64, 2), (77, 69, 32, 3)]
)
def test_the_kernels_find_autograds_gradient_at_the_latest_weights(rows, senses, width, layers):
    torch.manual_seed(rows)
    device, policy = resolve_device("cpu"), Policy(senses, width, layers)
    terms = LossTerms(1, rows, device)
    ours, theirs = torch.full((2, len(policy.weights)), torch.nan)
    samples = (torch.randn(rows, senses), random_experience(rows))
    by_kernels = KernelGradients(policy, *terms.pieces, ours, device).bind(*samples)
    by_torch = TorchGradients(policy, *terms.pieces, theirs).bind(*samples)
    for _ in range(2):
        policy.weights.normal_(std=0.15)
        policy.refresh()
        for forward, backward in (by_kernels, by_torch):
            forward()
            terms.leaves[2].mean().backward()
            backward()
        assert theirs.count_nonzero() > len(theirs) / 2
        torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("dtype", "kind"), [(torch.float32, KernelGradients), (torch.bfloat16, TorchGradients)]
)
def test_bf16_is_left_to_torch(dtype, kind):
    device, policy = resolve_device("cpu"), Policy(48, 64, 2, dtype)
    gradient = torch.zeros_like(policy.weights)
    assert type(gradients_for(policy, *LossTerms(1, 64, device).pieces, gradient, device)) is kind


@pytest.mark.parametrize(
    ("width", "wanted", "chosen"),
    [(64, "auto", "fp32"), (64, "bf16", "bf16"), (128, "auto", "bf16"), (20, "auto", "bf16")],
)
def test_auto_prefers_the_kernels_for_narrow_layers(monkeypatch, width, wanted, chosen):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    settings = Training(width=width, precision=wanted)
    assert policy_precision(settings, resolve_device("cpu")) == chosen
