import json
import re
import sys
import time
from pathlib import Path

import psutil
import pytest

from obbyrl.objectives.registry import OBJECTIVES
from obbyrl.runs.folder import locked_folder
from small_sweeps import FLAGS, rollouts, write_files

MANUAL = Path(__file__).parents[2] / "docs" / "experiments.md"


def planned(obby, *arguments):
    status, out, errors = obby("sweep", *arguments, "--dry-run", "--json")
    assert status == 0, errors
    return [run["folder"] for run in json.loads(out)["runs"]]


def test_flags_make_axes(obby, tmp_path):
    Path("pad.obby").write_text("param pad = (8, 1, 8)\nspawn { size: pad }\ngoal { ahead: 2 }")
    flags = ["--set", "pad=(4, 1, 4),(6,1,6)", "--with", "width=8", "--with", "width=16"]
    flags += ["--objective", "moments:order=2,weight=0.2", "--seeds", "3"]
    assert planned(obby, "pad.obby", *flags) == [
        f"runs/sweep/pad/moments,weight=0.2,order=2,width={width},pad=_{pad}_/seed-3"
        for pad in ("4,_1,_4", "6,1,6")
        for width in (8, 16)
    ]


def test_the_manuals_file_plans_and_flags_replace_its_axes(obby):
    Path("study.toml").write_text(re.search(r"```toml\n(.*?)```", MANUAL.read_text(), re.S)[1])
    assert len(planned(obby, "study.toml")) == (1 + 2) * 3 * 2 * 5
    narrowed = planned(obby, "study.toml", "--seeds=7", "--objective=none", "--with=width=8")
    assert narrowed == [
        "runs/study/lava_field/none/seed-7",
        "runs/study/archipelago/none,difficulty=0.2/seed-7",
        "runs/study/archipelago/none,difficulty=0.8/seed-7",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sweep"], "name a level"),
        (["sweep", "lava_field", "--with", "widht=8"], "did you mean `width`"),
        (["sweep", "lava_field", "--with", "width"], "NAME=A,B"),
        (["sweep", "lava_field", "--seeds", "five"], "A..B"),
        (["sweep", "lava_field", "--gpu-share", "2"], "from 0.01 to 1"),
        (["sweep", "lava_field", "--jobs", "0"], "at least 1"),
        (["sweep", "lava_field", "--objective=-1"], "--objective: there is no objective `-1`"),
        (["sweep", "lava_field", "--seeds", str(2**31)], "error: --seeds: input should be less"),
        (["sweep", "lava_field", "--steps="], "error: --steps: it needs a value"),
        (["sweep", "lava_field", "--dry-run", "--device", "cuda:99"], "cuda:99"),
        (["sweep", "lava_field", "--dry-run", "--ray", "local"], "a running cluster"),
        (["sweep", "missing.toml"], "cannot read missing.toml"),
        (["report", "."], "not a run"),
        (["report", ".", "-o", "run.json"], "an .html file"),
    ],
)
def test_wrong_usage_writes_nothing(obby, arguments, message):
    status, _, errors = obby(*arguments)
    assert (status, list(Path().iterdir())) == (2, [])
    assert message in errors


def test_two_sweeps_do_not_share_a_folder(obby):
    with locked_folder(Path("out")):
        status, _, errors = obby("sweep", "lava_field", "--out", "out")
    assert (status, errors) == (1, "error: another process is training in out\n")


def test_a_killed_sweeps_worker_saves_and_ends_and_a_rerun_finishes(obby, tmp_path, monkeypatch):
    monkeypatch.setattr("obbyrl.objectives.registry.OBJECTIVES", dict(OBJECTIVES))
    write_files(tmp_path)
    arguments = ["sweep", "gap.obby", *FLAGS, "--objective=moody:mood=waits", "--device=cpu"]
    arguments += ["--plugin=plugin.py", "--json"]
    with psutil.Popen([sys.executable, "-m", "obbycli", *arguments]) as sweep:
        while not (Path("rollouts-waits").exists() and 5 in rollouts(tmp_path, "waits")):
            assert sweep.poll() is None
            time.sleep(0.05)
        (worker,) = sweep.children()
        threads = worker.num_threads()
        sweep.kill()
    while worker.num_threads() == threads:  # Its listener ends, having asked it to stop.
        time.sleep(0.01)
    Path("go on").touch()
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.05)
    assert rollouts(tmp_path, "waits") == [0, 1, 2, 3, 4, 5]

    for expected in ("trained", "skipped"):
        status, out, _ = obby(*arguments)
        assert (status, json.loads(out)["runs"][0]["status"]) == (0, expected)
    assert rollouts(tmp_path, "waits") == list(range(10))


def test_a_report_goes_in_its_lone_folder(obby, tmp_path, monkeypatch):
    monkeypatch.setattr("obbyrl.report.writing.FIGURES", {})
    write_files(tmp_path)
    obby("train", "gap.obby", *FLAGS, "--set", "gap=40", "--out", "study/run")
    status, out, _ = obby("report", "study", "--episodes", "10")
    assert status == 0
    assert re.search(r"bonus +1 +0.0% +[\d.]+ +not available +not available", out)
    status, out, _ = obby("report", "study", "--episodes", "10", "--json")
    answer = json.loads(out)
    assert answer["levels"][0]["configurations"][0]["dtw"] is None
    assert "<h2>Stroll</h2>" in Path(answer["page"]).read_text(encoding="utf-8")
    assert Path(answer["page"]) == Path("study/report.html")
