import json
import re
import shlex
from pathlib import Path

import pytest
from matplotlib.image import imread

from small_runs import ROLLOUT, SMALL, STROLL

QUICK = [f"--with={name}={value}" for name, value in SMALL.items()] + [f"--steps={20 * ROLLOUT}"]
MANUAL = Path(__file__).parents[2] / "docs" / "training.md"


@pytest.fixture(autouse=True)
def suite(obby):
    Path("suite").mkdir()
    Path("suite/a.obby").write_text(STROLL)
    Path("suite/b.obby").write_text(STROLL.replace("Stroll", "[/red] B"))


@pytest.mark.parametrize(("flags", "policies"), [([], ["a", "b"]), (["--shared"], ["shared"] * 2)])
def test_a_suite_trains_and_evaluates(obby, flags, policies):
    assert obby("train", "suite", "--objective", "moments:order=2", *QUICK, *flags)[0] == 0
    status, output, _ = obby("eval", "runs/suite", "--json", "--episodes", "40")
    levels = json.loads(output)["levels"]
    assert status == 0
    assert [level["name"] for level in levels] == ["Stroll", "[/red] B"]
    assert [level["policy"] for level in levels] == policies
    assert all(level["success_rate"] > 0 and level["dtw"] > 0 for level in levels)
    assert "effective_routes" in levels[0]
    assert "[/red] B" in obby("eval", "runs/suite", "--episodes", "5")[1]


def test_the_curriculum_flag_overrides_the_level_and_its_search_is_counted(obby):
    Path("c.obby").write_text(STROLL + "train { curriculum: true }")
    runs = {"a": ["suite/a.obby", "--curriculum"], "b": ["c.obby", "--no-curriculum"]}
    for out, arguments in runs.items():
        assert obby("train", *arguments, "--out", out, *QUICK)[0] == 0
    guided, plain = (json.loads(obby("eval", out, "--json")[1])["levels"][0] for out in runs)
    assert guided["search_steps"] > plain["search_steps"] == 0


def test_trajectories_on_other_variants(obby):
    obby("train", "suite/a.obby", "--out", "run", *QUICK)
    obby("eval", "run", "suite/b.obby", "--variants=3..4", "--episodes=4", "--trajectories=t.jsonl")
    episodes = [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]
    assert [episode["variant"] for episode in episodes] == [3, 4, 3, 4]
    assert len(episodes[0]["positions"]) == len(episodes[0]["actions"]) + 1
    assert obby("eval", "run", "--checkpoint", "11")[0] == 2


def test_unseen_variants_come_from_the_runs_own_sources_and_params(obby):
    Path("far.obby").write_text("param z = 0\nspawn { at: (variant, 0, z) }\ngoal { ahead: 1 }")
    obby("train", "far.obby", "--set", "z=7", "--out", "run", *QUICK)
    Path("far.obby").unlink()
    obby("eval", "run", "--variant", "30", "--episodes", "1", "--trajectories", "t.jsonl")
    assert json.loads(Path("t.jsonl").read_text())["positions"][0][::2] == [30, 7]


def test_a_finished_run_goes_on_for_more_steps(obby):
    obby("train", "suite/a.obby", "--out", "run", *QUICK)
    assert obby("train", "--resume", "run", "--steps", "100")[0] == 2
    assert obby("train", "--resume", "run", "--steps", str(30 * ROLLOUT))[0] == 0
    assert json.loads(obby("eval", "run", "--json")[1])["levels"][0]["steps"] == 30 * ROLLOUT


