import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import obbyrl
from obbydsl.errors import UsageError
from obbyrl.objectives.registry import OBJECTIVES
from obbyrl.sweep import Grid, Resources, local_workers, plan_sweep, read_grid, run_sweep
from obbyrl.sweep.dispatch import MOST_LOSSES, state_of
from obbyrl.sweep.local import seats
from obbyrl.sweep.workers import WorkerLost, train_here
from small_sweeps import AXES, GAP, rollouts, weights, write_files

OUT = Path("out")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path)
    yield
    OBJECTIVES.pop("moody", None)


def grid(**axes):
    return Grid(["gap.obby"], AXES | axes)


def folders(grid):
    return [trial.folder.relative_to(OUT).as_posix() for trial in plan_sweep(grid, OUT)]


class InProcess:
    """A worker that saves a test the start of a process. It is lost on the given calls."""

    def __init__(self, lost_on=()):
        self.calls, self.lost_on = 0, lost_on

    def train(self, run, watcher):
        self.calls += 1
        if self.calls in self.lost_on:
            raise WorkerLost("it vanished")
        assert train_here(run.folder, "cpu", 1, watcher) is None

    def stop(self):
        pass

    close = stop


def sweep_here(grid, worker=None):
    results = run_sweep(plan_sweep(grid, OUT), lambda runs: [worker or InProcess()])
    return [result.status for result in results]


def test_every_combination_comes_once_and_a_param_only_where_a_level_has_it():
    settings = {"objective": ["bonus", "bonus:weight=0.01", "moments:order=2"], "seed": [0, 1]}
    planned = folders(Grid(["gap.obby", "first_steps"], settings, {"gap": [1, 2]}))
    conditions = ["bonus", "moments,order=2"]
    homes = [f"first_steps/{each}" for each in conditions]
    homes += [f"gap/{each},gap={gap}" for each in conditions for gap in (1, 2)]
    assert sorted(planned[:6]) == sorted(f"{home}/seed-0" for home in homes)
    assert sorted(planned[6:]) == sorted(f"{home}/seed-1" for home in homes)
    assert not OUT.exists()


def test_a_run_is_known_by_what_it_trains():
    assert sweep_here(grid()) == ["trained"]
    (OUT / "gap/bonus").rename(OUT / "gap/renamed")
    Path("gap.obby").write_text("# A comment moves every line.\n" + GAP)
    assert sweep_here(grid(seed=[0, 1], clip=[0.2])) == ["skipped", "trained"]
    assert folders(grid(seed=[1])) == ["gap/renamed/seed-1"]

    (OUT / "gap/renamed").rename(OUT / "gap/bonus")
    assert folders(grid(clip=[0.3])) == ["gap/bonus+2/seed-0"]
    Path("gap.obby").write_text(GAP.replace("12, 1, 4", "12, 1, 5"))
    assert folders(grid()) == ["gap/bonus+2/seed-0"]


def test_a_folder_of_someone_elses_is_left_alone():
    (OUT / "gap/bonus/seed-0").mkdir(parents=True)
    (OUT / "gap/bonus/seed-0/notes.txt").touch()
    assert folders(grid()) == ["gap/bonus/seed-0+2"]


def test_an_unfinished_run_resumes_to_the_same_weights():
    sweep_here(grid())
    (trial,) = plan_sweep(grid(), OUT)
    unbroken = weights(trial.folder)
    for checkpoint in sorted(trial.folder.rglob("*.safetensors")):
        if not checkpoint.name.endswith("512.safetensors"):
            checkpoint.unlink()
    assert state_of(trial) == "unfinished"
    assert sweep_here(grid()) == ["trained"]
    assert weights(trial.folder) == unbroken


def test_a_run_that_keeps_losing_workers_fails_alone():
    worker = InProcess(lost_on=range(1, MOST_LOSSES + 2))
    assert sweep_here(grid(seed=[0, 1]), worker) == ["failed", "trained"]
    assert worker.calls == MOST_LOSSES + 2


