import math

import numpy as np
import pytest

import obbyrl
from obbydsl import parse_level
from obbydsl.sim import Outcome, Simulator
from obbyrl.evaluation.dtw import dtw_distance, mean_pairwise
from small_runs import ROLLOUT, SMALL, stroll


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return obbyrl.train(stroll(), tmp_path_factory.mktemp("run"), steps=60 * ROLLOUT, **SMALL)


def line(x):
    return np.column_stack([np.full(150, x), np.zeros(150), np.arange(150)])


@pytest.mark.parametrize("method", ["exact", "fastdtw"])
def test_dtw_sums_euclidean_costs(method):
    distance = dtw_distance(method)
    assert mean_pairwise([line(0), line(5)], distance) == 750
    assert mean_pairwise([line(0), line(1), line(3)], distance) == 150 * (1 + 3 + 2) / 3
    assert mean_pairwise([line(0)], distance) is None


@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (3, 17), (20, 11)])
def test_exact_dtw_matches_the_recurrence(rows, columns):
    a, b = np.split(np.random.default_rng(rows).normal(size=(rows + columns, 3)), [rows])
    cost = np.full((rows + 1, columns + 1), np.inf)
    cost[0, 0] = 0
    for i, j in np.ndindex(rows, columns):
        cost[i + 1, j + 1] = math.dist(a[i], b[j]) + min(cost[i, j], cost[i + 1, j], cost[i, j + 1])
    assert dtw_distance("exact")(a, b) == pytest.approx(cost[-1, -1])


def test_a_level_too_dense_for_route_labels_is_evaluated_without_them(run, monkeypatch):
    monkeypatch.setattr("obbydsl.routes.links.MOST_LINKS", 0)
    (evaluation,) = obbyrl.evaluate(run, episodes=20, device="cpu")
    assert evaluation.success_rate > 0
    assert evaluation.as_json()["effective_routes"] is None


def test_episodes_replay_from_their_actions_and_long_ones_count(run):
    (evaluation,) = obbyrl.evaluate(run, episodes=60, checkpoint=1, device="cpu")
    outcomes = [episode.outcome for episode in evaluation.episodes]
    assert len(outcomes) == 60
    assert {Outcome.WON, Outcome.TIMED_OUT} <= set(outcomes)
    assert evaluation.success_rate == outcomes.count(Outcome.WON) / 60
    simulator = Simulator(stroll(), device="cpu", auto_reset="disabled")
    for episode in evaluation.episodes:
        path = [simulator.reset().position.numpy()[0].copy()]
        path += [simulator.step([action]).position.numpy()[0].copy() for action in episode.actions]
        np.testing.assert_array_equal(episode.positions, path)
        assert simulator.outputs.outcome.numpy()[0] == episode.outcome


def test_later_checkpoints_do_better_and_a_seed_repeats(run):
    early, late, again, other = (
        obbyrl.evaluate(run, episodes=200, checkpoint=number, seed=seed)[0].as_json()
        for number, seed in ((1, 0), (10, 0), (None, 0), (None, 1))
    )
    assert early["success_rate"] < 0.8 < late["success_rate"]
    assert early["entropy"]["total"] > late["entropy"]["total"]
    assert late == again != other


def test_another_level_is_seen_through_the_policys_sensors_and_no_win_gives_no_dtw(run):
    far = parse_level("level { time_limit: 1s, sensors { rays: 4 } }\nspawn\ngoal { ahead: 90 }")
    (evaluation,) = obbyrl.evaluate(run, far, episodes=30)
    assert (evaluation.success_rate, evaluation.dtw, evaluation.effective_routes) == (0, None, None)
