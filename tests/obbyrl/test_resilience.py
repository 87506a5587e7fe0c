"""Short forms of benchmarks/resilience.py."""

import shutil
import subprocess
from pathlib import Path

import pytest

import obbyrl
from benchmarks import resilience
from obbydsl import parse_level
from obbyrl.runs import Run
from small_runs import ROLLOUT, SMALL
from small_sweeps import AXES, GAP

SETTINGS = {name: value for name, (value,) in AXES.items()} | {"steps": 100 * ROLLOUT}
ON_ONE_CORE = {"device": "cpu", "threads": 1}


@pytest.fixture(scope="module")
def level(tmp_path_factory):
    path = tmp_path_factory.mktemp("level") / "gap.obby"
    path.write_text(GAP)
    return path


@pytest.fixture(scope="module")
def unbroken(level):
    return obbyrl.train(level, level.parent / "unbroken", **SETTINGS, **ON_ONE_CORE).folder


def start(out, level):
    settings = [f"{name}={value}" for name, value in SETTINGS.items()]
    return resilience.start_command(out, str(level), settings)


def test_a_run_that_is_killed_ends_like_an_unbroken_one(level, unbroken, tmp_path):
    command = start(tmp_path / "run", level)
    saved, _ = resilience.kill_repeatedly(tmp_path / "run", command, SETTINGS["steps"] // 2, 4, 0)
    assert saved == sorted(saved)
    assert saved[-1] > 0
    obbyrl.resume(tmp_path / "run", **ON_ONE_CORE)
    assert resilience.final_state(tmp_path / "run") == resilience.final_state(unbroken)


def test_a_disk_that_really_fills_is_named_and_loses_nothing(level, unbroken, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*resilience.ISOLATED, "true"]).returncode:
        pytest.skip("needs a mount namespace, to make a small disk")
    size = sum(path.stat().st_size for path in unbroken.rglob("*.safetensors")) // 2
    done = resilience.fill_a_disk(tmp_path / "run", size, lambda out: start(out, level))
    assert done.returncode == 1
    assert done.stderr.endswith("No space left on device\n")
    assert "Traceback" not in done.stderr
    assert resilience.saved_steps(tmp_path / "run") > 0
    obbyrl.resume(tmp_path / "run", **ON_ONE_CORE)
    assert resilience.final_state(tmp_path / "run") == resilience.final_state(unbroken)


def test_any_damage_to_a_checkpoint_is_named(unbroken, tmp_path):
    shutil.copytree(unbroken, tmp_path / "run")
    assert resilience.refused_damages(tmp_path / "run", 12, seed=0) == 12


@pytest.mark.parametrize("last_written", ["scenes.jsonl", "run.json"])
def test_a_run_that_died_while_it_was_created_can_be_started_again(
    level, tmp_path, monkeypatch, last_written
):
    def die(scratch, target):
        if target.name == last_written:
            raise KeyboardInterrupt
        scratch.rename(target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die)
        obbyrl.create_run(level, tmp_path)
    obbyrl.create_run(level, tmp_path)
    assert Run.open(tmp_path).manifest.policies[0].key == "gap"
    assert not list(tmp_path.rglob(".partial-*"))


def test_memory_stays_flat(tmp_path):
    """Keeping each rollout's observations would add about 25 MB."""
    settings = SMALL | {"steps": 400 * ROLLOUT}
    peaks = resilience.memory_by_tenths(tmp_path, parse_level(GAP), **settings)
    assert peaks[-1] - peaks[2] < 5
