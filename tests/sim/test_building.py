"""Loading kernels: the notice of a build, and a cache that cannot be written."""

import time

import pytest
import warp as wp

from obbydsl.errors import ObbyError
from obbydsl.sim.device import resolve_device
from obbydsl.sim.kernels import build
from obbydsl.sim.kernels.poses import poses_kernel


@pytest.fixture
def cpu():
    device = resolve_device("cpu")
    build.load(poses_kernel(), device, "the motion code")
    return device


@pytest.mark.parametrize("is_cached", [True, False])
def test_a_slow_load_is_announced_only_if_it_builds(cpu, monkeypatch, tmp_path, caplog, is_cached):
    monkeypatch.setattr(build, "SLOW_SECONDS", 0.0)
    monkeypatch.setattr(wp, "load_module", lambda *_, **__: time.sleep(0.2))
    if not is_cached:
        monkeypatch.setattr(wp.config, "kernel_cache_dir", str(tmp_path))
    build.load(poses_kernel(), cpu, "the motion code")
    assert ("Building the motion code" in caplog.text) != is_cached


def test_a_cache_that_cannot_be_written_is_named(cpu, monkeypatch, tmp_path):
    def nothing(rows: wp.array[int]):
        rows[0] = 0

    (tmp_path / "file").touch()
    monkeypatch.setattr(wp.config, "kernel_cache_dir", str(tmp_path / "file"))
    with pytest.raises(ObbyError, match=r"Not a directory.*WARP_CACHE_PATH"):
        build.load(build.specialised_kernel(nothing), cpu, "nothing")
