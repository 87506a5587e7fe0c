"""Exploring and adapting as runs: their files, resuming, evaluation and reports."""

import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import obbyrl
from obbydsl import load_level, parse_level
from obbydsl.errors import ObbyError, UsageError
from obbydsl.scene import Camera, Sensors
from obbydsl.sim import Simulator
from obbyrl.evaluation.runs import load_policy
from obbyrl.graphs import Graphed
from obbyrl.report import load_study, write_report
from obbyrl.runs.checkpoints import read_checkpoint
from obbyrl.runs.metrics import read_metrics
from obbyrl.sweep.mirror import Mirror
from obbyrl.worldmodel.settings import Adaptation, Recipe, Settings
from obbyrl.worldmodel.storage import load_replay
from small_runs import ROLLOUT, SMALL, stroll
from small_worlds import TINY, TINY_EXPLORER, YARD

ABLE = {"sequences": 64, "starts": 64, "horizon": 3, "death_weight": 2, "model_learning_rate": 0.01}
ABLE_EXPLORER = {**ABLE, "width": 32, "model_width": 64, "memory": 32}
SMALL_SEER = {
    "steps": 490_000,
    "worlds": 128,
    "updates": 1400,
    "sequences": 64,
    "sequence_length": 4,
    "starts": 128,
    "horizon": 5,
    "latent": 4,
    "memory": 32,
    "learning_rate": 0.003,
    "model_learning_rate": 0.005,
    "death_weight": 5,
    "evenness": 1,
    "precision": "fp32",
}


def explore(out, device="cpu", **options):
    return obbyrl.explore(parse_level(YARD), out, device=device, **TINY_EXPLORER | options)


def adapt(run, out, task="porch", device="cpu", **options):
    return obbyrl.adapt(run, task, out, device=device, **TINY | options)


def last(run):
    return read_checkpoint(run.checkpoints(run.manifest.policies[0]).find(None))


def metrics(run):
    rows = read_metrics(run.policy_folder(run.manifest.policies[0]))
    return [{**row, "seconds": None} for row in rows]


def assert_alike(run, other):
    ours, theirs = last(run).arrays, last(other).arrays
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if not np.array_equal(ours[name], theirs[name])] == []
    assert metrics(run) == metrics(other)


def stop_at(updates):
    def watch(progress):
        if progress.updates == updates:
            raise KeyboardInterrupt

    return watch


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    return explore(tmp_path_factory.mktemp("explored"))


@pytest.fixture(scope="module")
def few_shot(explored, tmp_path_factory):
    return adapt(explored, tmp_path_factory.mktemp("few_shot"), shots=21, updates=80)


