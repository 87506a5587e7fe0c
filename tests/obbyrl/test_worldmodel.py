"""The parts of Plan2Explore, against hand arithmetic and the simulator."""

import math

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

from obbydsl import parse_level
from obbydsl.errors import UsageError
from obbydsl.sim import Outcome, Simulator
from obbyrl.ensemble import one_hot_actions
from obbyrl.worldmodel.actor_critic import Dream, advantages_of
from obbyrl.worldmodel.explorer import Explorer
from obbyrl.worldmodel.layers import Convolutions
from obbyrl.worldmodel.model import divergence
from obbyrl.worldmodel.poses import STRIDE, TURN, moved, moves_between
from obbyrl.worldmodel.replay import draw
from obbyrl.worldmodel.settings import Settings
from obbyrl.worldmodel.tasks import Task, parts_of, with_goals
from small_worlds import TINY_EXPLORER, YARD

SETTINGS = Settings(**TINY_EXPLORER, precision="fp32")


def trained(source=YARD, method="plan2explore", task=None, iterations=1, settings=SETTINGS):
    explorer = Explorer(parse_level(source), settings, method, task, "cpu")
    for _ in range(iterations):
        explorer.iterate()
    return explorer


@pytest.fixture(scope="module")
def explorer():
    return trained(iterations=2)


def episodes_of(replay):
    """Each one's entry numbers, in order."""
    episodes, owners = [], {}
    links = zip(replay.entries.is_first.tolist(), replay.entries.previous.tolist(), strict=True)
    for number, (is_first, previous) in enumerate(links):
        if is_first:
            episodes.append([])
        owners[number] = episodes[-1] if is_first else owners[previous]
        owners[number].append(number)
    return episodes


def test_no_task_or_reward_reaches_exploration():
    """The goal moves to the other side, a checkpoint appears, and all rewards change."""
    other = YARD.replace("goal {", "checkpoint {").replace("block porch", "goal porch")
    rewards = 'reward { shaping: "inverse_distance", weight: 7, goal: -50, death: 3 }'
    other = other.replace("3s", f"3s, {rewards}")
    first, second = (trained(source, iterations=2) for source in (YARD, other))
    entries = first.replay.entries
    assert Task("goal", parse_level(YARD)).label(entries.pose[:, :3], entries.touched).reached.any()
    assert all(map(torch.equal, entries, second.replay.entries, strict=True))
    assert all(
        map(torch.equal, first.agent.state().values(), second.agent.state().values(), strict=True)
    )

    told = [trained(source, "dreamer", "goal").agent.actor.weights for source in (YARD, other)]
    assert not torch.equal(*told)


def test_seeds_differ_in_what_they_draw():
    seeded = (SETTINGS.model_copy(update={"seed": seed}) for seed in range(3))
    plays = [trained(method="random", settings=each).replay.entries.action[:99] for each in seeded]
    assert len({play.numpy().tobytes() for play in plays}) == 3


def test_the_replay_is_what_the_simulator_does_and_every_step_is_counted(explorer):
    entries, scene = explorer.replay.entries, with_goals(parse_level(YARD), ())
    simulator, steps = Simulator(scene, 1, device="cpu", auto_reset="disabled"), 0
    for first, *later in episodes_of(explorer.replay):
        outputs = simulator.reset().numpy()
        assert entries.pose[first, :3].tolist() == outputs.position[0].tolist()
        for number in later:
            for _ in range(SETTINGS.repeat):
                steps += outputs.outcome[0] == Outcome.RUNNING
                simulator.step(entries.action[number][None].numpy())
            assert entries.pose[number, :3].tolist() == outputs.position[0].tolist()
            assert entries.is_dead[number] == (outputs.outcome[0] == Outcome.FELL)
    assert entries.is_dead.any()
    assert steps == explorer.collector.steps
    assert 0 <= steps - SETTINGS.steps < SETTINGS.worlds * SETTINGS.repeat


