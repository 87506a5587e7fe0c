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
from obbydsl.routes.automaton import gate_symbol, node_symbol
from obbydsl.routes.gates import Gate
from obbydsl.routes.halves import LATE
from obbydsl.routes.kernels.follow import NOWHERE, Atlas, Zone
from obbydsl.routes.network import Network, Spot
from obbydsl.routes.places import is_used_by_touch
from obbydsl.scene import Part, Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.scene.geometry import rotation_matrix

CELL = 0.5
"""The side of a floor's grid cells, in studs, unless that would make more than MOST_CELLS."""

MOST_CELLS = 1 << 22

AIR_MARGIN = 1.0
"""Studs that a floor's zone reaches below the floor, and above the top of a jump."""


class AtlasTables:
    """The arrays of an `Atlas`, on the host."""

    def __init__(self, scene: Scene, network: Network, gates: Sequence[Gate]) -> None:
        self._body = scene.character
        self._stride = self._body.walk_speed * scene.ticks_per_action / TICKS_PER_SECOND
        self._zones = Table(Zone)
        self._zone_symbols = Table(wp.int32, "i4")
        self._part_symbols = np.full(len(scene.parts), NOWHERE, dtype=np.int32)
        self._halfway = np.zeros((len(scene.parts), 4), dtype=np.float32)

        for number, gate in enumerate(gates):
            self._add_touch(gate.zone, gate_symbol(network, number), TOUCH)
        floors = self._add_spots(network) if len(network.graph) > 1 else []
        self._touch_zones = len(self._zones)
        for spots in sorted(
            floors + self._roofs(floors, network), key=lambda spots: -spots[0].place.high
        ):
            self._add_floor(spots)

    def upload(self, device: Any) -> Any:
        atlas = Atlas()
        atlas.zones = self._zones.upload(device)
        atlas.touch_zones = self._touch_zones
        atlas.zone_symbols = self._zone_symbols.upload(device)
        atlas.part_symbols = wp.array(self._part_symbols, dtype=wp.int32, device=device)
        atlas.halfway = wp.array(self._halfway, dtype=wp.vec4, device=device)
        return atlas

    def _add_spots(self, network: Network) -> list[list[Spot]]:
        """Add what is known by touch or by standing on it, and return the floors that are left."""
        by_part = defaultdict(list)
        for spot in network.spots:
            by_part[spot.place.solid.number].append(spot)
        floors = []
        for number, spots in by_part.items():
            spot, part = spots[0], spots[0].place.part
            if len({(piece.node, piece.halfway) for piece in spots}) > 1:
                floors.append(spots)
                continue
            self._part_symbols[number] = node_symbol(spot.node)
            self._halfway[number] = spot.halfway
            if is_used_by_touch(part):
                self._add_touch(part, _symbol_of(spot), self._stride if part.teleport else TOUCH)
        return floors

    def _roofs(self, floors: list[list[Spot]], network: Network) -> list[list[Spot]]:
        """Places within the zone of a floor, over which the air is theirs and not the floor's."""
        tree = shapely.STRtree([spot.place.outline for spot in network.spots])
        roofs = set()
        for floor in (spots[0].place for spots in floors):
            for index in tree.query(floor.solid.outline, predicate="intersects"):
                rise = network.spots[index].place.low - floor.high
                if self._body.size[1] <= rise <= self._body.jump_height + 2 * AIR_MARGIN:
                    roofs.add(index)
        return [[network.spots[index]] for index in sorted(roofs)]

    def _add_touch(self, part: Part, symbol: int, margin: float) -> None:
        """A zone where the body touches a part at rest, too deep to be crossed within one step."""
        to_local = np.array(rotation_matrix(part.rotation)).T
        body = np.array(self._body.size) / 2
        half = np.array(part.size) / 2 + np.abs(to_local) @ body + margin
        centre = np.array(part.position) - (0, body[1], 0)
        self._add_zone(centre, np.maximum(half, self._stride / 2), to_local, np.array([[symbol]]))

    def _add_floor(self, spots: Sequence[Spot]) -> None:
        """A zone as high as a jump, since a whole row of obstacles can be passed in the air."""
        floor = spots[0].place
        left, near, right, far = floor.solid.outline.bounds
        overhang = max(self._body.size[0], self._body.size[2]) / 2
        width, depth = right - left + 2 * overhang, far - near + 2 * overhang
        cell = max(CELL, math.sqrt(width * depth / MOST_CELLS))
        xs = _cell_centres(left - overhang, width, cell)
        zs = _cell_centres(near - overhang, depth, cell)
        grid = np.full((len(zs), len(xs)), NOWHERE)
        for margin in (overhang, 0.0):  # The body can stand with its centre beyond an edge.
            for spot in spots:
                _paint(grid, xs, zs, spot.place.outline.buffer(margin, 1), _symbol_of(spot))
        height = self._body.jump_height + 2 * AIR_MARGIN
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


def _symbol_of(spot: Spot) -> int:
    return node_symbol(spot.node, late=spot.halfway == LATE)


def _cell_centres(start: float, extent: float, cell: float) -> NDArray[Any]:
    count = math.ceil(extent / cell)
    return start + (np.arange(count) + 0.5) * extent / count


def _paint(
    grid: NDArray[Any], xs: NDArray[Any], zs: NDArray[Any], area: shapely.Geometry, symbol: int
) -> None:
    left, near, right, far = shapely.bounds(area)
    columns = slice(*np.searchsorted(xs, [left, right]))
    rows = slice(*np.searchsorted(zs, [near, far]))
    shapely.prepare(area)
    grid[rows, columns][shapely.intersects_xy(area, xs[columns], zs[rows, None])] = symbol
