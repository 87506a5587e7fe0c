"""`Obby-v0` through Gymnasium's own front door, checker and wrappers."""

import copy
import subprocess
import sys
import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from numpy.testing import assert_array_equal

from driving import FORWARD, STAND
from obbydsl import parse_level
from obbydsl.errors import UsageError
from random_levels import wandering

ID = "obbydsl:Obby-v0"
SHORT = "level { time_limit: 1s, SETTINGS }\nspawn { size: (8, 1, 8) }\ngoal { ahead: 0 }"
PLAIN = parse_level(SHORT.replace("SETTINGS", ""))
WITH_CAMERA = parse_level(SHORT.replace("SETTINGS", "sensors { camera { width: 6, height: 4 } }"))
HEIGHTS = [parse_level(f"spawn {{ at: (0, {y}, 0) }}\ngoal {{ ahead: 0 }}") for y in range(5)]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "level", ["lava_field", WITH_CAMERA, HEIGHTS], ids=["name", "camera", "list"]
)
def test_check_env_passes(level):
    check_env(gymnasium.make(ID, level=level).unwrapped, skip_render_check=level != "lava_field")


@pytest.mark.parametrize("imports", ["gymnasium", "obbydsl, gymnasium"])
def test_it_is_registered_whichever_is_imported_first(imports):
    subprocess.run([sys.executable, "-c", f"import {imports}; gymnasium.make({ID!r})"], check=True)


def test_info_tells_the_feet_and_the_step_that_wins():
    env = gymnasium.make(ID, level=PLAIN)
    assert env.reset()[1]["position"] == pytest.approx([0, 0.5, 0], abs=1e-6)
    steps = [env.step(FORWARD) for _ in range(3)]
    assert [(step[2], step[4]["is_success"]) for step in steps] == [(False, False)] * 2 + [
        (True, True)
    ]
    assert steps[0][4]["position"] == pytest.approx([0, 0.5, -16 * 4 / 60], abs=1e-5)
    env.reset()
    assert [env.step(STAND)[2:4] for _ in range(15)][-2:] == [(False, False), (False, True)]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("level", [PLAIN, WITH_CAMERA], ids=["plain", "camera"])
def test_the_native_batch_matches_gymnasiums_own_vectorisation(mode, level):
    native = gymnasium.make_vec(ID, 6, level=level, autoreset_mode=mode, device="cpu")
    looped = gymnasium.make_vec(ID, 6, "sync", {"autoreset_mode": mode}, level=level)
    assert native.metadata["autoreset_mode"] == mode
    assert native.observation_space == looped.observation_space
    np.testing.assert_equal(native.reset(seed=0)[0], looped.reset(seed=0)[0])
    for actions in wandering(0, 6, 80):
        (*ours, info), (*theirs, their_info) = native.step(actions), looped.step(actions)
        np.testing.assert_equal(ours, theirs)
        assert ours[0] in native.observation_space
        assert info.keys() == their_info.keys()
        for world in np.flatnonzero(info.get("_final_obs", [])):
            np.testing.assert_equal(info["final_obs"][world], their_info["final_obs"][world])
            for key in ("position", "is_success"):
                assert_array_equal(
                    info["final_info"][key][world], their_info["final_info"][key][world]
                )


def test_what_a_step_returns_is_not_overwritten_by_the_next():
    env = gymnasium.make_vec(ID, 2, level="lava_field")
    env.reset()
    observation, reward, _, _, info = env.step([FORWARD] * 2)
    copies = observation.copy(), reward.copy(), info["position"].copy()
    env.step([(1, 3, 1, 1)] * 2)
    np.testing.assert_equal((observation, reward, info["position"]), copies)


def test_a_reset_copies_what_it_returns_and_little_else():
    env = gymnasium.make_vec(ID, 2000, level=WITH_CAMERA, device="cpu")
    tracemalloc.start()
    observation, info = env.reset()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * sum(array.nbytes for array in observation.values())
    copies = copy.deepcopy((observation, info))
    env.step([FORWARD] * 2000)
    np.testing.assert_equal((observation, info), copies)


def test_episode_statistics_and_a_partial_reset():
    env = RecordEpisodeStatistics(gymnasium.make_vec(ID, 2, level=PLAIN))
    env.reset()
    info = [env.step([FORWARD, STAND]) for _ in range(3)][-1][4]
    assert info["episode"]["r"].tolist() == pytest.approx([10.3, 0])

    env = gymnasium.make_vec(ID, 2, level=PLAIN, autoreset_mode="disabled")
    env.reset()
    env.step([FORWARD] * 2)
    _, info = env.reset(options={"reset_mask": np.array([True, False])})
    assert info["position"][:, 2] == pytest.approx([0, -16 * 4 / 60])


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_each_episode_draws_its_level_from_the_seed(mode):
    def levels_played(seed):
        env = gymnasium.make_vec(ID, 8, level=HEIGHTS, autoreset_mode=mode)
        infos = [env.reset(seed=seed)[1]] + [env.step([FORWARD] * 8)[4] for _ in range(40)]
        for info in infos:
            assert info["position"][:, 1] == pytest.approx(info["level"] + 0.5, abs=1e-5)
        return np.array([info["level"] for info in infos])

    assert_array_equal(levels_played(1), levels_played(1))
    assert not np.array_equal(levels_played(1), levels_played(2))
    assert len(set(levels_played(1)[:, 0])) > 2


def test_frames_show_each_world():
    env = gymnasium.make_vec(ID, 2, level="lava_field", render_mode="rgb_array")
    env.reset()
    for _ in range(8):
        env.step([FORWARD, STAND])
    walked, stayed = env.render()
    env.close()
    assert (walked.dtype, walked.shape[2]) == (np.uint8, 3)
    assert np.any(walked != stayed)


@pytest.mark.parametrize(
    "options",
    [
        {"level": "nowhere"},
        {"autoreset_mode": "never"},
        {"level": PLAIN, "variant": 3},
        {"num_envs": 0},
        {"num_envs": 1e3},
        {"level": None},
        {"variants": 5},
    ],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(UsageError):
        gymnasium.make_vec(ID, **options)


def test_a_reset_can_choose_the_level():
    single, batch = gymnasium.make(ID, level=HEIGHTS), gymnasium.make_vec(ID, 3, level=HEIGHTS)
    for env in (single, batch):
        assert env.reset(options={"level": 4})[1]["position"][..., 1] == pytest.approx(4.5)


def test_a_deep_copy_goes_on_from_the_same_state_by_itself():
    env = gymnasium.make(ID, level="lava_field")
    env.reset()
    env.step((1, 0, 1, 1))
    branch = copy.deepcopy(env)
    np.testing.assert_equal(branch.step(FORWARD), env.step(FORWARD))
