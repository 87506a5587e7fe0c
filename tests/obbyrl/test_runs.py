import errno
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import obbyrl
from obbydsl import load_level
from obbydsl.errors import ObbyError, UsageError
from obbyrl.runs.checkpoints import read_checkpoint
from obbyrl.runs.metrics import read_metrics
from small_runs import ROLLOUT, SMALL, STROLL, stroll


class Crash(Exception):
    pass


def at(rollouts, act):
    return lambda progress: act() if progress.steps == rollouts * ROLLOUT else None


def crash():
    raise Crash


def train(out, levels=None, **options):
    options = {"steps": 20 * ROLLOUT, "device": "cpu", **SMALL, **options}
    return obbyrl.train(levels or stroll(), out, **options)


def checkpoints(out):
    run = obbyrl.Run.open(out)
    return run.checkpoints(run.manifest.policies[0])


def assert_same_end(one, other):
    ends = [read_checkpoint(checkpoints(out).newest()).arrays for out in (one, other)]
    np.testing.assert_equal(*ends)
    tables = [read_metrics(checkpoints(out).folder.parent) for out in (one, other)]
    first, second = ([{**row, "seconds": 0} for row in table] for table in tables)
    assert first == second


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(tmp_path_factory.mktemp("unbroken")).folder


def test_ten_checkpoints_are_evenly_spaced(unbroken):
    steps = [read_checkpoint(path).status.steps for path in checkpoints(unbroken).milestones()]
    assert steps == [2 * ROLLOUT * tenth for tenth in range(1, 11)]


def test_tensorboard_reads_the_figures_of_the_table(unbroken):
    folder = unbroken / "policies" / "stroll"
    events = EventAccumulator(str(folder)).Reload().Scalars("entropy/stroll")
    rows = read_metrics(folder)
    assert [event.step for event in events] == [ROLLOUT * n for n in range(1, 21)]
    assert [e.value for e in events] == pytest.approx([row["entropy"] for row in rows], rel=1e-5)


def test_a_run_that_crashed_and_was_interrupted_ends_like_an_unbroken_one(unbroken, tmp_path):
    with pytest.raises(Crash):
        train(tmp_path, watcher=at(1, crash))
    with pytest.raises(Crash):
        obbyrl.resume(tmp_path, device="cpu", watcher=at(8, crash))
    with (tmp_path / "policies" / "stroll" / "metrics.csv").open("a") as table:
        table.write("40")  # The start of a row.
    with pytest.raises(KeyboardInterrupt):
        interrupt = at(13, lambda: signal.raise_signal(signal.SIGINT))
        obbyrl.resume(tmp_path, device="cpu", watcher=interrupt)
    assert read_checkpoint(checkpoints(tmp_path).newest()).status.steps == 13 * ROLLOUT
    obbyrl.resume(tmp_path, device="cpu", threads=1)
    assert_same_end(tmp_path, unbroken)


def test_resuming_is_exact_over_levels_and_variants_with_moving_parts(tmp_path):
    for name in "ab":
        moving = "block { on: here, right: 4, size: (2, uniform(1, 3), 2), spin { period: 1s } }"
        (tmp_path / f"{name}.obby").write_text(STROLL.replace("goal", f"{moving}\ngoal"))
    options = {"variants": range(5), "shared": True, "objective": "moments:gate=1"}
    train(tmp_path / ".whole", tmp_path, **options)
    with pytest.raises(Crash):
        train(tmp_path / ".broken", tmp_path, watcher=at(11, crash), **options)
    obbyrl.resume(tmp_path / ".broken", device="cpu")
    assert_same_end(tmp_path / ".broken", tmp_path / ".whole")


def test_a_full_disk_keeps_the_last_good_checkpoint(unbroken, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(ObbyError, match=r"cannot write .*safetensors: No space"):
        train(tmp_path, watcher=at(5, lambda: monkeypatch.setattr(os, "fsync", full)))
    assert read_checkpoint(checkpoints(tmp_path).newest()).status.steps == 4 * ROLLOUT
    monkeypatch.undo()
    obbyrl.resume(tmp_path, device="cpu")
    assert_same_end(tmp_path, unbroken)


@pytest.mark.parametrize("damage", [lambda d: d[:-9], lambda d: d[:-1] + b"?", lambda d: b""])
def test_a_damaged_checkpoint_is_named_and_the_one_before_serves(unbroken, tmp_path, damage):
    with pytest.raises(Crash):
        train(tmp_path, watcher=at(7, crash))
    latest = checkpoints(tmp_path).newest()
    latest.write_bytes(damage(latest.read_bytes()))
    with pytest.raises(ObbyError, match=r"latest\.safetensors is damaged"):
        obbyrl.resume(tmp_path, device="cpu")
    latest.unlink()
    obbyrl.resume(tmp_path, device="cpu")
    assert_same_end(tmp_path, unbroken)


def test_nothing_is_overwritten(unbroken, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="already holds a run"):
        train(unbroken)
    with pytest.raises(UsageError, match="is not empty"):
        train(tmp_path)
    with pytest.raises(ObbyError, match="cannot write a run"):
        train(tmp_path / "notes.txt")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_run_in_training_is_locked(tmp_path):
    with pytest.raises(ObbyError, match="another process is training"):
        train(tmp_path, watcher=at(1, lambda: obbyrl.resume(tmp_path)))


def test_a_runs_sources_build_its_scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    Path("parts.obby").write_text("obstacle hop() { block { ahead: 2 } }")
    Path("mine/=Köln 1.obby").write_text('import "../parts.obby"\nspawn\nhop\ngoal { ahead: 2 }')
    run = obbyrl.create_run("mine")
    (level,) = run.manifest.policies[0].levels
    assert (run.folder, obbyrl.create_run("mine").folder.name) == (Path("runs/köln_1"), "köln_1-2")
    rebuilt = load_level("runs/köln_1/levels/köln_1/sources/mine/=Köln 1.obby")
    assert rebuilt.without_sources() == run.scenes(level)[0].without_sources()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "a later version"),
        ('"key": "stroll"', '"key": "../stroll"', "policies.0.key"),
        ("{", "[", "is damaged"),
    ],
)
def test_a_wrong_manifest_is_refused(unbroken, tmp_path, old, new, message):
    (tmp_path / "run.json").write_text((unbroken / "run.json").read_text().replace(old, new))
    with pytest.raises(ObbyError, match=message):
        obbyrl.Run.open(tmp_path)


def test_training_stops_at_a_success_rate_that_evaluation_confirms(tmp_path):
    history = []
    run = train(tmp_path, steps=1000 * ROLLOUT, stop_at=0.9, watcher=history.append)
    assert history[-1].reached_target
    assert history[-1].steps < 500 * ROLLOUT
    assert obbyrl.evaluate(run, device="cpu")[0].success_rate > 0.9
    obbyrl.resume(run, device="cpu", watcher=history.append)
    assert history[-1] == history[-2]