def test_the_manuals_plugin_trains_and_only_runs_when_asked(obby, monkeypatch):
    from obbyrl.objectives import registry

    Path("mine.py").write_text(re.search(r"```python\n(# mine.*?)```", MANUAL.read_text(), re.S)[1])
    monkeypatch.setattr(registry, "OBJECTIVES", dict(registry.BUILT_IN))
    arguments = ("suite/a.obby", "--objective", "target:nats=0.1,weight=1", "--out", "run", *QUICK)
    assert obby("train", *arguments, "--steps=40k", "--plugin", "mine.py")[0] == 0
    monkeypatch.setattr(registry, "OBJECTIVES", dict(registry.BUILT_IN))
    (level,) = json.loads(obby("eval", "run", "--json")[1])["levels"]
    assert level["entropy"]["direction"] < 1
    assert "--plugin FILE" in obby("train", "--resume", "run")[2]
    assert obby("train", "--resume", "run", "--plugin", "mine.py")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train"], "name a level"),
        (["train", "suite", "--steps", "lots"], "error: --steps: input should be"),
        (["train", "suite", "--stop-at", "90"], "error: --stop-at: input should be"),
        (["train", "suite", "--steps=9", "--with", "width=0"], "error: --with: `width`: input"),
        (["train", "suite", "--objective=bonus:weight"], "error: --objective: bonus: expected"),
        (["train", "suite", "--objective=bonus:name=x"], "--objective: bonus: there is no param"),
        (["train", "suite", "--with", "objective=3"], "there is no objective `3`"),
        (["explore", "suite/a.obby", "--updates", "x"], "error: --updates: input should be"),
        (["demo", "--resume", "suite", "--seed", "1"], "leave out --seed"),
        (["train", "suite", "--with", "lr=1"], "error: --with: there is no setting `lr`"),
        (["train", "suite", "--device", "tpu"], "no device `tpu`"),
        (["train", "--resume", "suite", "--seed", "0"], "leave out --seed"),
        (["train", "--resume", "suite"], "is not a run"),
        (["eval", "suite"], "is not a run"),
    ],
)
def test_wrong_usage(obby, arguments, message):
    status, output, errors = obby(*arguments)
    assert (status, output) == (2, "")
    assert message in errors
    assert not Path("runs").exists()


def test_the_demo_draws_a_picture(obby, monkeypatch):
    monkeypatch.setattr("obbycli.demo.SETTINGS", {**SMALL, "steps": 10 * ROLLOUT})
    status, output, _ = obby("demo", "--out", "demo")
    assert status == 0
    assert "Lava Field" in output
    assert imread("demo/paths.png")[..., :3].std() > 0.05


def test_a_stopped_demo_goes_on_to_its_picture(obby, monkeypatch):
    def interrupt(display, progress):
        raise KeyboardInterrupt

    monkeypatch.setattr("obbycli.demo.SETTINGS", {**SMALL, "steps": 10 * ROLLOUT})
    with monkeypatch.context() as impatient:
        impatient.setattr("obbycli.progress.TrainingDisplay.show", interrupt)
        go_on = obby("demo", "--out", "demo")[2].split("Go on with: obby ")[1]
    assert obby(*shlex.split(go_on))[0] == 0
    assert Path("demo/paths.png").exists()


def test_the_demo_goes_on_with_no_other_run(obby):
    obby("train", "suite/a.obby", "--out", "run", *QUICK)
    assert "not a demo's run" in obby("demo", "--resume", "run")[2]


def test_suggested_commands_work_for_a_folder_with_a_space(obby):
    training = ("train", "suite/a.obby", "--out", "my run", *QUICK)
    measure = obby(*training)[1].split("Measure it with: obby ")[1]
    assert obby(*shlex.split(measure), "--episodes=2")[0] == 0
    go_on = obby(*training)[2].split("`")[1].removeprefix("obby ")
    assert obby(*shlex.split(go_on))[0] == 0


def test_a_refused_resume_leaves_the_run_as_long_as_it_was(obby):
    obby("train", "suite/a.obby", "--out", "run", *QUICK)
    before = Path("run/run.json").read_bytes()
    assert obby("train", "--resume", "run", "--steps", "1B", "--device", "tpu")[0] == 2
    assert Path("run/run.json").read_bytes() == before


@pytest.mark.parametrize(
    ("option", "message"), [("--out", "cannot write a run"), ("--plugin", "no plugin file")]
)
def test_a_path_that_the_system_refuses_is_an_error(obby, option, message):
    assert message in obby("train", "suite/a.obby", option, "x" * 300, *QUICK)[2]
