import math
from collections import Counter
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np
import pytest
import torch
import warp as wp

import obbyrl
from obbydsl import load_level, parse_level
from obbydsl.errors import UsageError
from obbydsl.routes import RouteLabel
from obbydsl.scene import ObjectiveChoice, Training
from obbydsl.sim import Outcome
from obbyrl.curriculum import find_guides
from obbyrl.incentives.choices import ChoiceTree, whole_route
from obbyrl.incentives.rarity import surprisals
from obbyrl.kernels.choices import AFTER, START
from obbyrl.kernels.launch import view_as
from obbyrl.ppo.rollout import Rollout
from obbyrl.ppo.state import load_state, save_state
from obbyrl.ppo.tasks import Task
from obbyrl.ppo.trainer import Trainer
from obbyrl.route_codes import RouteCodes
from obbyrl.runs.checkpoints import read_checkpoint
from obbyrl.sweep import Grid, plan_sweep
from small_runs import ROLLOUT, SMALL, stroll

FORK = """
level "Fork" { time_limit: 8s }
spawn hub { size: (26, 1, 8) }
block near { from: hub, size: (8, 1, 12 + uniform(0, 2)) }
block far { from: hub, right: 14, size: near.size }
goal { from: [near, far], size: (26, 1, 6) }
"""
ASKING = ObjectiveChoice(name="routes")
RARITY = ObjectiveChoice(name="routes", parameters={"search": False, "weight": 2, "roaming": 0})


def test_prefixes_are_numbered_so_that_each_subtree_is_a_range():
    random = np.random.default_rng(0)
    routes = [
        (int(random.integers(2)), tuple(random.choice(list("abc"), random.integers(4)).tolist()))
        for _ in range(30)
    ]
    tree = ChoiceTree(routes)
    for (scene, made), number in tree.numbers.items():
        below = [
            other
            for (its_scene, longer), other in tree.numbers.items()
            if its_scene == scene and longer[: len(made)] == made
        ]
        assert below == list(range(number, tree.ends[number]))


def test_surprisals_by_hand():
    """With one more of each choice, `a` has 6 of 8 and `b` 2; within `a`, `x` has 5 of 7."""
    tree = ChoiceTree([(0, ("a", "x")), (0, ("a", "y")), (0, ("b",))])
    arrivals = {(): -6, ("a",): 0, ("a", "x"): 4, ("a", "y"): 1, ("b",): 1}
    counts = np.array([0, *arrivals.values()], dtype=float)
    shares = [1, 1, 6 / 8, 6 / 8 * 5 / 7, 6 / 8 * 2 / 7, 2 / 8]
    assert surprisals(tree, counts) == pytest.approx(-np.log(shares))


def played(tasks, actions, **settings):
    """A trainer whose worlds have each taken their own column of actions."""
    steps, worlds, _ = actions.shape
    settings = Training(worlds=worlds, horizon=steps, route_reward=0, **settings)

    class Scripted(Rollout):
        def _bind_sampling(self, step):
            return partial(wp.copy, view_as(self.actions[step]), view_as(actions[step]))

    with mock.patch("obbyrl.ppo.trainer.Rollout", Scripted):
        return Trainer(tasks, settings, device="cpu")


def actions_of(ways, steps):
    actions = torch.zeros((steps, len(ways), 4), dtype=torch.int32)
    for world, way in enumerate(ways):
        actions[: len(way.actions), world] = torch.tensor(way.actions)
    return actions


def test_only_the_route_that_was_asked_for_pays_and_counts():
    scene = load_level("crossings")
    (guide,) = find_guides([scene], Training(), routes=6)
    pairs = [(asked, taken) for asked in range(6) for taken in range(6)]
    ways = [guide.ways[taken] for _, taken in pairs]
    trainer = played([Task("a", (scene,), ASKING, (guide,))], actions_of(ways, 200))
    starts = trainer.curriculum.starts.firsts[[asked for asked, _ in pairs]]
    trainer.simulator.start_from(starts)
    trainer.simulator.reset()
    follower, _ = trainer.incentives
    follower.restart(np.arange(len(pairs)), starts)
    (rollout,) = trainer.rollouts
    rollout.play()

    for world, (asked, taken) in enumerate(pairs):
        last = len(ways[world].actions) - 1
        made = follower.records(rollout.worlds)[last, world, AFTER]
        assert made == follower.tree.numbers[whole_route(0, ways[world].choices)]
        assert (rollout.rewards[last, world] >= 10) == (asked == taken)
        if asked != taken:
            assert rollout.rewards[: last + 1, world].min() < -0.19 * rollout.value_units[world]
        assert (rollout.outcomes[last, world] == Outcome.WON.value) == (asked == taken)
    columns = RouteCodes([guide]).columns([way.choices for way in guide.ways])
    for way in range(6):
        codes = rollout.codes[: len(guide.ways[way].actions), pairs.index((way, way))]
        shown = torch.where(codes.any(1), codes.argmax(1), -1)
        assert shown.unique_consecutive().tolist() == columns[way].tolist()


