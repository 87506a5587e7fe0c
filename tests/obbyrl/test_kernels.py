import math

import pytest
import torch
import warp as wp
from torch.distributions import Categorical, kl_divergence

from obbydsl.sim import ACTION_SIZES, Outcome
from obbydsl.sim.device import resolve_device
from obbydsl.sim.kernels.build import build_cuda_binary
from obbyrl.hardware import computing_on, run_in_turn
from obbyrl.kernels.advantages import estimate_advantages, tally_episodes
from obbyrl.kernels.choices import follow_choices, write_codes
from obbyrl.kernels.heads import Row
from obbyrl.kernels.launch import Launch, view_as
from obbyrl.kernels.loss import Experience, add_loss_gradients, describe_samples
from obbyrl.kernels.sampling import sample_actions
from obbyrl.kernels.trail import follow_trail
from obbyrl.ppo.loss import LossTerms

RUNNING, WON, FELL, TIMED_OUT = Outcome.RUNNING, Outcome.WON, Outcome.FELL, Outcome.TIMED_OUT


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    device = resolve_device(request.param)
    torch.manual_seed(0)
    with computing_on(device), torch.device(str(device)):
        yield device


def heads(outputs):
    return [Categorical(logits=head) for head in outputs[:, :15].double().split(ACTION_SIZES, 1)]


def log_probability(outputs, actions):
    return sum(head.log_prob(actions[:, i]) for i, head in enumerate(heads(outputs)))


def sample(outputs, device, seed=0, clock=0, step=0, first_world=0):
    rows = len(outputs)
    results = (torch.full((rows, 4), -1, dtype=torch.int32), *torch.full((2, rows), math.nan))
    clock = torch.tensor([clock], dtype=torch.int32)
    Launch(sample_actions, rows, device, seed, clock, step, first_world, outputs, *results)()
    return results


def experience(outputs, actions, log_probabilities, advantages, returns, **weights):
    old = Experience()
    old.outputs, old.actions = view_as(outputs, Row), view_as(actions, wp.vec4i)
    old.log_probabilities = view_as(log_probabilities)
    old.advantages, old.returns = view_as(advantages), view_as(returns)
    for name, weight in weights.items():
        setattr(old, name, weight)
    return old


def through_the_kernels(device, old, outputs, objective):
    """The log-probabilities, the entropies, and the whole gradient."""
    terms = LossTerms(1, len(outputs), device)
    (piece,) = terms.pieces
    piece.outputs.copy_(outputs.detach())
    for _ in range(2):  # Nothing is left over from the time before.
        run_in_turn(piece.bind_forward(old))
        objective(*terms.leaves).backward()
        piece.bind_backward(old)()
    return *terms.leaves[1:], piece.by_outputs


@pytest.mark.parametrize("spread", [0.01, 3, 40])
def test_sampling_reports_what_torch_distributions_do(device, spread):
    outputs = torch.randn(500, 16) * spread
    actions, log_probabilities, entropies = sample(outputs, device)
    close = {"atol": 5e-5, "rtol": 1e-5, "check_dtype": False}
    torch.testing.assert_close(log_probabilities, log_probability(outputs, actions), **close)
    torch.testing.assert_close(entropies, sum(head.entropy() for head in heads(outputs)), **close)


def test_all_96_actions_come_as_often_as_their_heads_say(device):
    row = torch.randn(1, 16) * 0.5
    draws = 200_000
    actions = sample(row.repeat(draws, 1), device)[0]
    seen = torch.bincount((actions * torch.tensor([48, 6, 2, 1])).sum(1), minlength=96)
    expected = draws * torch.einsum("a,b,c,d->abcd", *(h.probs[0] for h in heads(row))).flatten()
    chi_square = ((seen - expected) ** 2 / expected).sum()
    assert chi_square < 150  # 95 degrees of freedom pass this once in 4,000 times.


def test_a_draw_depends_on_the_seed_the_step_and_the_world_alone(device):
    outputs = torch.zeros(100, 16)
    actions = sample(outputs, device, seed=1, step=7)[0]
    later_worlds = sample(outputs[60:], device, seed=1, clock=4, step=3, first_world=60)[0]
    assert torch.equal(later_worlds, actions[60:])
    for other in ({"seed": 2, "step": 7}, {"seed": 1, "step": 8}, {"seed": 2, "step": 6}):
        assert (sample(outputs, device, **other)[0] == actions).all(1).sum() < 10