def test_a_resumed_explorer_ends_as_an_unbroken_one(explored, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        explore(tmp_path, watcher=stop_at(40))
    with pytest.raises(ObbyError, match="has not finished: go on with `obby train --resume"):
        adapt(tmp_path, tmp_path / "adapted")
    stale = tmp_path / "policies/yard/replay/entries-0-1.safetensors"
    stale.touch()
    assert_alike(obbyrl.resume(tmp_path, device="cpu"), explored)
    assert not stale.exists()


def test_an_adaptation_resumes_elsewhere_without_its_source(explored, few_shot, tmp_path):
    source = shutil.copytree(explored.folder, tmp_path / "source")
    with pytest.raises(KeyboardInterrupt):
        adapt(source, tmp_path / "here", shots=21, updates=80, watcher=stop_at(120))
    shutil.rmtree(source)
    Mirror(tmp_path / "there").take(Mirror(tmp_path / "here").changes())
    assert_alike(obbyrl.resume(tmp_path / "there", device="cpu"), few_shot)


def test_shots_can_be_added_to_a_zero_shot_run_afterwards(explored, few_shot, tmp_path):
    zero_shot = adapt(explored, tmp_path / "zero", updates=80)
    rows = metrics(zero_shot)
    assert_alike(obbyrl.adapt(zero_shot, out=tmp_path / "few", shots=21, device="cpu"), few_shot)
    assert (metrics(zero_shot), last(zero_shot).status.steps) == (rows, 0)


def test_an_explorer_can_be_lengthened_and_an_adaptation_cannot(explored, few_shot, tmp_path):
    run = obbyrl.resume(shutil.copytree(explored.folder, tmp_path / "a"), steps=4500, device="cpu")
    assert (last(run).status.updates, last(run).status.steps // 100) == (60, 45)
    short = obbyrl.resume(explore(tmp_path / "b", updates=10), steps=6000, device="cpu")
    assert last(short).status.steps >= 6000
    with pytest.raises(UsageError, match="an adaptation takes no steps"):
        obbyrl.resume(few_shot, steps=4500, device="cpu")


def test_zero_shot_learns_a_task_without_a_simulator_step(tmp_path, monkeypatch):
    source = explore(tmp_path / "a", method="random", steps=20_000, updates=300, **ABLE_EXPLORER)
    with monkeypatch.context() as patch:
        patch.setattr(Simulator, "step", None)
        run = adapt(source, tmp_path / "b", updates=200, **ABLE)
    (result,) = obbyrl.evaluate(run, episodes=200, device="cpu")
    (before,) = obbyrl.evaluate(run, episodes=200, checkpoint=1, device="cpu")
    assert result.steps == 0
    assert before.success_rate < 0.7
    assert result.success_rate > 0.9
    assert all(each.positions[-1, 2] >= 4.9 for each in result.episodes if each.won)
    assert (result.episodes[0].actions[:4] == result.episodes[0].actions[0]).all()


def test_a_part_that_was_never_touched_is_warned_of(explored, tmp_path, caplog):
    adapt(explored, tmp_path / "porch", updates=1)
    assert "never touched" not in caplog.text
    brief = explore(tmp_path / "brief", steps=1, updates=1)
    adapt(brief, tmp_path / "unseen", updates=1)
    assert "The explorer never touched `porch`" in caplog.text


def test_shots_add_exactly_so_many_episodes(few_shot):
    paths = sorted((few_shot.folder / "policies/yard/replay").glob("entries-*"))
    assert sum(load_file(path)["is_first"].sum() for path in paths) == 21
    assert [row["steps"] > 0 for row in metrics(few_shot)] == [False] * 4 + [True] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "porch"}, "`plan2explore` explores with no task"),
        ({"method": "dreamers"}, "there is no method `dreamers`"),
        ({"method": "dreamer", "task": "attic"}, "there is no part `attic`"),
        ({"horizn": 3}, "there is no setting `horizn`"),
        ({"steps": 10**9}, "over the limit"),
    ],
)
def test_a_bad_request_writes_nothing(options, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        explore(tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_only_a_whole_explorer_can_be_adapted(explored, few_shot, tmp_path):
    ppo = obbyrl.create_run(stroll(), tmp_path / "ppo", settings=SMALL | {"steps": ROLLOUT})
    for run, message in ((ppo, "has no world model"), (few_shot, "is an adaptation")):
        with pytest.raises(UsageError, match=message):
            adapt(run, tmp_path / "out")
    with pytest.raises(UsageError, match="`latent`: it belongs to the run that is adapted"):
        adapt(explored, tmp_path / "out", latent=8)
    with pytest.raises(UsageError, match="over the limit"):
        adapt(explore(tmp_path / "seer", depth=True, updates=1), tmp_path / "out", shots=10**6)

    copy = shutil.copytree(explored.folder, tmp_path / "copy")
    first, _ = sorted(copy.glob("policies/yard/replay/*"))
    first.write_bytes(first.read_bytes()[:-1] + b"?")
    with pytest.raises(ObbyError, match=f"{first.name} is damaged"):
        adapt(copy, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_adaptations_of_two_explorers_differ_though_their_own_seeds_do_not():
    adaptation = Adaptation(task="goal", settings=Settings(seed=0))
    explorers = (Recipe(method="random", settings=Settings(seed=seed)) for seed in range(3))
    traits = [each.model_copy(update={"adaptation": adaptation}).traits() for each in explorers]
    assert [each.get("explorer_seed") for each in traits] == [None, 1, 2]


def test_a_report_shows_world_models(explored, few_shot, tmp_path, monkeypatch):
    monkeypatch.setattr("obbyrl.report.writing.DOTS_PER_INCH", 30)
    study = load_study([explored.folder, few_shot.folder], episodes=4, device="cpu")
    explorer, adapted = study.levels[0].configurations
    assert (explorer.label, adapted.label) == (
        "plan2explore",
        "plan2explore few-shot task=porch, shots=21",
    )
    assert explorer.seeds[0].figures["explored_cells"] == len(explorer.portrait.cells)
    visited = {(x, z) for x, z, _ in explorer.portrait.cells}
    assert {(x, z) for x, z, _ in explorer.portrait.disagreement} - {(1, 1)} <= visited
    rollouts = explorer.portrait.rollouts
    assert np.array_equal(rollouts.real[0], rollouts.imagined[0])
    assert not np.array_equal(rollouts.real[1], rollouts.imagined[1])

    others = ("results", "curves", "entropy", "training-paths", "final-paths", "exploration")
    write_report(study, tmp_path / "page.html", without=others)
    pictures = {path.stem for path in tmp_path.glob("page-files/*.png")}
    assert pictures == {"yard-cells", "yard-disagreement", "yard-imagined-paths"}
    assert "Imagined against real rollouts" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_depth_image_form_learns_a_starter_level(tmp_path):
    """So short a run leaves about one seed in five unfinished, by the processor's rounding."""
    sensors = Sensors(camera=Camera(width=8, height=8))
    scene = load_level("first_steps").model_copy(update={"sensors": sensors})
    options = {"method": "dreamer", "depth": True, "device": "cpu", **SMALL_SEER}

    def success(run, checkpoint):
        (result,) = obbyrl.evaluate(run, episodes=200, checkpoint=checkpoint, device="cpu")
        return result.success_rate

    runs = (obbyrl.explore(scene, tmp_path / str(n), seed=n, **options) for n in (1, 2, 3))
    run = next(run for run in runs if success(run, 10) > 0.8)
    (record,) = run.manifest.policies
    assert record.sensors.rays == 0
    assert success(run, 1) < 0.05

    model = load_policy(run, record)[0].agent.model
    replay = load_replay(run, record, last(run).arrays, torch.device("cpu"))
    entries = replay.pick(replay.sequences(torch.arange(0, replay.size, 50), 3))
    images = entries.senses[-1, :, -64:].float()
    with torch.no_grad():
        decoded = model.decode(model.observe(entries).states.features[-1])[:, -64:]
    assert (decoded - images).square().mean() < 0.5 * images.var(0).mean()


@pytest.mark.cuda
@pytest.mark.parametrize("depth", [False, True])
def test_exploring_and_adapting_on_cuda(depth, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        explore(
            tmp_path / "a",
            "cuda",
            depth=depth,
            steps=20_000,
            updates=400,
            watcher=stop_at(100),
            **ABLE_EXPLORER,
        )
    source = obbyrl.resume(tmp_path / "a", device="cuda")
    run = adapt(source, tmp_path / "b", device="cuda", shots=20, updates=300, **ABLE)
    for device in ("cuda", "cpu"):
        assert obbyrl.evaluate(run, episodes=200, device=device)[0].success_rate > 0.8
    study = load_study([source.folder], episodes=4, device="cuda")
    assert len(study.levels[0].configurations[0].portrait.disagreement)


@pytest.mark.cuda
def test_cuda_graphs_give_what_eager_calls_do(tmp_path, monkeypatch):
    def adapted_weights(name):
        source = explore(tmp_path / name, "cuda", precision="fp32")
        run = adapt(source, tmp_path / f"{name}-adapted", device="cuda", precision="fp32")
        return load_policy(run, run.manifest.policies[0])[0].agent.state()

    graphed = adapted_weights("graphed")
    monkeypatch.setattr(Graphed, "__call__", lambda self: self._job())
    torch.testing.assert_close(graphed, adapted_weights("eager"))
