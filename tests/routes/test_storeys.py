import numpy as np
import pytest
import shapely

from obbydsl.routes.storeys import Storeys


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_what_comparing_every_pair_finds_and_leaves_out_far_storeys(seed):
    random = np.random.default_rng(seed)
    x, z = random.uniform(0, 30, (2, 300))
    outlines = shapely.box(x, z, x + 5, z + 5)
    low = random.uniform(-2000, 2000, 300)
    high = low + random.exponential(40, 300)
    bottom = random.uniform(-1000, 1000)
    asked, found = Storeys(outlines, low, high).near(outlines[:50], bottom, bottom + 150)

    on_map = shapely.intersects(outlines[:50, None], outlines)
    wanted = np.argwhere(on_map & (low <= bottom + 150) & (high >= bottom)).tolist()
    pairs = list(zip(asked.tolist(), found.tolist(), strict=True))
    assert wanted and set(map(tuple, wanted)) <= set(pairs)
    assert pairs == sorted(set(pairs))
    assert len(pairs) < on_map.sum() / 5
