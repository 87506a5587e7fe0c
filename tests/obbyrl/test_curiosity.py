import pytest
import torch

from obbydsl import parse_level
from obbydsl.scene import ObjectiveChoice, Training
from obbyrl.ppo.tasks import Task
from obbyrl.ppo.trainer import Trainer
from small_runs import SMALL

PLAIN = """
level "Plain" { time_limit: 8s, reward { shaping: "sparse" } }
spawn { size: (400, 1, 400) }
goal { ahead: 50 }
"""


def new_trainer(*objectives, device="cpu", **settings):
    choices = [ObjectiveChoice(name=name, parameters=own) for name, own in objectives]
    tasks = [Task(each.name, (parse_level(PLAIN),), each) for each in choices]
    return Trainer(tasks, Training(**settings), device=device)


def test_only_its_own_level_is_paid_and_a_mean_step_earns_the_weight():
    trainer = new_trainer(("bonus", {}), ("disagreement", {"weight": 0.5}), **SMALL)
    trainer.collect()
    (rollout,) = trainer.rollouts
    plain, curious = rollout.by_level(rollout.rewards).unbind(1)
    assert not plain.any()
    assert curious.mean() == pytest.approx(0.5, abs=1e-3)
    assert curious.min() < 0.4 < 0.6 < curious.max()


def farthest(trainer, rollouts):
    """The most that the worlds' mean distance from the spawn ever was."""
    distances = []
    for _ in range(rollouts):
        trainer.iterate()
        distances.append(
            torch.tensor(trainer.simulator.outputs.position.numpy()).norm(dim=1).mean()
        )
    return max(distances)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_with_no_reward_it_goes_farther_than_a_bonus(device):
    settings = {"worlds": 128, "minibatches": 2, "device": device}
    bonus = farthest(new_trainer(("bonus", {}), **settings), 60)
    assert farthest(new_trainer(("disagreement", {}), **settings), 60) > 2 * bonus
