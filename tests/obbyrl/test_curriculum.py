import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import warp as wp

import obbyrl
from obbydsl import parse_level
from obbydsl.errors import ObbyError
from obbydsl.scene import ObjectiveChoice, Training
from obbydsl.sim import Outcome, Simulator
from obbyrl.curriculum import Curriculum, Guide, Starts, Way, find_guides
from obbyrl.incentives.trail import Trail
from obbyrl.ppo.tasks import Task
from obbyrl.ppo.trainer import Trainer
from obbyrl.runs.checkpoints import read_checkpoint
from obbyrl.runs.metrics import read_metrics
from small_runs import ROLLOUT, SMALL

WALK = (1, 0, 0, 0)
LEAP = (1, 0, 0, 1)
STRIDE = 16 * 4 / 60
WORLDS = 800

CATWALK = """
level "Catwalk" { time_limit: 12s, reward { shaping: "sparse" } }
spawn { size: (4, 1, 4) }
block { size: (4, 1, 30 + uniform(0, 4)) }
block { size: (4, 1, 4) }
block { turn: 90deg, size: (4, 1, 30) }
goal { size: (4, 1, 4) }
"""


def runway(length):
    """A level, and a guide that walks straight down it."""
    scene = parse_level(f"spawn {{ size: (8, 1, {2 * length}) }}\ngoal")
    steps = int(np.ceil((length - 1) / STRIDE))
    return scene, Guide(search_steps=7, ways=[Way(actions=[WALK] * steps)])


def new_curriculum(*lengths):
    scenes, guides = zip(*map(runway, lengths), strict=True)
    simulator = Simulator(scenes, WORLDS, device="cpu")
    return Curriculum(Starts.along(guides, simulator.compiled), simulator, 0), simulator


