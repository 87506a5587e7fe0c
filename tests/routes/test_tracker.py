"""Following routes step by step in a kernel."""

import numpy as np
import pytest
import warp as wp

from obbydsl import load_level, parse_level
from obbydsl.errors import UsageError
from obbydsl.routes import RouteLabeller, RouteTracker
from obbydsl.routes.kernels.follow import RouteTable, follow_route, locate_kernel
from obbydsl.sim.kernels.build import build_cuda_binary, specialised_kernel

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


def follow(table: RouteTable, feet: wp.array2d[wp.vec3], states: wp.array[int]):
    episode = wp.tid()
    states[episode] = 0
    for step in range(feet.shape[1]):
        if states[episode] >= 0:
            states[episode] = follow_route(table, states[episode], feet[episode, step], -1)


FOLLOW = specialised_kernel(follow)


@pytest.fixture(scope="module")
def field():
    return RouteLabeller(load_level("lava_field"))


@pytest.fixture(scope="module")
def wanderings():
    """Paths that drift down the lava field, through pools and back on themselves."""
    strides = np.random.default_rng(0).normal((0, 0, -0.5), (2, 0, 2), (200, 200, 3))
    return np.clip(strides.cumsum(axis=1), (-29, 0.5, -90), (29, 0.5, 5)).astype(np.float32)


def end_states(tracker, feet, device):
    states = wp.zeros(len(feet), dtype=int, device=device)
    inputs = [tracker.table, wp.array(feet, dtype=wp.vec3, device=device), states]
    wp.launch(FOLLOW, len(feet), inputs, device=device)
    return states.numpy()


@pytest.mark.parametrize("device", DEVICES)
def test_a_complete_table_gives_the_labels_of_the_host(field, wanderings, device):
    tracker = RouteTracker(field, device)
    tracker.complete()
    labels = [tracker.label(state) for state in end_states(tracker, wanderings, device)]
    assert labels == field.label_all((feet, [-1] * len(feet)) for feet in wanderings)
    assert len(set(labels)) > 30
    assert set(labels) <= set(field.candidates(100))
    # The beginnings of routes: 1 + 3 + 3 + 12 + 12 + 48 + 48.
    assert len(tracker) == 127


@pytest.mark.parametrize("device", DEVICES)
def test_moves_are_worked_out_as_kernels_ask_for_them(field, wanderings, device):
    tracker = RouteTracker(field, device)
    few = wanderings[:3]
    assert end_states(tracker, few, device).max() < 0
    for _ in range(few.shape[1]):
        tracker.answer()
        states = end_states(tracker, few, device)
    assert list(map(tracker.label, states)) == field.label_all((feet, [-1] * 200) for feet in few)
    assert len(tracker) < 127


def test_a_table_of_a_billion_routes_is_refused():
    labeller = RouteLabeller(parse_level("spawn\nfor i in range(30) { fork }\ngoal"))
    with pytest.raises(UsageError, match="more than 8 routes"):
        RouteTracker(labeller, "cpu", width=8).complete()


def test_the_kernels_compile_for_cuda(tmp_path):
    for kernel in (FOLLOW, locate_kernel()):
        assert build_cuda_binary(kernel, tmp_path)[1].stat().st_size > 0