@pytest.mark.parametrize("task", ["goal", "porch", "tile", "tile[66]", "pool"])
def test_a_relabelled_touch_is_what_would_have_won(task):
    """Past 64 parts, marks are shared. A passable part and a fatal one count too."""
    source = """
    level "Tiles" { time_limit: 3s }
    spawn { size: (12, 1, 12) }
    goal { ahead: 0, size: (12, 1, 4) }
    block porch { at: (0, 3, 4), size: (12, 4, 1), solid: false }
    for i in range(67) { block tile { at: (-8 - 20 * (66 - i), 0, 0), size: (4, 1, 12) } }
    lava pool { at: (9, -1, 0), size: (6, 1, 12) }
    """
    scene, replay = parse_level(source), trained(source, "random").replay
    entries = replay.entries
    reached = Task(task, scene).label(entries.pose[:, :3], entries.touched).reached
    posed = with_goals(scene, parts_of(task, scene))
    simulator = Simulator(posed, 1, device="cpu", auto_reset="disabled")
    for _, *later in episodes_of(replay):
        outputs = simulator.reset().numpy()
        for number in later:
            for _ in range(SETTINGS.repeat):
                simulator.step(entries.action[number][None].numpy())
            assert reached[number] == (outputs.outcome[0] == Outcome.WON)
            if reached[number]:
                break
    assert reached.any()
    far_twin = Task("tile[2]", scene).label(entries.pose[:, :3], entries.touched)
    assert not far_twin.reached.any()


def test_a_tasks_distance_is_to_its_nearest_point():
    feet = torch.tensor([[0, 0.5, 0], [9, 0.5, -14], [0, 0.5, -8]])
    labels = Task("goal", parse_level(YARD)).label(feet, torch.zeros(3, dtype=torch.int64))
    assert labels.distance.tolist() == [6, 5, 0]


def test_an_unknown_part_is_named_with_a_suggestion():
    with pytest.raises(UsageError, match=r"in `Yard`, there is no part `proch`.*`porch`"):
        parts_of("proch", parse_level(YARD))


def test_a_move_is_seen_from_the_character_and_can_be_undone():
    facing_left = torch.tensor([10, 0, 0, math.pi / 2])
    ahead_and_up = torch.tensor([10 - STRIDE, 2 * STRIDE, 0, math.pi / 2 + 2 * TURN])
    torch.testing.assert_close(
        moves_between(facing_left, ahead_and_up), torch.tensor([0, 2, -1, 1.0])
    )

    generator = torch.Generator().manual_seed(0)
    before, after = torch.randn((2, 200, 4), generator=generator) * 10
    for poses in (before, after):
        poses[:, 3] = torch.randint(-8, 8, (200,), generator=generator) * TURN
    back = moved(before, moves_between(before, after))
    torch.testing.assert_close(back[:, :3], after[:, :3], atol=1e-4, rtol=0)
    assert (back[:, 3] - after[:, 3]).cos().min() > 0.9999


def test_the_divergence_is_that_of_gaussians():
    moments = torch.rand((4, 5, 3), generator=torch.Generator().manual_seed(0)) + 0.1
    expected = kl_divergence(Normal(*moments[:2]), Normal(*moments[2:])).sum(1)
    torch.testing.assert_close(divergence(*moments), expected)


def test_advantages_by_hand():
    rewards, discounts, values = [[2.0], [3.0]], [[0.5], [0.25]], [[3.0], [4.0], [8.0]]
    last = 3 + 0.25 * 8 - 4
    found = advantages_of(*map(torch.tensor, (rewards, discounts, values)), gae_lambda=0.75)
    assert found[:, 0].tolist() == [2 + 0.5 * 4 - 3 + 0.5 * 0.75 * last, last]


def test_acting_step_by_step_sees_what_training_sees(explorer):
    model, replay = explorer.agent.model, explorer.replay
    numbers = replay.sequences(torch.arange(replay.size - 16, replay.size), 30)
    entries = replay.pick(numbers)
    assert entries.is_first[1:].any()
    with torch.no_grad():
        together = model.observe(entries).states.features
        features = together[0]
        for step in range(1, 30):
            seen = (entries.senses, entries.pose, entries.action, entries.is_first)
            features = model.perceive(features, *(column[step] for column in seen))
            torch.testing.assert_close(features, together[step], atol=1e-4, rtol=1e-4)


