import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Categorical

import obbyrl
from obbydsl import load_level, parse_level
from obbydsl.errors import ObbyError, UsageError
from obbydsl.scene import ObjectiveChoice, Training
from obbydsl.sim import ACTION_SIZES, Outcome, Simulator
from obbyrl.graphs import Graphed
from obbyrl.ppo.layout import Layout
from obbyrl.ppo.tasks import Task, value_unit
from obbyrl.ppo.trainer import Trainer
from small_runs import ROLLOUT, SMALL, stroll

TWO_SHARDS = {"worlds": 512, "horizon": 16, "minibatches": 1, "width": 16, "warm_up": 0}


def new_trainer(scene, objective="bonus", parameters=(), device="cpu", threads=None, **settings):
    choice = ObjectiveChoice(name=objective, parameters=dict(parameters))
    task = Task(scene.name, (scene,), choice)
    return Trainer([task], Training(**settings), device=device, threads=threads)


def after(iterations, trainer):
    for _ in range(iterations):
        trainer.iterate()
    return trainer


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
def test_results_depend_on_the_seed_and_not_on_the_threads(precision):
    one, two, other = (
        after(3, new_trainer(stroll(), threads=n, seed=seed, precision=precision, **TWO_SHARDS))
        for n, seed in ((1, 5), (2, 5), (2, 6))
    )
    assert one.layout.shards == 2
    assert torch.equal(one.policy.weights, two.policy.weights)
    assert torch.equal(one.rollouts[1].observations, two.rollouts[1].observations)
    assert not torch.equal(one.rollouts[0].actions, one.rollouts[1].actions)
    assert not torch.equal(one.rollouts[1].actions, other.rollouts[1].actions)


def test_a_time_out_is_worth_the_state_that_it_cut_off():
    scene = parse_level("level { time_limit: 0.2s }\nspawn { size: (40, 1, 40) }\ngoal")
    trainer = new_trainer(scene, precision="fp32", **SMALL)
    trainer.policy.named_weights()["policy.2.weight"][:, 15] = 1.0
    trainer.policy.refresh()
    trainer.collect()
    (rollout,) = trainer.rollouts

    replay = Simulator(scene, 64, device="cpu", auto_reset="disabled")
    for actions in rollout.actions[:3]:
        last = replay.step(actions.numpy())
    assert set(last.outcome.numpy()) == {Outcome.TIMED_OUT}
    final_values = trainer.policy(torch.tensor(last.observation.numpy()))[:, 15]
    assert (final_values - rollout.outputs[3, :, 15]).abs().mean() > 0.05
    discount = trainer.settings.discount
    rewards = torch.tensor(last.reward.numpy()) / value_unit(scene, discount)
    torch.testing.assert_close(rollout.returns[2], rewards + discount * final_values)


@pytest.mark.parametrize("width", [64, 20], ids=["kernels", "torch"])
def test_an_update_on_two_shards_matches_plain_torch(width):
    settings = {"precision": "fp32", "epochs": 3, "anneal": False, "max_gradient_norm": 0.05}
    trainer = new_trainer(
        stroll(), "bonus", {"weight": 0.1}, **settings, **TWO_SHARDS | {"width": width}
    )
    weights = [each.clone().requires_grad_() for each in trainer.policy.named_weights().values()]
    trainer.iterate()

    def joined(name):
        return torch.cat([getattr(rollout, name).flatten(0, 1) for rollout in trainer.rollouts])

    seen = torch.cat([rollout.observations[:-1].flatten(0, 1) for rollout in trainer.rollouts])
    optimiser = torch.optim.Adam(weights, trainer.settings.learning_rate, betas=(0.9, 0.99))
    for _ in range(3):
        hidden = (seen @ weights[0] + weights[1]).relu()
        outputs = (hidden @ weights[2] + weights[3]).relu() @ weights[4] + weights[5]
        heads = [Categorical(logits=head) for head in outputs[:, :15].split(ACTION_SIZES, 1)]
        now = sum(head.log_prob(joined("actions")[:, i]) for i, head in enumerate(heads))
        ratio, advantages = (now - joined("log_probabilities")).exp(), joined("advantages")
        loss = -torch.min(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages)
        loss += trainer.settings.value_weight / 2 * (outputs[:, 15] - joined("returns")) ** 2
        loss -= 0.1 * sum(head.entropy() for head in heads)
        optimiser.zero_grad()
        loss.mean().backward()
        torch.nn.utils.clip_grad_norm_(weights, 0.05)
        optimiser.step()
    expected = torch.cat([each.flatten() for each in weights])
    assert (trainer.policy.weights - expected).abs().quantile(0.99) < 1e-5


