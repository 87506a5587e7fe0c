"""The kernels on CUDA. Building them needs no GPU; running them does."""

import subprocess
import sys

import numpy as np
import pytest
import warp as wp

from driving import EVERY_FEATURE, simulator
from obbydsl import load_level
from obbydsl.errors import UsageError
from obbydsl.sim.device import resolve_device
from obbydsl.sim.kernels.build import build_cuda_binary
from obbydsl.sim.kernels.poses import poses_kernel
from obbydsl.sim.kernels.step import step_kernel
from random_levels import random_level, wandering


@pytest.mark.parametrize(
    "kernel", [step_kernel(EVERY_FEATURE), poses_kernel()], ids=["step", "poses"]
)
def test_it_builds_to_a_cuda_binary(kernel, tmp_path):
    source, binary = build_cuda_binary(kernel, tmp_path)
    assert "__global__" in source.read_text()
    assert binary.read_bytes().startswith(b"\x7fELF")


def test_choosing_a_device_is_silent():
    code = "from obbydsl.sim.device import resolve_device; resolve_device()"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert (result.stdout, result.stderr) == (b"", b"")


def test_a_device_that_is_not_there_is_refused():
    with pytest.raises(UsageError, match="no device `cuda:99` here; choose from: auto, cpu"):
        resolve_device("cuda:99")


@pytest.mark.cuda
@pytest.mark.parametrize("lively", [False, True])
def test_each_step_agrees_with_the_cpu(lively):
    """Rounding differs, so a graze can go either way: one step in 1,000 may miss the tolerance."""
    scenes = [random_level(seed) for seed in range(8)] if lively else [load_level("lava_field")]
    cpu, gpu = (simulator(scenes, 1024, device=device) for device in ("cpu", "cuda"))
    agreed = []
    for actions in wandering(0, 1024, 100):
        gpu.restore(cpu.save())
        ours, theirs = cpu.step(actions).numpy(), gpu.step(actions).numpy()
        near = np.abs(ours.position - theirs.position).max(axis=1) < 1e-3
        agreed.append(near & (ours.outcome == theirs.outcome))
        assert np.mean(np.abs(ours.observation - theirs.observation) < 1e-3) > 0.999
    assert np.mean(agreed) > 0.999


@pytest.mark.cuda
def test_a_step_can_be_captured_in_a_graph():
    eager, graphed = (simulator([load_level("lava_field")], 512, device="cuda") for _ in range(2))
    with wp.ScopedCapture(graphed.device) as capture:
        graphed.step()
    for actions in wandering(0, 512, 50):
        graphed.actions.assign(actions)
        wp.capture_launch(capture.graph)
        assert np.array_equal(
            eager.step(actions).position.numpy(), graphed.outputs.position.numpy()
        )