def restart(curriculum, simulator, iteration=0):
    """Start every world anew, and give how many steps down its runway each one stands."""
    curriculum.deal(np.arange(WORLDS) // (WORLDS // len(simulator.scenes)), iteration)
    curriculum.restart(np.arange(WORLDS))
    return np.rint(-simulator.outputs.position.numpy()[:, 2] / STRIDE)


def end_episodes(curriculum, won):
    tallies = np.zeros((2, WORLDS, 4))
    tallies[0, :, 0], tallies[0, :, 1] = 1, won
    return curriculum.record(tallies)[0]


def test_routes_found_one_by_one_are_replayed_in_a_batch():
    scenes = [parse_level(CATWALK, variant=variant) for variant in range(3)]
    guides = find_guides(scenes, Training())
    simulator = Simulator(scenes, 3, device="cpu", auto_reset="disabled")
    starts = Starts.along(guides, simulator.compiled)
    worlds, lengths = starts.worlds, starts.lengths
    assert lengths.tolist() == [len(guide.ways[0].actions) for guide in guides]
    assert worlds.characters["steps"].tolist() == [n for length in lengths for n in range(length)]
    simulator.restore(worlds[np.cumsum(lengths) - 1])
    ends = simulator.step([guide.ways[0].actions[-1] for guide in guides])
    assert set(ends.outcome.numpy()) == {Outcome.WON}


def test_each_scenes_start_moves_back_only_as_far_as_it_is_mastered():
    curriculum, simulator = new_curriculum(200, 200)
    first = np.arange(WORLDS) < WORLDS // 2
    assert np.median(restart(curriculum, simulator)) > 150
    for iteration in range(20):
        places = restart(curriculum, simulator, iteration)
        from_spawn = end_episodes(curriculum, won=places > np.where(first, 96, 160))
        assert np.array_equal(from_spawn, places == 0)
    assert curriculum.frontiers().tolist() == [97, 161]
    assert 70 < np.median(places[first]) < 97
    assert 135 < np.median(places[~first]) < 161


def test_a_mastered_level_is_played_from_the_spawn_alone():
    curriculum, simulator = new_curriculum(100)
    restart(curriculum, simulator)
    end_episodes(curriculum, won=True)
    assert curriculum.shares_left().tolist() == [0]
    assert not restart(curriculum, simulator).any()


def test_lost_episodes_are_cut_short_but_never_those_from_the_spawn():
    curriculum, simulator = new_curriculum(100)
    places = restart(curriculum, simulator)
    assert not len(curriculum.abandon(np.full(WORLDS, 60)))
    assert np.array_equal(curriculum.abandon(np.full(WORLDS, 1000)), np.flatnonzero(places))


def walk_paid(scene, guide, actions):
    """What the trail pays for each action from the spawn, and how the episode ends."""
    simulator = Simulator(scene, 1, device="cpu")
    starts = Starts.along([guide], simulator.compiled)
    Curriculum(starts, simulator, 0).deal(np.zeros(1, dtype=int), 0)
    outcomes, rewards = wp.to_torch(simulator.outputs.outcome), torch.zeros(1)
    rollout = SimpleNamespace(worlds=slice(0, 1), outcomes=[outcomes], rewards=[rewards])
    (follow,), paid = Trail(starts, simulator, 0.5).bind(rollout, 0), []
    for action in actions:
        simulator.step([action])
        rewards.zero_()
        follow()
        paid.append(rewards.item())
        if outcomes[0] != Outcome.RUNNING:
            break
    return paid, Outcome(outcomes.item())


def test_the_route_pays_once_for_each_stud_and_the_same_for_any_way():
    scene, guide = runway(40)  # Of 37 steps, so 18 marks follow the spawn's, at 1 each.
    paid, _ = walk_paid(scene, guide, [WALK] * 10 + [(1, 4, 0, 0)] * 10 + [WALK] * 10)
    assert (sum(paid[:10]), sum(paid[10:])) == (5, 0)
    for actions in ([WALK] * 50, [LEAP] * 50):
        paid, outcome = walk_paid(scene, guide, actions)
        assert (sum(paid), outcome) == (18, Outcome.WON)


def test_a_fatal_leap_along_the_route_earns_nothing():
    scene = parse_level("spawn { size: (8, 1, 8) }\ngoal { ahead: 9 }")
    paid, outcome = walk_paid(scene, find_guides([scene], Training())[0], [LEAP] * 50)
    assert (sum(paid), outcome) == (0, Outcome.FELL)


def test_nor_does_it_where_the_character_respawns():
    scene = parse_level(
        "spawn { size: (8, 1, 2) }\ncheckpoint { size: (8, 1, 8), respawn: true }\n"
        "block { ahead: 9 }\ngoal"
    )
    paid, outcome = walk_paid(scene, find_guides([scene], Training())[0], [WALK] * 5 + [LEAP] * 60)
    assert (sum(paid[5:]), outcome) == (0, Outcome.RUNNING)


def test_the_way_on_from_a_button_pays_only_once_it_is_pressed():
    scene = parse_level(
        "spawn hall { size: (20, 1, 80) }\ngoal\nbutton { on: hall, ahead: 10, size: (1, 0.2, 1) }"
    )
    guide = runway(40)[1]
    over, _ = walk_paid(scene, guide, [WALK] * 30)
    past, _ = walk_paid(scene, guide, [(1, 2, 0, 0)] * 3 + [WALK] * 30)
    assert (sum(over), sum(past)) == (15, 4)  # The button lies 9 steps along.


def test_wins_from_along_the_route_are_no_successes():
    scene, guide = runway(100)
    scene = scene.model_copy(update={"time_limit": 7.0})
    task = Task("runway", (scene,), ObjectiveChoice(name="bonus"), (guide,))
    trainer = Trainer([task], Training(curriculum=True, learning_rate=1e-9, **SMALL), device="cpu")
    wins = 0
    for _ in range(30):
        trainer.iterate()
        wins += int((trainer.rollouts[0].outcomes == Outcome.WON.value).sum())
    (metrics,) = trainer.metrics()
    assert wins > 10
    assert (metrics["success_rate"], metrics["search_steps"]) == (0, 7)


def test_the_curriculum_learns_what_plain_training_does_not(tmp_path):
    scene, history = parse_level(CATWALK), []
    options = {"worlds": 512, "steps": 3_000_000, "stop_at": 0.8, "device": "cpu"}
    run = obbyrl.train(scene, tmp_path / "a", curriculum=True, watcher=history.append, **options)
    (guided,) = obbyrl.evaluate(run, episodes=200, device="cpu")
    assert guided.success_rate > 0.75
    assert guided.search_steps == history[-1].search_steps > 0
    assert {tuple(episode.positions[0]) for episode in guided.episodes} == {(0, 0.5, 0)}
    assert (history[0].curriculum_start, history[-1].curriculum_start) == (1, 0)

    run = obbyrl.train(scene, tmp_path / "b", **options | {"steps": guided.steps})
    assert obbyrl.evaluate(run, episodes=200, device="cpu")[0].success_rate < 0.05


def test_resuming_a_shared_curriculum_over_variants_is_exact(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.obby").write_text(CATWALK + "train { curriculum: true }")
    options = {"variants": range(3), "shared": True, "steps": 60 * ROLLOUT, **SMALL}

    def crash(progress):
        if progress.steps == 39 * ROLLOUT:
            raise InterruptedError

    obbyrl.train(tmp_path, tmp_path / ".whole", device="cpu", **options)
    with pytest.raises(InterruptedError):
        obbyrl.train(tmp_path, tmp_path / ".broken", device="cpu", watcher=crash, **options)
    obbyrl.resume(tmp_path / ".broken", device="cpu", threads=1)
    folders = [tmp_path / name / "policies" / "shared" for name in (".whole", ".broken")]
    ends = [read_checkpoint(each / "checkpoints" / "latest.safetensors") for each in folders]
    np.testing.assert_equal(ends[0].arrays, ends[1].arrays)
    assert 0 < read_metrics(folders[1])[-1]["curriculum_start"] < 1


def test_a_level_with_no_route_is_named_and_nothing_is_written(tmp_path):
    scene = parse_level('level "Chasm"\nspawn\ngoal { ahead: 30 }')
    with pytest.raises(ObbyError, match=r"no route through `Chasm`.*not to `goal.*search_budget"):
        obbyrl.train(scene, tmp_path / "run", curriculum=True, search_budget=10_000)
    assert not list(tmp_path.iterdir())


def test_a_variant_with_no_route_is_named_and_starts_at_the_spawn(caplog):
    scenes = [parse_level(f"spawn\ngoal {{ ahead: {gap} }}", variant=gap) for gap in (30, 3)]
    guides = find_guides(scenes, Training(search_budget=10_000))
    assert "(variant 30)" in caplog.text
    lengths = Starts.along(guides, Simulator(scenes, device="cpu").compiled).lengths
    assert lengths.tolist() == [1, len(guides[1].ways[0].actions)]


@pytest.mark.parametrize(
    "change", [{"ways": [{"actions": [[1, 8, 0, 0]]}]}, {"search_steps": -1}, None]
)
def test_damaged_guides_are_named(tmp_path, change):
    obbyrl.create_run(parse_level(CATWALK), tmp_path, settings={"curriculum": True})
    path = tmp_path / "levels" / "catwalk" / "guides.jsonl"
    text = path.read_text()
    path.write_text(json.dumps(json.loads(text) | change) if change else text * 2)
    with pytest.raises(ObbyError, match=r"guides\.jsonl is damaged"):
        obbyrl.resume(tmp_path, device="cpu")


@pytest.mark.cuda
def test_the_start_moves_back_on_cuda(tmp_path):
    history = []
    options = {"curriculum": True, "steps": 6_000_000, "device": "cuda"}
    obbyrl.train(parse_level(CATWALK), tmp_path, watcher=history.append, **options)
    assert history[-1].curriculum_start == 0


@pytest.mark.parametrize(
    ("given", "steps"), [({}, 100_000_000), ({"steps": 20_000_000}, 20_000_000)]
)
def test_the_curriculum_trains_for_longer_unless_steps_are_given(tmp_path, given, steps):
    run = obbyrl.create_run(parse_level(CATWALK), tmp_path, settings={"curriculum": True, **given})
    assert run.manifest.policies[0].settings.steps == steps
