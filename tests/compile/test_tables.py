"""The compiler's tables: the grid, swept bounds and the choice of kernel."""

import numpy as np
import pytest

from obbydsl import parse_level
from obbydsl.compile import compile_levels, feature_names
from obbydsl.compile.bounds import swept_box
from obbydsl.compile.grid import ENTRIES_PER_PART, build_grid
from obbydsl.sim import Timeline
from random_levels import random_level


@pytest.mark.parametrize(("spread", "size"), [(30, 10), (1e6, 10), (3000, 5000)])
def test_a_cell_lists_every_box_that_holds_a_point_in_it(spread, size):
    rng = np.random.default_rng(0)
    low = rng.uniform(-spread, spread, (500, 3))
    high = low + rng.uniform(0, size, (500, 3))
    grid = build_grid(low, high, 4.0)
    assert len(grid.entries) <= 500 * ENTRIES_PER_PART
    for point in rng.uniform(low, high):
        place = np.floor(point / grid.cell_size).astype(int)
        start, end = grid.spans[np.ravel_multi_index(place, grid.shape, mode="wrap")]
        listed = grid.entries[start:end]
        assert np.all(np.diff(listed) > 0)
        assert set(listed) >= set(np.flatnonzero(np.all((low <= point) & (point <= high), axis=1)))


@pytest.mark.parametrize("seed", range(5))
def test_moving_parts_keep_within_their_swept_boxes_and_top_speeds(seed):
    scene = random_level(seed)
    signs = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    local = signs * np.array([part.size for part in scene.parts])[:, None] / 2
    timeline = Timeline(scene)
    poses = [timeline.at(seconds) for seconds in np.arange(300) / 50]
    corners = np.array([local @ now.rotations.mT + now.positions[:, None] for now in poses])
    for number, part in enumerate(scene.parts):
        low, high = swept_box(part)
        assert np.all(corners[:, number] > np.array(low) - 1e-3)
        assert np.all(corners[:, number] < np.array(high) + 1e-3)
        if all(motion.repeat != "loop" for motion in part.motions):
            speeds = np.linalg.norm(np.diff(corners[:, number], axis=0), axis=-1) * 50
            assert speeds.max() <= part.top_speed + 1e-2


@pytest.mark.parametrize(
    ("part", "features"),
    [
        ("block { ahead: N, rotate: (N, 0, 0), bounce }", ["boxes"]),
        ("ball { ahead: N }", ["boxes", "shapes"]),
        ("block { ahead: 2, move { by: (N, 0, 0), period: 4s } }", ["boxes", "dynamics"]),
        ("crate { on: here, right: 4 + N }", ["boxes", "dynamics", "crates"]),
    ],
)
@pytest.mark.parametrize("number", ["0", "7"])
def test_the_kernel_depends_on_kinds_of_part_and_on_no_number(part, features, number):
    text = "level { sensors { rays: N } }\nspawn { size: (30, 1, 30) }\n" + part + "\ngoal"
    compiled = compile_levels([parse_level(text.replace("N", number))])
    assert feature_names(compiled.features) == features


def test_crates_do_not_coarsen_the_grids():
    course = "spawn { size: (60, 1, 9) }\nfor i in range(2000) { block { ahead: 4 } }\ngoal\n"
    crates = "for i in range(8) { crate { on: spawn, right: 6 + 3 * i, size: (2, 2, 2) } }"
    tables = compile_levels([parse_level(course + crates)]).tables
    assert np.diff(tables.cells.rows()).max() < 40
