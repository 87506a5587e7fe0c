import json
from collections import Counter

import pytest
from typer.testing import CliRunner

import obbyrl
from obbycli.main import app
from obbyrl.reproduce import plan2explore
from obbyrl.reproduce.plan2explore import Size, plan_study, recipe_of
from obbyrl.reproduce.plan2explore_findings import (
    DREAMER,
    RANDOM,
    READAPTED,
    WAYS,
    ZERO_SHOT,
    Findings,
    way_of,
)
from small_worlds import TINY_EXPLORER, YARD


def test_the_plan_gives_every_way_each_task_at_one_budget(tmp_path):
    plan = plan_study(tmp_path)
    trials = [trial for stage in plan.stages() for trial in stage]
    recipes = {trial.folder: recipe_of(trial) for trial in trials}
    assert len(recipes) == 84
    assert Counter(map(way_of, recipes.values())) == {None: 12, **dict.fromkeys(WAYS, 12)}
    assert len({recipe.settings.model_copy(update={"seed": 0}) for recipe in recipes.values()}) == 1
    for place, trial in enumerate(trials):
        if trial.source:
            own = recipes[trial.folder]
            assert list(recipes).index(trial.source) < place
            earlier = (
                own.adaptation.model_copy(update={"shots": 0}) if own.adaptation.shots else None
            )
            assert recipes[trial.source] == own.model_copy(update={"adaptation": earlier})


def test_shares_count_only_the_tasks_that_dreamer_solves():
    success = {
        ("A", "x"): {
            DREAMER: {1: 1.0, 2: 0.1},
            READAPTED: {1: 0.2, 2: 0.6},
            ZERO_SHOT: {1: 0.5, 2: 0.3},
            RANDOM: {1: 0.0},
        },
        ("A", "y"): {DREAMER: {1: 0.6, 2: 0.7}, ZERO_SHOT: {1: 1.0, 2: 1.0}},
        ("B", "x"): {DREAMER: {1: 1.0}, ZERO_SHOT: {1: 0.95}},
    }
    cells = {"A": {"plan2explore": {1: 900, 2: 600}, "random": {1: 200, 2: 300}}, "B": {}}
    findings = Findings(cells, success, {}, {}, [])
    assert (findings.coverage_ratio("A"), findings.coverage_ratio("B")) == (3, None)
    assert findings.share(ZERO_SHOT) == pytest.approx((0.4 + 0.95) / (0.8 + 1))
    assert findings.share(ZERO_SHOT, "A") == pytest.approx(0.5)
    assert (findings.share(RANDOM, "A"), findings.share(RANDOM)) == (0, None)


def test_the_command_finishes_what_is_left_and_reports_every_way(tmp_path, monkeypatch):
    level, out = tmp_path / "yard.obby", tmp_path / "study"
    level.write_text(YARD)
    size = Size(steps=1000, updates=20, adaptation_updates=20, shots=2, seeds=[5])
    monkeypatch.setattr(plan2explore, "TASKS", {level: ("goal", "porch")})
    monkeypatch.setattr(plan2explore, "QUICK", size)
    monkeypatch.setattr(plan2explore, "SETTINGS", TINY_EXPLORER)
    monkeypatch.setattr("obbyrl.report.writing.FIGURES", {})
    monkeypatch.setattr("obbyrl.report.writing.DOTS_PER_INCH", 30)
    *done, left = (trial for stage in plan_study(out, size).stages() for trial in stage)
    for trial in done:
        obbyrl.resume(trial.open(), device="cpu")

    words = ["reproduce", "plan2explore", "--quick", "--out", str(out), "--episodes", "8"]
    result = CliRunner().invoke(app, [*words, "--device", "cpu", "--json"])
    assert result.exit_code == 0, result.output
    assert (left.folder / "source").is_dir()
    numbers = json.loads(result.stdout)
    assert numbers == json.loads((out / "results.json").read_text())
    (found,) = numbers["levels"]
    assert numbers["left_out"] == []
    assert [numbers["updates"][way] for way in WAYS] == [20, 40, 40, 60, 40, 40]
    assert (
        found["coverage_ratio"]
        == found["cells"]["plan2explore"]["5"] / found["cells"]["random"]["5"]
    )
    for task in ("goal", "porch"):
        assert found["success"][task].keys() == set(WAYS)
    assert "Yard: porch" in (out / "report.html").read_text(encoding="utf-8")