def test_an_episode_that_starts_along_a_way_has_made_its_choices():
    scene = load_level("delta")
    (guide,) = find_guides([scene], Training(), routes=4)
    endings = [way.model_copy(update={"actions": way.actions[-3:]}) for way in guide.ways]
    trainer = played([Task("a", (scene,), ASKING, (guide,))], actions_of(endings, 3))
    starts = np.cumsum(trainer.curriculum.starts.lengths) - 3
    trainer.simulator.start_from(starts)
    trainer.simulator.reset()
    follower, _ = trainer.incentives
    follower.restart(np.arange(4), starts)
    trainer.rollouts[0].play()
    assert trainer.rollouts[0].outcomes[-1].tolist() == [Outcome.WON] * 4
    assert follower.episodes[:, START].tolist() == starts.tolist()


def test_a_win_is_paid_by_the_rarity_of_its_route():
    scene = parse_level(FORK)
    (guide,) = find_guides([scene], Training(), routes=2)
    actions = actions_of([guide.ways[0]] * 7 + [guide.ways[1]], 60)
    plain = played([Task("a", (scene,), ObjectiveChoice(name="bonus"))], actions)
    trainer = played([Task("a", (scene,), RARITY)], actions)
    plain.collect()
    extras = []
    for _ in range(2):
        trainer.simulator.reset()
        trainer.collect()
        extras.append((trainer.rollouts[0].rewards - plain.rollouts[0].rewards).sum(0).tolist())
    # At first a choice also loses what the other choice would have paid.
    assert extras[0] == pytest.approx([0] * 8, abs=1e-4)
    assert extras[1] == pytest.approx([2 * math.log(2 / 8)] * 7 + [2 * math.log(8 / 2)], abs=1e-4)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    options = {"objective": "routes", "worlds": 256, "steps": 600_000, "device": "cpu"}
    return obbyrl.train(parse_level(FORK), tmp_path_factory.mktemp("run"), **options)


def test_one_policy_takes_both_routes_or_the_one_that_it_is_asked_for(run):
    (both,) = obbyrl.evaluate(run, episodes=200, device="cpu")
    assert both.success_rate > 0.9
    assert both.effective_routes > 1.9
    assert both.search_steps > 0
    for route, name in ((1, "far"), ("2", "near"), (" FAR", "far")):
        (one,) = obbyrl.evaluate(run, episodes=100, route=route, device="cpu")
        assert Counter(map(str, one.routes[0]))[name] > 85
        assert one.asked_route_rate == one.as_json()["routes"][name] / 100


def test_a_win_by_another_route_is_not_as_asked(run):
    (result,) = obbyrl.evaluate(run, episodes=50, route="near", device="cpu")
    misled = [replace(each, asked=RouteLabel(("far",))) for each in result.episodes]
    assert replace(result, episodes=misled).asked_route_rate < 0.1 < 0.9 < result.asked_route_rate


def test_a_new_variant_is_asked_for_the_routes_of_its_layout(run):
    (other,) = obbyrl.evaluate(run, parse_level(FORK, variant=5), episodes=200, device="cpu")
    assert other.effective_routes > 1.9


def test_a_route_that_cannot_be_asked_for_is_refused(run, tmp_path):
    with pytest.raises(UsageError, match=r"no route `3`.*\n  1\. far\n  2\. near"):
        obbyrl.evaluate(run, route=3, device="cpu")
    plain = obbyrl.train(stroll(), tmp_path, steps=1, **SMALL)
    with pytest.raises(UsageError, match="--objective routes"):
        obbyrl.evaluate(plain, route=1)


