"""Compiling a route network into the tables that tell a kernel where a character is."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
import warp as wp
from numpy.typing import ArrayLike, NDArray

from obbydsl.compile.reach import TOUCH
from obbydsl.compile.table import Table
from obbydsl.routes.gates import Gate
from obbydsl.routes.kernels.follow import NOWHERE, Atlas, Zone
from obbydsl.routes.network import Network
from obbydsl.routes.places import Place, is_used_by_touch
from obbydsl.scene import Part, Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.scene.geometry import rotation_matrix

CELL = 0.5
"""The side of a floor's grid cells, in studs, unless that would make more than MOST_CELLS."""

MOST_CELLS = 1 << 22


class AtlasTables:
    """The arrays of an `Atlas`, on the host."""

    def __init__(self, scene: Scene, network: Network, gates: Sequence[Gate]) -> None:
        self._body = scene.character
        self._stride = self._body.walk_speed * scene.ticks_per_action / TICKS_PER_SECOND
        self._zones = Table(Zone)
        self._zone_symbols = Table(wp.int32, "i4")
        self._part_symbols = np.full(len(scene.parts), NOWHERE, dtype=np.int32)

        numbers = scene.part_numbers()
        floors = self._add_places(network, gates)
        for symbol, gate in enumerate(gates, len(network.graph)):
            self._part_symbols[numbers[gate.part.name]] = symbol
        self._touch_zones = len(self._zones)
        for pieces in sorted(floors, key=lambda pieces: -pieces[0][0].high):
            self._add_floor(pieces)

    def upload(self, device: Any) -> Any:
        atlas = Atlas()
        atlas.zones = self._zones.upload(device)
        atlas.touch_zones = self._touch_zones
        atlas.zone_symbols = self._zone_symbols.upload(device)
        atlas.part_symbols = wp.array(self._part_symbols, dtype=wp.int32, device=device)
        return atlas

    def _add_places(self, network: Network, gates: Sequence[Gate]) -> list[list[tuple[Place, int]]]:
        """Add what is known by touch or by standing on it, and return the floors that are left."""
        for symbol, gate in enumerate(gates, len(network.graph)):
            self._add_touch(gate.part, symbol, TOUCH)
        by_part = defaultdict(list)
        for place, node in network.places:
            by_part[place.solid.number].append((place, node))
        floors = []
        for number, pieces in by_part.items():
            place, node = pieces[0]
            if any(other != node for _, other in pieces):
                floors.append(pieces)
                continue
            self._part_symbols[number] = node
            if is_used_by_touch(place.part) and len(network.graph) > 1:
                self._add_touch(place.part, node, self._stride if place.part.teleport else TOUCH)
        return floors

    def _add_touch(self, part: Part, symbol: int, margin: float) -> None:
        """A zone where the body touches a part at rest, too deep to be crossed within one step."""
        to_local = np.array(rotation_matrix(part.rotation)).T
        body = np.array(self._body.size) / 2
        half = np.array(part.size) / 2 + np.abs(to_local) @ body + margin
        centre = np.array(part.position) - (0, body[1], 0)
        self._add_zone(centre, np.maximum(half, self._stride / 2), to_local, np.array([[symbol]]))

    def _add_floor(self, pieces: Sequence[tuple[Place, int]]) -> None:
        """A zone as high as a jump, since a whole row of obstacles can be passed in the air."""
        floor = pieces[0][0]
        left, near, right, far = floor.solid.outline.bounds
        overhang = max(self._body.size[0], self._body.size[2]) / 2
        width, depth = right - left + 2 * overhang, far - near + 2 * overhang
        cell = max(CELL, math.sqrt(width * depth / MOST_CELLS))
        xs = _cell_centres(left - overhang, width, cell)
        zs = _cell_centres(near - overhang, depth, cell)
        grid = np.full((len(zs), len(xs)), NOWHERE)
        for margin in (overhang, 0.0):  # The body can stand with its centre beyond an edge.
            for place, node in pieces:
                _paint(grid, xs, zs, place.outline.buffer(margin, 1), node)
        height = self._body.jump_height + 2 * self._body.step_height + 1
        centre = ((left + right) / 2, floor.high + self._body.jump_height / 2, (near + far) / 2)
        self._add_zone(centre, np.array([width, height, depth]) / 2, np.eye(3), grid)

    def _add_zone(
        self, centre: ArrayLike, half: ArrayLike, to_local: ArrayLike, grid: NDArray[Any]
    ) -> None:
        rows, columns = grid.shape
        self._zones.add(
            centre=centre,
            half=half,
            to_local=to_local,
            first_symbol=len(self._zone_symbols),
            columns=columns,
            rows=rows,
        )
        self._zone_symbols.extend(grid.ravel())


def _cell_centres(start: float, extent: float, cell: float) -> NDArray[Any]:
    count = math.ceil(extent / cell)
    return start + (np.arange(count) + 0.5) * extent / count


def _paint(
    grid: NDArray[Any], xs: NDArray[Any], zs: NDArray[Any], area: shapely.Geometry, node: int
) -> None:
    left, near, right, far = shapely.bounds(area)
    columns = slice(*np.searchsorted(xs, [left, right]))
    rows = slice(*np.searchsorted(zs, [near, far]))
    shapely.prepare(area)
    grid[rows, columns][shapely.intersects_xy(area, xs[columns], zs[rows, None])] = node