@pytest.mark.parametrize("objective", ["bonus", "moments"])
def test_default_settings_learn_the_lava_field(objective):
    trainer = new_trainer(load_level("lava_field"), objective)
    while (trainer.recent.means(0)["success_rate"] or 0) < 0.9:
        assert trainer.steps < 5_000_000
        trainer.iterate()


def test_a_shared_policy_follows_each_levels_objective():
    """The levels look different, and only one of them is told to be sure of its actions."""
    scenes = [stroll(), stroll("lava { at: (0, -3, 0), size: (200, 1, 200) }")]
    choices = [
        ObjectiveChoice(name="bonus", parameters={"weight": 5}),
        ObjectiveChoice(name="moments", parameters={"weight": 5, "order": 1, "gate": 1}),
    ]
    tasks = [Task("", (scene,), choice) for scene, choice in zip(scenes, choices, strict=True)]
    trainer = after(100, Trainer(tasks, Training(**SMALL), device="cpu"))
    loose, sure = (metrics["entropy"] for metrics in trainer.metrics())
    assert loose > 4
    assert sure == pytest.approx(1, abs=0.5)


def test_divergence_is_an_error():
    parameters = {"order": 32, "form": "literal", "gate": 1}
    with pytest.raises(ObbyError, match="diverged"):
        new_trainer(stroll(), "moments", parameters, **SMALL).iterate()


def test_training_leaves_torchs_threads_as_they_were():
    before = torch.get_num_threads()
    after(1, new_trainer(stroll(), **TWO_SHARDS))
    assert torch.get_num_threads() == before


@given(
    st.integers(1, 5000),
    st.integers(1, 64),
    st.integers(1, 20),
    st.lists(st.integers(1, 30), min_size=1, max_size=5),
)
def test_a_layout_uses_every_step_and_every_variant(worlds, horizon, minibatches, variants):
    settings = Training(worlds=worlds, horizon=horizon, minibatches=minibatches)
    layout = Layout.of(settings, len(variants), on_cuda=False)
    pieces = [range(horizon)[steps] for steps in layout.minibatch_steps()]
    assert all(pieces)
    assert [step for piece in pieces for step in piece] == list(range(horizon))
    assert worlds <= layout.worlds < worlds + layout.shards * len(variants)
    dealt = np.array([layout.scenes_of_worlds(variants, turn) for turn in range(30)])
    by_level = dealt.reshape(30, layout.shards, len(variants), -1)
    for level, end in enumerate(np.cumsum(variants)):
        assert set(np.unique(by_level[:, :, level])) == set(range(end - variants[level], end))


@pytest.mark.cuda
def test_cuda_graphs_give_what_eager_calls_do(monkeypatch):
    graphed = after(4, new_trainer(stroll(), "moments", {"gate": 1}, device="cuda"))
    monkeypatch.setattr(Graphed, "__call__", lambda self: self._job())
    eager = after(4, new_trainer(stroll(), "moments", {"gate": 1}, device="cuda"))
    torch.testing.assert_close(graphed.policy.weights, eager.policy.weights)


@pytest.mark.cuda
def test_cuda_learns_the_lava_field():
    trainer = after(120, new_trainer(load_level("lava_field"), device="cuda"))
    assert trainer.rollouts[0].observations.is_cuda
    assert trainer.metrics()[0]["success_rate"] > 0.9


@pytest.mark.cuda
def test_a_torch_with_no_cuda_trains_on_the_cpu_unless_the_gpu_is_asked_for(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    run = obbyrl.train(stroll(), tmp_path / "auto", steps=ROLLOUT, **SMALL)
    assert run.manifest.device.startswith("cpu")
    assert obbyrl.evaluate(run, episodes=4)[0].steps == ROLLOUT
    with pytest.raises(UsageError, match="this torch cannot use the GPU"):
        obbyrl.train(stroll(), tmp_path / "cuda", device="cuda")
    assert not (tmp_path / "cuda").exists()