def test_without_search_a_longer_route_is_kept_that_a_bonus_loses(tmp_path):
    """About six seeds in ten keep it, and which ones do depends on the processor's rounding."""

    def effective_routes(objective, seed):
        options = {"worlds": 256, "steps": 1_000_000, "seed": seed, "device": "cpu"}
        out = tmp_path / f"{objective[0]}{seed}"
        run = obbyrl.train(parse_level(FORK), out, objective=objective, **options)
        (result,) = obbyrl.evaluate(run, episodes=200, device="cpu")
        assert (result.success_rate > 0.85, result.search_steps) == (True, 0)
        return result.effective_routes

    kept = next(seed for seed in range(8) if effective_routes("routes:search=false", seed) > 1.4)
    assert effective_routes("bonus", kept) < 1.1


def test_every_objective_can_share_one_policy_and_resume_exactly(tmp_path):
    objectives = ("routes", "routes { search: false }", "disagreement", "moments")
    for name, objective in zip("abcd", objectives, strict=True):
        (tmp_path / f"{name}.obby").write_text(f"{FORK}train {{ objective {objective} }}")
    options = {"variants": range(2), "shared": True, "steps": 30 * ROLLOUT, **SMALL}

    def crash(progress):
        if progress.steps == 20 * ROLLOUT:
            raise InterruptedError

    run = obbyrl.train(tmp_path, tmp_path / ".whole", device="cpu", **options)
    with pytest.raises(InterruptedError):
        obbyrl.train(tmp_path, tmp_path / ".broken", device="cpu", watcher=crash, **options)
    obbyrl.resume(tmp_path / ".broken", device="cpu", threads=1)
    whole, broken = map(read_checkpoint, tmp_path.glob(".*/**/latest.*"))
    np.testing.assert_equal(whole.arrays, broken.arrays)
    assert [path.parent.name for path in run.folder.glob("levels/*/guides.jsonl")] == ["a"]
    assert len(obbyrl.evaluate(run, episodes=8, device="cpu")) == 4


def test_a_sweep_searches_for_the_runs_that_need_it(tmp_path):
    axes = {"objective": ["routes", "bonus"], "curriculum": [False, True]}
    runs = [trial.open() for trial in plan_sweep(Grid([parse_level(FORK)], axes), tmp_path)]
    policies = [run.manifest.policies[0] for run in runs]
    guides = [run.guides(each, each.levels[0]) for run, each in zip(runs, policies, strict=True)]
    assert sorted(sum(len(guide.ways) for guide in own) for own in guides) == [0, 1, 2, 2]


def test_what_was_learned_outlives_a_change_of_layout():
    scene = parse_level(FORK)
    task = Task(
        "a", (scene,), ObjectiveChoice(name="disagreement"), find_guides([scene], Training())
    )
    first, second = (
        Trainer([task], Training(**SMALL | {"worlds": worlds}), device="cpu") for worlds in (64, 32)
    )
    for _ in range(10):
        first.iterate()
    saved = save_state(first)
    load_state(second, saved, first.steps)
    learned = {name: each for name, each in saved.items() if not name.startswith("worlds.")}
    assert saved["curriculum.results"].any()
    np.testing.assert_equal({name: save_state(second)[name] for name in learned}, learned)


def test_a_level_with_too_many_routes_is_refused_before_any_writing(tmp_path):
    scene = parse_level(
        """
        spawn { size: (30, 1, 8) }
        for i in range(14) {
          let start = here
          for side in [-1, 1] { block lane { from: start, right: 11 * side, size: (8, 1, 14) } }
          block { from: lane, size: (30, 1, 14) }
        }
        goal
        """
    )
    with pytest.raises(UsageError, match="more than 256 routes"):
        obbyrl.create_run(scene, tmp_path / "run", settings={"objective": "routes"})
    assert not list(tmp_path.iterdir())


@pytest.mark.cuda
@pytest.mark.parametrize("objective", ["routes", "routes:search=false"])
def test_both_routes_are_learned_on_cuda(tmp_path, objective):
    run = obbyrl.train(parse_level(FORK), tmp_path, objective=objective, steps=3e6, device="cuda")
    assert obbyrl.evaluate(run, device="cuda")[0].effective_routes > 1.7
