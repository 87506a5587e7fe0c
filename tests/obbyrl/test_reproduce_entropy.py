import itertools
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import obbyrl
from obbycli.main import app
from obbyrl.evaluation.dtw import dtw_distance
from obbyrl.report import measures
from obbyrl.report.seeds import Sampling, Seed
from obbyrl.report.study import Configuration
from obbyrl.reproduce import entropy
from obbyrl.reproduce.entropy import ARMS, Size, plan_study, trials_of
from obbyrl.reproduce.entropy_findings import (
    CHECKPOINTS,
    LOSSES,
    PAPER_DTW,
    Finding,
    contest,
    measure_study,
)
from obbyrl.reproduce.entropy_paper import ENTRIES, RATIO
from small_runs import ROLLOUT, SMALL, STROLL

SAMPLING = Sampling(episodes=64, device="cpu")
REAL = {"LEVEL": entropy.LEVEL, "ENTRIES": ENTRIES, "PPO": entropy.PPO}
SIZE = Size([0], steps=2 * ROLLOUT)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A trained study of one bonus and one `moments`, on a level that random play often wins."""
    folder = tmp_path_factory.mktemp("entropy")
    (folder / "stroll.obby").write_text(STROLL.replace("(12, 1, 12)", "(12, 1, 2)"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(entropy, "LEVEL", folder / "stroll.obby")
        patch.setattr(entropy, "ENTRIES", (ENTRIES[0], ENTRIES[-1]))
        patch.setattr(entropy, "PPO", SMALL)
        for trial in trials_of(plan_study(folder / "out", SIZE)):
            obbyrl.resume(trial.open(), device="cpu", threads=1)
        yield folder / "out"


def test_the_plan_is_table_1_in_both_forms_with_bonuses_that_train_alike(tmp_path, monkeypatch):
    for name, value in REAL.items():
        monkeypatch.setattr(entropy, name, value)
    conditions = plan_study(tmp_path)
    assert len({trial.folder for trial in trials_of(conditions)}) == 13 * 2 * 5
    assert round(RATIO - 1, 2) == 1.94  # The paper's "194%".
    for form in ("relative", "literal"):
        policies = [each.trials[0].policy for each in conditions if each.arm.form == form]
        assert all(policy.settings == policies[0].settings for policy in policies)
        given = [policy.levels[0].objective.parameters for policy in policies]
        assert [each["weight"] * 2000 for each in given[:7]] == [0, 1, 2, 4, 8, 16, 32]
        assert [(each["order"], each["weight"], each["form"]) for each in given[7:]] == [
            (*pair, form) for pair in [(1, 1), (2, 1), (3, 1), (4, 0.25), (4, 0.5), (4, 1)]
        ]


def test_only_reliable_configurations_enter_a_contest_that_asks_for_them():
    def finding(entry, success, distances):
        figures = [{"success_rate": success, PAPER_DTW.key: each} for each in distances]
        seeds = [Seed(None, each, [], None) for each in figures]
        return Finding(ARMS[0], entry, Configuration("", None, {}, seeds, None))

    bonuses = [finding(ENTRIES[0], 1, [10, 10]), finding(ENTRIES[1], 1, [15, 25])]
    moments = [finding(ENTRIES[7], 0.95, [30, 30]), finding(ENTRIES[8], 0.5, [80, None])]
    findings = [*bonuses, *moments, finding(ENTRIES[9], 0, [None, None])]
    assert contest(ARMS[0], findings, PAPER_DTW, 0).ratio.mean == 80 / 20
    assert contest(ARMS[0], findings, PAPER_DTW, 0.9).ratio.mean == 30 / 20
    assert contest(ARMS[0], findings, PAPER_DTW, 0.99).ratio is None


def test_the_papers_measures_are_what_evaluating_each_checkpoint_gives(small):
    condition = plan_study(small, SIZE)[1]
    (finding,) = measure_study([condition], SAMPLING).entries
    folder, distance = condition.trials[0].folder, dtw_distance("exact")
    distances = []
    for number in (1, 2):
        (early,) = obbyrl.evaluate(folder, episodes=64, checkpoint=number, seed=number)
        paths = [each.positions.astype(float) for each in early.episodes if each.won][:25]
        distances += itertools.starmap(distance, itertools.combinations(paths, 2))
    assert (len(distances), finding.mean(CHECKPOINTS)) == (2 * 300, 2)
    assert finding.mean(PAPER_DTW) == pytest.approx(np.mean(distances))

    (last,) = obbyrl.evaluate(folder, episodes=64)
    states = np.concatenate([each.entropies.sum(1) for each in last.episodes])
    losses = [(np.mean(states**j) - target) ** 2 for j, target in enumerate([1, 2, 6, 24], 1)]
    assert [finding.mean(loss) for loss in LOSSES] == pytest.approx(losses, rel=1e-4)


def test_fewer_than_25_successes_give_no_dtw(small):
    (finding,) = measure_study(plan_study(small, SIZE)[:1], replace(SAMPLING, episodes=24)).entries
    assert finding.mean(measures.SUCCESS) > 0
    assert (finding.mean(PAPER_DTW), finding.mean(CHECKPOINTS)) == (None, 0)


def test_unfinished_and_damaged_runs_are_named_and_left_out(small, tmp_path):
    shutil.copytree(small, tmp_path / "out")
    damaged, whole, *_ = plan_study(tmp_path / "out", replace(SIZE, seeds=[0, 1]))
    min(damaged.trials[0].folder.rglob("step-*")).write_bytes(b"junk")
    findings = measure_study([damaged, whole], SAMPLING)
    assert [each.mean(CHECKPOINTS) for each in findings.entries] == [1, 2]
    reasons = [re.search("is (not finished|damaged)", each)[1] for each in findings.study.left_out]
    assert sorted(reasons) == ["damaged", "not finished", "not finished"]


def test_the_command_skips_finished_runs_and_writes_the_papers_figures(small, monkeypatch):
    monkeypatch.setattr("obbyrl.report.writing.FIGURES", {})
    monkeypatch.setattr("obbyrl.report.writing.DOTS_PER_INCH", 40)
    flags = ["--out", str(small), "--seeds=0", f"--steps={SIZE.steps}", "--episodes=64"]
    result = CliRunner().invoke(app, ["reproduce", "entropy", *flags, "--device=cpu"])
    assert result.exit_code == 0, result.output
    assert "0 trained, 4 already finished, 0 failed." in result.stdout

    numbers = json.loads((small / "results.json").read_text())
    bonus, moments = (each[PAPER_DTW.key]["mean"] for each in numbers["configurations"][:2])
    assert numbers["contests"][0]["ratio"]["mean"] == pytest.approx(moments / bonus)
    assert re.search(rf"bonus 0 +30.3 +{bonus:.0f} ", result.stdout)
    page = Path(numbers["page"]).read_text(encoding="utf-8")
    assert re.findall(r"<b>Figure (\w+):", page) == ["1", "2", "3a", "3b", "4", "5"]
    assert all(figure in page for figure in ("162.6", "205.973", f"{moments / bonus:.2f}"))


@pytest.mark.parametrize(
    "flag", ["--steps=many", "--seeds=five", "--dtw=rough", "--episodes=99999"]
)
def test_wrong_usage_is_refused_before_any_training(flag, tmp_path):
    result = CliRunner().invoke(app, ["reproduce", "entropy", "--out", str(tmp_path), flag])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
