import math
from functools import partial

import numpy as np
import pytest
import torch

from obbydsl.errors import ObbyError, UsageError
from obbyrl import Objective, Samples, load_plugin
from obbyrl.objectives import create_objective, parse_objective
from obbyrl.objectives.levels import LevelObjectives
from obbyrl.objectives.priors import prior_moments

TOP = math.log(96)


def objective(text):
    return create_objective(parse_objective(text, "test"))


def samples_of(entropy):
    """From a (steps, levels, worlds) tensor."""
    rows = entropy.flatten()
    return partial(Samples, rows, -rows, torch.zeros(len(rows), 16), entropy.shape)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("none", 0),
        ("bonus", -2),
        ("moments:order=3,form=literal", (2 - 1) ** 2 + (5 - 2) ** 2 + (14 - 6) ** 2),
        ("moments:order=3,form=relative", (2 - 1) ** 2 + (5 / 2 - 1) ** 2 + (14 / 6 - 1) ** 2),
        ("moments:order=2,form=literal,rate=0.5", (2 - 2) ** 2 + (5 - 8) ** 2),
    ],
)
def test_losses_by_hand(text, expected):
    samples = samples_of(torch.tensor([[[1.0, 3.0]]]))(0)
    assert objective(text).loss(samples).item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("prior", "density"),
    [
        ("exponential,rate=2", lambda h: np.exp(-2 * h)),
        ("truncated_exponential", lambda h: np.exp(-h) * (h < TOP)),
        ("truncated_exponential,rate=0.001,high=2", lambda h: np.exp(-0.001 * h) * (h < 2)),
        ("uniform,low=1,high=3", lambda h: 1.0 * (h > 1) * (h < 3)),
        ("gamma,shape=3,rate=2", lambda h: h**2 * np.exp(-2 * h)),
        ("beta,alpha=2,beta=3,low=1,high=4", lambda h: (h - 1).clip(0) * (4 - h).clip(0) ** 2),
        ("histogram,bins=[3,0,1],high=3", lambda h: 3.0 * (h < 1) + (h > 2) * (h < 3)),
    ],
)
def test_a_priors_moments_match_numerical_integration(prior, density):
    entropies = (np.arange(400_000) + 0.5) / 10_000
    expected = [np.average(entropies**j, weights=density(entropies)) for j in range(1, 7)]
    found = prior_moments(objective(f"moments:order=6,prior={prior}"))
    assert found == pytest.approx(expected, rel=1e-4)


def test_the_gate_opens_under_two_thirds_of_the_greatest_entropy():
    moments = objective("moments:weight=0.25")
    assert [moments.scale(0, TOP * share) for share in (0.66, 0.67)] == [0.25, 0]
    assert objective("moments:weight=0.25,gate=1").scale(0, TOP + 1e-6) == 0.25


def test_a_weight_follows_its_schedule():
    bonus = objective("bonus:weight=4,final_weight=0,ramp=0.5")
    assert [bonus.scale(progress, 0) for progress in (0, 0.25, 0.5, 1)] == [0, 1.5, 2, 0]


class Highest(Objective):
    def loss(self, samples):
        assert samples.logits.shape == (10, 15)
        assert samples.head_entropies.sum(-1).tolist() == pytest.approx([TOP] * 10)
        return samples.entropy.max()


def test_each_level_gets_its_own_objective_on_its_own_samples():
    torch.manual_seed(0)
    entropy = (torch.rand(2, 5, 5) * torch.arange(1, 6)[:, None]).requires_grad_()
    texts = ["moments:order=2,weight=1,form=literal", "bonus:weight=3", "none"]
    levels = LevelObjectives([*map(objective, texts), objective(texts[0]), Highest()], "cpu")
    levels.rescale(0, [1.0] * 5)
    levels.backward(lambda picked: samples_of(entropy)(picked))

    def moments(own):
        return (own.mean() - 1) ** 2 + (own.square().mean() - 2) ** 2

    own = entropy.unbind(1)
    expected = (moments(own[0]) - 3 * own[1].mean() + moments(own[3]) + own[4].max()) / 5
    torch.testing.assert_close(entropy.grad, *torch.autograd.grad(expected, entropy))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bonsu", "did you mean `bonus`"),
        ("bonus:wieght=1", "did you mean `weight`"),
        ("bonus:weight", "expected NAME=VALUE"),
        ("bonus:weight=-1", "`weight`: input should be greater"),
        ("bonus:weight=nan", "`weight`"),
        ("bonus:weight={a=1}", "`weight`: input should be a valid number"),
        ("none:weight=1", "no parameter `weight`"),
        ("moments:prior=uniform,rate=2", "the uniform prior has no `rate`"),
        ("moments:prior=histogram", "needs `bins`"),
        ("moments:prior=beta,low=3,high=2", "must be under"),
    ],
)
def test_a_wrong_objective_names_its_fault(text, message):
    with pytest.raises(UsageError, match=message):
        objective(text)


def test_a_mistake_in_a_loss_names_its_line():
    class Mistaken(Objective):
        def loss(self, samples):
            return samples.entorpy.mean()

    levels = LevelObjectives([Mistaken()], torch.device("cpu"))
    with pytest.raises(ObbyError, match=r"objectives\.py:\d+: the objective `Mistaken` failed"):
        levels.backward(samples_of(torch.zeros((2, 1, 3))))


def test_a_failing_plugin_names_its_line(tmp_path):
    (tmp_path / "mine.py").write_text("import math\nmath.sqrt(-1)\n")
    with pytest.raises(ObbyError, match=r"mine\.py:2: the plugin failed: ValueError"):
        load_plugin(tmp_path / "mine.py")
