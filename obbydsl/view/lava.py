"""The picture that lava is wrapped in: hot seams between cooler plates, which tiles."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from obbydsl.view.solids import Points, Quads, normals

TILE_STUDS = 40.0
PIXELS = 256
CELLS = 10
_HEATS = (0.0, 0.35, 0.7, 1.0)
_COLORS = ((214, 44, 14), (244, 78, 16), (255, 132, 24), (255, 208, 84))


@cache
def lava_image() -> NDArray[np.uint8]:
    steps = (np.arange(PIXELS, dtype=np.float32) + 0.5) * CELLS / PIXELS
    x, y = np.meshgrid(steps, steps)
    wave = 2 * np.pi / CELLS
    x, y = x + 0.16 * np.sin(7 * wave * y), y + 0.16 * np.sin(6 * wave * x)
    seam = np.exp(-_distance_to_seam(x, y) * 6.5)
    warmth = np.sin(2 * wave * x + 2 * np.sin(wave * y)) * np.sin(3 * wave * y + np.sin(wave * x))
    heat = 0.2 + 0.16 * warmth + seam * (0.55 + 0.2 * warmth)
    channels = [np.interp(heat, _HEATS, channel) for channel in zip(*_COLORS, strict=True)]
    return np.stack(channels, axis=-1).astype(np.uint8)


def lava_coordinates(quads: Quads) -> Points:
    """Where each corner lies in the picture: as seen along the axis nearest to its normal."""
    facing = np.abs(normals(quads)).argmax(axis=1)
    others = np.array([(1, 2), (0, 2), (0, 1)])[facing]
    return np.take_along_axis(quads, others[:, None], axis=2).reshape(-1, 2) / TILE_STUDS


def lava_tints(quads: Quads) -> NDArray[np.uint8]:
    """RGBA to multiply the picture by: a sea is dimmed, so that the course stands out from it."""
    sides = np.linalg.norm(np.diff(quads[:, :3], axis=1), axis=2)
    vastness = np.interp(sides.min(axis=1), (24.0, 60.0), (0.0, 1.0))
    tints = 255 - vastness[:, None, None] * np.tile((62, 92, 70, 0), (4, 1))
    return np.asarray(tints, dtype=np.uint8)


def _distance_to_seam(x: NDArray[np.floating], y: NDArray[np.floating]) -> Points:
    """How much nearer the nearest of some scattered points is than the next."""
    jitter = np.random.default_rng(0).uniform(0.05, 0.95, (2, CELLS, CELLS))
    distances = []
    for column in np.floor(x).astype(int) + np.arange(-1, 2)[:, None, None]:
        for row in np.floor(y).astype(int) + np.arange(-1, 2)[:, None, None]:
            right, down = jitter[:, column % CELLS, row % CELLS]
            distances.append(np.hypot(column + right - x, row + down - y))
    nearest, second = np.partition(distances, 1, axis=0)[:2]
    return np.asarray(second - nearest)
