import pytest

from obbydsl import parse_level
from obbydsl.recording import Recording, Take
from obbydsl.view.controls import Controls, for_a_person
from obbydsl.view.replaying import Replay
from obbydsl.view.runner import Runner
from obbydsl.view.watching import WatchedLevel

WALK = (1, 0, 0, 0)
LANE = "spawn { size: (8, 1, 8) }\nblock { ahead: 0, size: (8, 1, 16) }\n"
LANE += "goal { ahead: 0, size: (8, 1, 8) }\n"


@pytest.mark.parametrize(
    ("keys", "step"), [("w", (0, -1)), ("s", (0, 1)), ("a", (-1, 0)), ("d", (1, 0)), ("ws", (0, 0))]
)
def test_keys_walk_the_way_they_say(keys, step):
    controls = Controls(4)
    moment = Runner(parse_level(LANE)).at(0.1, lambda _: controls.action(set(keys)))
    assert moment.feet[::2] == pytest.approx([1.6 * sign for sign in step], abs=0.01)


def test_a_held_arrow_turns_at_the_same_rate_whatever_the_action_length():
    for ticks in (1, 4):
        controls = Controls(ticks)
        assert sum(controls.action({"left"})[2] for _ in range(32 // ticks)) == 4


def test_a_person_respawns_at_a_checkpoint():
    level = "spawn { size: (4, 1, 4) }\ncheckpoint { ahead: 0, size: (4, 1, 4) }\n"
    level += "lava { ahead: 0, size: (4, 1, 20) }\ngoal { at: (40, 0, 0) }"
    runner = Runner(for_a_person(parse_level(level)))
    runner.at(0.34, lambda _: WALK)  # The lava is 5 studs away: 19 ticks.
    assert runner.status == "0.35 s   checkpoint 1/1   deaths 1"


def test_a_replay_runs_take_after_take_and_notices_a_changed_ending():
    takes = (Take.of("short", [WALK] * 3, "won"), Take.of("long", [WALK] * 99, "won"))
    replay = Replay(Recording(scene=parse_level(LANE), takes=takes))
    assert replay.surprises == ["`short` was saved as won, but is now running"]
    assert replay.at(0.5).feet[2] == pytest.approx(-3.2, abs=0.01)
    assert replay.at(replay.starts[1] + 0.9).feet[2] == pytest.approx(-14.4, abs=0.01)
    assert replay.at(replay.starts[1] + 0.1).feet[2] == pytest.approx(-1.6, abs=0.01)
    replay.at(replay.seconds - 0.01)
    assert replay.caption == "long (2/2)   1.20 s   reached the goal"


def test_a_watched_level_follows_its_imports_and_outlives_errors(tmp_path):
    main, library = tmp_path / "main.obby", tmp_path / "bits.obby"
    main.write_text('import "bits.obby"\nspawn\nstep\ngoal { ahead: 2 }\n')
    library.write_text("obstacle step() { block { ahead: 2 } }\n")
    level = WatchedLevel(main, {}, 0)
    assert level.refresh() and not level.refresh()
    library.write_text("obstacle step() { blok }\n")
    assert level.refresh() and "blok" in str(level.error) and len(level.scene.parts) == 3
    library.unlink()
    assert level.refresh() and level.error
    library.write_text("obstacle step() { block { ahead: 2 }\nblock { ahead: 2 } }\n")
    assert level.refresh() and level.error is None and len(level.scene.parts) == 4
