"""Batches: resets, threads, mixed levels, saved worlds, and the broad phase."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from driving import FORWARD, level, simulator
from obbydsl import find_levels, load_level
from obbydsl.errors import ObbyError, UsageError
from obbydsl.sim import Outcome, Simulator, Snapshot
from random_levels import random_level, wandering

LIVELY = [random_level(seed) for seed in range(8)]
CORRIDOR = "spawn { size: (8, 1, 8) }\ngoal { ahead: 0 }"


def trace(sim, steps, seed=0):
    """Every bit of every observation, reward, outcome and position."""
    rows = []
    for actions in wandering(seed, sim.worlds, steps):
        out = sim.step(actions).numpy()
        row = np.column_stack([out.observation, out.reward, out.position])
        rows.append(np.column_stack([row.view(np.int32), out.outcome]))
    return np.array(rows)


@pytest.mark.parametrize("scenes", [[load_level("lava_field")], LIVELY], ids=["plain", "lively"])
def test_trajectories_are_bit_identical_on_any_number_of_threads(scenes):
    one, *others = (trace(simulator(scenes, 777, threads=threads), 30) for threads in (1, 2, 3))
    for other in others:
        assert_array_equal(one, other)


@pytest.mark.parametrize(("count", "spread"), [(40, 20), (60, 6), (300, 90)])
def test_the_broad_phase_changes_no_result(count, spread):
    scenes = [random_level(seed, count=count, spread=spread) for seed in range(4)]
    culled, brute = (trace(simulator(scenes, 16, broad_phase=on), 200) for on in (True, False))
    assert_array_equal(culled, brute)


COASTING = {
    "lively": [random_level(seed, count=15) for seed in range(16)],
    "bundled": [load_level(level) for level in find_levels(["classic"])],
}


@pytest.mark.parametrize("scenes", COASTING.values(), ids=COASTING)
def test_coasting_ends_where_whole_ticks_would(scenes):
    quick, thorough = (simulator(scenes, 256) for _ in range(2))
    thorough.model.levels.numpy()["coasting_ticks"] = 0
    rounded_otherwise = False
    for actions in wandering(0, quick.worlds, 200):
        thorough.restore(quick.save())
        for sim in (quick, thorough):
            sim.step(actions)
        ours, theirs = quick.save(), thorough.save()
        assert_allclose(ours.memory, theirs.memory, atol=1e-3)
        for name in ours.characters.dtype.names:
            assert_allclose(ours.characters[name], theirs.characters[name], atol=1e-3, err_msg=name)
        rounded_otherwise |= np.any(ours.characters["position"] != theirs.characters["position"])
    assert rounded_otherwise, "nothing coasted"


def test_a_level_plays_the_same_alone_as_in_a_mixed_batch():
    mixed = simulator(LIVELY, 16)
    mixed.assign_levels(5)
    mixed.reset()
    assert_array_equal(trace(mixed, 100), trace(simulator([LIVELY[5]], 16), 100))


def test_levels_whose_sensors_differ_cannot_share_a_batch():
    with pytest.raises(ObbyError, match="differ in `rays`"):
        Simulator([level(CORRIDOR), level(CORRIDOR, "sensors { rays: 8 }")])


def test_restored_worlds_go_on_exactly_as_they_did():
    sim = simulator(LIVELY, 64)
    trace(sim, 60)
    saved, observation = sim.save(), sim.outputs.observation.numpy().copy()
    assert saved.memory.any()
    first = trace(sim, 60, seed=1)
    other = simulator(LIVELY, 64)
    assert_array_equal(other.restore(saved).observation.numpy(), observation)
    assert_array_equal(trace(other, 60, seed=1), first)


def test_one_saved_world_can_be_copied_into_some_others():
    sim = simulator(LIVELY, 8)
    trace(sim, 40)
    before = sim.outputs.observation.numpy().copy()
    after = sim.restore(sim.save(3), [0, 6]).observation.numpy()
    assert_array_equal(after, before[[3, 1, 2, 3, 4, 5, 3, 7]])


def test_episodes_can_start_from_saved_worlds():
    sim = simulator([level(CORRIDOR)], 3)
    start = sim.save(0)
    sim.step(np.tile(FORWARD, (3, 1)))
    sim.set_starts(Snapshot.join([start, sim.save(0)]))
    sim.start_from([1, -1, 0])
    assert sim.reset().position.numpy()[:, 2] == pytest.approx([-16 / 60, 0, 0])


def test_worlds_of_other_levels_are_refused():
    with pytest.raises(UsageError, match="other levels"):
        simulator(LIVELY[:1]).restore(simulator(LIVELY[1:2]).save())


def run_to_the_goal(auto_reset):
    sim = simulator([level(CORRIDOR, ticks=4)], auto_reset=auto_reset)
    out = sim.outputs.numpy()
    first = out.observation.copy()
    for _ in range(3):
        sim.step([FORWARD])
    assert (out.outcome[0], out.episode_steps[0]) == (Outcome.WON, 3)
    return sim, out, first


def test_a_same_step_reset_keeps_the_final_observation():
    _, ended, _ = run_to_the_goal("disabled")
    _, out, first = run_to_the_goal("same_step")
    assert_array_equal(out.observation, first)
    assert_array_equal(out.final_observation, ended.observation)
    assert_array_equal(out.position, ended.position)


@pytest.mark.parametrize(("mode", "outcome"), [("next_step", 0), ("disabled", Outcome.WON)])
def test_the_step_after_an_end_ignores_its_action_and_pays_nothing(mode, outcome):
    sim, out, first = run_to_the_goal(mode)
    last = out.observation.copy()
    sim.step([FORWARD])
    assert (out.outcome[0], out.reward[0]) == (outcome, 0)
    assert_array_equal(out.observation, first if mode == "next_step" else last)


def test_time_runs_out_at_the_limit():
    sim = Simulator(level(CORRIDOR, ticks=4).model_copy(update={"time_limit": 2}), device="cpu")
    outcomes = [sim.step().outcome.numpy()[0] for _ in range(30)]
    assert outcomes == [Outcome.RUNNING] * 29 + [Outcome.TIMED_OUT]


def test_marked_parts_set_their_bits_when_touched():
    sim = simulator([level(CORRIDOR, ticks=4)], marks=[{"goal"}, {"spawn"}], auto_reset="disabled")
    touched = []
    for _ in range(3):
        sim.step([FORWARD])
        touched.append(sim.save().characters["touched"][0])
    assert touched == [0b10, 0b10, 0b11]


@pytest.mark.parametrize(
    "actions", [[[0, 8, 0, 0]], [[-1, 0, 0, 0]], [[0.5, 0, 0, 0]], [0, 0, 0, 0]]
)
def test_wrong_actions_are_refused(actions):
    with pytest.raises(UsageError, match="action"):
        simulator([level(CORRIDOR)]).step(actions)


def test_an_episode_cannot_start_from_an_ended_world():
    sim, _, _ = run_to_the_goal("disabled")
    with pytest.raises(UsageError, match="has ended"):
        sim.set_starts(sim.save())


@pytest.mark.parametrize("levels", [np.nan, 1, -1, [0, 0]])
def test_levels_that_are_not_there_are_refused(levels):
    with pytest.raises(UsageError, match="integers from 0 to 0"):
        simulator([level(CORRIDOR)]).assign_levels(levels)