def test_local_processes_outlast_a_failing_plugin_and_a_killed_worker(tmp_path):
    obbyrl.load_plugin(Path("plugin.py"))
    trials = plan_sweep(grid(objective=["moody:mood=raises", "moody:mood=faints", "bonus"]), OUT)
    hire = local_workers(Resources(jobs=1, device="cpu"), [Path("plugin.py")])
    raised, fainted, plain = run_sweep(trials, hire)
    assert [each.status for each in (raised, fainted, plain)] == ["failed", "trained", "trained"]
    assert raised.error.startswith("plugin.py:")
    assert raised.error.endswith("KeyError: 'no such thing'")
    assert rollouts(tmp_path, "faints") == [0, 1, 2, 3, 4, 5, 5, 6, 7, 8, 9]
    assert weights(fainted.folder) == weights(plain.folder)


@pytest.mark.parametrize(
    ("wanted", "runs", "gpus", "expected"),
    [
        (Resources(), 10, [], [(None, 1)] * 4),
        (Resources(), 2, [], [(None, 2)] * 2),
        (Resources(threads=3), 10, [], [(None, 3)]),
        (Resources(jobs=6), 10, [], [(None, 1)] * 6),
        (Resources(), 10, ["2", "5"], [("2", 2), ("5", 2)]),
        (Resources(gpu_share=0.5), 3, ["2", "5"], [("2", 1), ("5", 1), ("2", 1)]),
    ],
)
def test_four_cores_are_shared_out(wanted, runs, gpus, expected):
    assert seats(wanted, runs, 4, gpus) == expected


def test_a_file_gives_axes_settings_and_levels_beside_it():
    Path("study").mkdir()
    shutil.move("gap.obby", "study")
    Path("study/a.toml").write_text(
        "width = 8\nclip = 0.1\n[levels.gap]\nwidth = 24\n"
        '[sweep]\nlevels = ["gap.obby", "first_steps"]\nseed = "1..2"\nclip = [0.3]\n'
        'objective = [{ name = "moments", order = 3 }]\nvariants = "4..5"\n'
    )
    read = read_grid(Path("study/a.toml"))
    planned = [trial.policy for trial in plan_sweep(read, OUT)]
    assert [(p.key, p.settings.seed, p.settings.width, p.settings.clip) for p in planned] == [
        (key, seed, width, 0.3)
        for seed in (1, 2)
        for key, width in [("gap", 24), ("first_steps", 8)]
    ]
    assert planned[0].levels[0].objective.parameters["order"] == 3
    together, _ = plan_sweep(replace(read, shared=True, config=None), OUT)
    assert [[scene.variant for scene in each.scenes] for each in together.families] == [[4, 5]] * 2


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("seeds = [1]", r"a.toml: \[sweep\]: there is no setting `seeds`; did you mean `seed`"),
        ("width = [8, 0]", r"a.toml: \[sweep\]: `width`"),
        ("width = []", "`width` needs a list"),
        ('seed = "3..1"', "A <= B"),
        ('seed = "0..999999999999"', "limit of 10,000"),
        ('seed = "0..9999"\nwidth = [8, 16]', "20,000 runs"),
        ("params = 3", "must be a table"),
        ("params.gapp = [1]", "gapp"),
        ('shared = "no"', "true or false"),
    ],
)
def test_a_wrong_file_names_its_fault(lines, message):
    Path("a.toml").write_text(f'[sweep]\nlevels = "gap.obby"\n{lines}\n')
    with pytest.raises(UsageError, match=message):
        plan_sweep(read_grid(Path("a.toml")), OUT)


def test_new_runs_beside_plain_ones_get_a_folder_each():
    settings = {name: value for name, (value,) in AXES.items()}
    for name, objective in {"a": "bonus", "b": "moments"}.items():
        obbyrl.create_run("gap.obby", OUT / name, settings=settings | {"objective": objective})
    assert len(set(folders(grid(objective=["bonus", "moments"], seed=[0, 1])))) == 4


def test_a_folder_that_another_run_took_meanwhile_is_refused():
    (narrow,), (wide,) = (plan_sweep(grid(width=[width]), OUT) for width in (8, 16))
    (first,), (second,) = (run_sweep([each], lambda runs: [InProcess()]) for each in (narrow, wide))
    assert (first.status, second.status) == ("trained", "failed")
    assert "holds a run with other levels or settings" in second.error