def test_the_ensemble_gets_the_action_that_leaves_a_state(explorer, monkeypatch):
    curiosity, replay, shown = explorer.agent.curiosity, explorer.replay, []
    monkeypatch.setattr(curiosity.ensemble, "update", lambda inputs, *_: shown.append(inputs))
    pairs = replay.pick(replay.sequences(torch.nonzero(~replay.entries.is_first)[:, 0], 2))
    curiosity.update(pairs, torch.Generator())
    arriving, leaving = one_hot_actions(pairs.action) > 0
    assert torch.equal(shown[0][:, -15:] > 0, leaving)
    assert not torch.equal(arriving, leaving)


def test_disagreement_falls_with_data_where_transitions_are_noisy():
    """Whatever the action, the character lands anywhere within about 10 studs."""
    explorer = trained(settings=SETTINGS.model_copy(update={"width": 32, "members": 5}))
    curiosity, replay, generator = explorer.agent.curiosity, explorer.replay, torch.Generator()
    generator.manual_seed(0)

    def noisy_pairs(shift=0.0):
        ends = draw((~replay.entries.is_first).double(), (128,), generator)
        pairs = replay.pick(replay.sequences(ends, 2))
        pairs.pose[..., 0] += shift
        pairs.pose[1, :, ::2] += 10 * torch.randn((128, 2), generator=generator)
        return pairs

    steps = [curiosity.update(noisy_pairs(), generator) for _ in range(400)]
    first, last = (
        {name: sum(step[name] for step in some) / len(some) for name in some[0]}
        for some in (steps[:5], steps[-5:])
    )
    assert last["disagreement"] < first["disagreement"] / 5
    assert last["ensemble_error"] > 20 * last["disagreement"]
    assert curiosity.update(noisy_pairs(60), generator)["disagreement"] > 3 * last["disagreement"]


def test_an_imagined_loop_earns_no_progress():
    agent = trained(method="dreamer", task="goal").agent
    places = torch.randn((3, 1, agent.model.feature_size), generator=agent.generator)
    features = torch.cat([places, places[:1]])
    with torch.no_grad():
        rewards, goes_on = agent.head.pay(Dream(None, features, None, torch.ones((3, 1))))
    progress = rewards - (1 - goes_on)
    assert progress.abs().max() > 1e-3
    assert float(progress.sum()) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (16, 16), (9, 128)])
def test_images_of_any_shape_are_encoded_and_decoded(shape):
    camera = f"sensors {{ camera {{ height: {shape[0]}, width: {shape[1]} }} }}"
    explorer = Explorer(
        parse_level(YARD.replace("3s", f"3s, {camera}")), SETTINGS, "random", None, "cpu"
    )
    model = explorer.agent.model
    explorer.collector.begin(np.ones(SETTINGS.worlds, bool))
    entries = explorer.replay.pick(torch.arange(4).view(2, 2))
    gradient = model.gradient(sum(model.losses(entries, model.observe(entries)).values()))
    assert model.decode(model.no_features(3)).shape == (3, 39 + math.prod(shape))
    assert gradient.isfinite().all()
    assert Convolutions(shape).size <= 32 * 4 * 4


def test_the_state_holds_what_only_the_image_shows():
    """In a still level the pose gives the image away. Here a wall is on the left or the right by
    chance, so it can be drawn only if it was seen."""
    source = YARD.replace("3s", "3s, sensors { rays: 0, camera { height: 8, width: 8 } }")
    settings = SETTINGS.model_copy(update={"width": 32, "model_learning_rate": 0.01})
    explorer = trained(source, "random", settings=settings)
    agent, replay = explorer.agent, explorer.replay
    is_left = torch.rand((replay.size, 1, 1), generator=agent.generator) < 0.5
    replay.entries.senses[:, -64:] = (is_left == (torch.arange(8) < 4)).expand(-1, 8, 8).flatten(1)
    for ends in draw(~replay.entries.is_first * 1.0, (200, 32), agent.generator):
        agent.learn(entries := replay.pick(replay.sequences(ends, 2)), None)

    def error(shown):
        features = agent.model.observe(entries._replace(senses=shown)).states.features[1]
        return (agent.model.decode(features) - entries.senses[1])[:, -64:].square().mean()

    swapped = entries.senses.clone()
    swapped[..., -64:] = 1 - swapped[..., -64:]
    assert error(entries.senses) < 0.05
    assert error(swapped) > 0.5