def test_the_loss_by_hand(device):
    """A uniform policy, whose actions were half as likely in the rollout: the ratio is 2."""
    uniform, actions = torch.zeros(2, 16), torch.zeros((2, 4), dtype=torch.int32)
    before = torch.full((2,), -math.log(2 * 96))
    advantages, returns = torch.tensor([1.0, -1.0]), torch.tensor([3.0, 0.0])
    old = experience(uniform, actions, before, advantages, returns, clip=0.2, value_weight=1.0)
    _, entropy, gradient = through_the_kernels(device, old, uniform, lambda row, *_: 0 * row.sum())
    assert entropy.tolist() == pytest.approx([math.log(96)] * 2)
    assert gradient[0].tolist() == [0] * 15 + [-3 / 2]  # Clipped, so only the value learns.
    assert (2 * gradient[1, :4]).tolist() == pytest.approx([1, -1, 1.75, -0.25], abs=1e-5)


@pytest.mark.parametrize("kl_weight", [0.0, 0.7])
def test_the_fused_loss_and_its_gradient_match_plain_torch(device, kl_weight):
    old = torch.randn(400, 16) * 2
    actions, before, _ = sample(old, device)
    advantages, returns = torch.randn(2, 400)
    new = (old + 0.2 * torch.randn(400, 16)).requires_grad_()
    weights = {"clip": 0.2, "kl_weight": kl_weight, "value_weight": 0.5}
    mix = torch.randn(3, 400) / 400

    def objective(outputs, log_probabilities, entropies):
        return (torch.stack([outputs.square().sum(1), log_probabilities, entropies]) * mix).sum()

    recorded = experience(old, actions, before, advantages, returns, **weights)
    *fused, gradient = through_the_kernels(device, recorded, new, objective)

    after = log_probability(new, actions)
    ratio = (after - before).exp()
    assert 50 < ((ratio - 1).abs() > 0.2).sum() < 350
    loss = -torch.min(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages)
    loss += kl_weight * sum(map(kl_divergence, heads(old), heads(new), strict=True))
    loss += 0.25 * (new[:, 15] - returns) ** 2
    plain = [after.float(), sum(head.entropy() for head in heads(new)).float()]
    (expected,) = torch.autograd.grad(loss.mean() + objective(new, *plain), new)
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(400 * gradient, 400 * expected, atol=1e-4, rtol=1e-4)


def test_advantages_by_hand(device):
    """Discount and λ are 1/2. The middle step runs on, wins, falls or times out."""
    rewards = torch.tensor([[2.0] * 4, [4.0] * 4, [6.0] * 4])
    outcomes = torch.tensor([[RUNNING] * 4, [RUNNING, WON, FELL, TIMED_OUT], [RUNNING] * 4]).int()
    values = torch.tensor([[1.0] * 4, [2.0] * 4, [4.0] * 4, [8.0] * 4])
    finals = torch.full((3, 4), math.nan)
    finals[1, 3] = 20.0
    advantages, returns = torch.full((2, 3, 4), math.nan)
    inputs = (torch.full((4,), 2.0), rewards, outcomes, values, finals)
    Launch(estimate_advantages, 4, device, 0.5, 0.5, *inputs, advantages, returns)()
    last = 3 + 8 / 2 - 4
    middle = [2 + 4 / 2 - 2 + last / 4, 2 - 2, 2 - 2, 2 + 20 / 2 - 2]
    first = [1 + 2 / 2 - 1 + each / 4 for each in middle]
    assert advantages.tolist() == [first, middle, [last] * 4]
    assert torch.equal(returns, advantages + values[:3])


def test_a_tally_carries_an_episodes_reward_from_one_rollout_to_the_next(device):
    rewards = torch.tensor([[1.0], [2.0], [4.0], [8.0]])
    outcomes = torch.tensor([[WON], [RUNNING], [TIMED_OUT], [RUNNING]]).int()
    steps = torch.tensor([[9], [1], [2], [1]]).int()
    earned, tallies = torch.tensor([100.0]), torch.ones(2, 1, 4)
    Launch(tally_episodes, 1, device, rewards, outcomes, steps, earned, tallies)()
    assert tallies[:, 0].tolist() == [[1, 1, 9, 101], [1, 0, 2, 6]]
    assert earned.tolist() == [8]


@pytest.mark.parametrize(
    "kernel",
    [
        sample_actions,
        estimate_advantages,
        tally_episodes,
        describe_samples,
        add_loss_gradients,
        follow_trail,
        follow_choices,
        write_codes,
    ],
    ids=lambda kernel: kernel.func.__name__,
)
def test_every_kernel_builds_to_a_cuda_binary(kernel, tmp_path):
    resolve_device("cpu")
    *_, binary = build_cuda_binary(kernel, tmp_path)
    assert binary.read_bytes().startswith(b"\x7fELF")
