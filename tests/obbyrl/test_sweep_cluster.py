import importlib.util
import json
import shutil
import subprocess
import sys
import threading

import pytest

import obbyrl
import ray_cluster
from obbydsl.errors import UsageError
from obbyrl.sweep import Resources, ray_workers
from obbyrl.sweep.cluster import demand
from obbyrl.sweep.mirror import Mirror
from obbyrl.sweep.remote import RemoteTrainer
from small_runs import SMALL
from small_sweeps import FLAGS, STEPS, rollouts, weights, write_files


@pytest.fixture
def isolated():
    if importlib.util.find_spec("ray") is None:
        pytest.skip("needs Ray: pip install 'obby[ray]'")
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("needs `unshare` and `ip`, to keep Ray off the network")
    trial = subprocess.run([*ray_cluster.ISOLATED, "true"], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"cannot make a network namespace for Ray: {trial.stderr.strip()}")
    return ray_cluster.ISOLATED


def test_a_sweep_on_two_nodes_survives_the_loss_of_one(isolated, tmp_path):
    write_files(tmp_path)
    sweep = ["gap.obby", *FLAGS, "--seeds=0..1", "--objective=moody:mood=waits"]
    sweep += ["--plugin=plugin.py", "--out=out", "--device=cpu", "--json"]
    done = subprocess.run(
        [*isolated, sys.executable, ray_cluster.__file__, *sweep],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=2 * ray_cluster.PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("lost its worker") == 1
    assert rollouts(tmp_path, "waits").count(0) == 2, "no run may start over"
    for seed, run in enumerate(json.loads(done.stdout)["runs"]):
        options = {"steps": STEPS, "seed": seed, "device": "cpu", **SMALL}
        here = obbyrl.train(tmp_path / "gap.obby", tmp_path / f"here-{seed}", **options)
        there = tmp_path / run["folder"]
        assert weights(there) == weights(here.folder)
        assert len(list(there.rglob("step-*"))) == 10
        assert len((there / "policies/gap/metrics.csv").read_text().splitlines()) == 11


@pytest.mark.parametrize("address", ["", " ", "local"])
def test_an_address_that_would_start_a_cluster_is_refused(address, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UsageError, match="a running cluster"), ray_workers(address):
        pass


@pytest.mark.parametrize(
    ("wanted", "cluster", "needs", "room"),
    [
        (Resources(), {"CPU": 8}, (1, 0), 8),
        (Resources(threads=3), {"CPU": 8}, (3, 0), 2),
        (Resources(), {"CPU": 32, "GPU": 2}, (1, 1), 2),
        (Resources(gpu_share=0.25), {"CPU": 32, "GPU": 2}, (1, 0.25), 8),
        (Resources(device="cpu"), {"CPU": 32, "GPU": 2}, (1, 0), 32),
    ],
)
def test_what_a_run_asks_of_a_cluster(wanted, cluster, needs, room):
    assert demand(wanted, cluster) == ({"num_cpus": needs[0], "num_gpus": needs[1]}, room)


def test_a_cluster_with_no_gpu_is_not_waited_for():
    with pytest.raises(UsageError, match="no room for a run of 1 CPU and a GPU"):
        demand(Resources(device="cuda"), {"CPU": 8})


def test_a_mirror_sends_only_changes_and_the_latest_checkpoint_first(tmp_path):
    names = ["c/latest.safetensors", "c/step-1.safetensors", "metrics.csv"]
    here, there = Mirror(tmp_path / "here"), Mirror(tmp_path / "there")
    here.take(dict.fromkeys([*names, ".lock", "c/.partial-1.safetensors"], b"1"))
    sent = Mirror(here.folder).changes()
    assert list(sent) == names
    there.take(sent)
    assert there.changes() == {}
    (there.folder / "metrics.csv").write_bytes(b"12")
    assert there.changes() == {"metrics.csv": b"12"}


def test_a_node_clears_its_scratch_folder_though_its_run_is_stuck(monkeypatch, tmp_path):
    unstuck = threading.Event()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("obbyrl.sweep.remote.train_here", lambda *arguments: unstuck.wait(60))
    monkeypatch.setattr("obbyrl.sweep.remote.SECONDS_BETWEEN_COPIES", 0)
    trainer = RemoteTrainer("cpu", 1, [])
    trainer.start({"run.json": b"{}"})
    assert any(tmp_path.rglob("run.json"))
    trainer.close()
    assert not any(tmp_path.iterdir())
    assert not trainer.news().ended
    unstuck.set()
