"""Where a level's gates stand in its network, and in what order."""

from dataclasses import dataclass

import numpy as np
import shapely

from obbydsl.routes.network import Network
from obbydsl.routes.solids import solid_of
from obbydsl.scene import Part, Scene
from obbydsl.scene.geometry import dot, rotation_matrix, subtract, transpose


@dataclass(frozen=True)
class Gate:
    part: Part
    node: int
    """The node of the network that it stands in."""

    def is_abreast_of(self, other: "Gate") -> bool:
        """Whether the two stand side by side across the course, so that a route takes only one."""
        size = self.part.size
        thinnest = 0 if size[0] < size[2] else 2
        normal = transpose(rotation_matrix(self.part.rotation))[thinnest]
        offset = subtract(other.part.position, self.part.position)
        in_line = abs(dot(offset, normal)) <= size[thinnest] / 2
        return self.node == other.node and in_line and abs(offset[1]) < size[1]


def find_gates(scene: Scene, network: Network) -> tuple[Gate, ...]:
    outlines = [spot.place.outline for spot in network.spots]
    low, high = np.array([(spot.place.low, spot.place.high) for spot in network.spots]).T
    gates = []
    for number, part in enumerate(scene.parts):
        if part.gate:
            solid = solid_of(number, part)
            sill = solid.top if part.solid else solid.bottom
            across = shapely.distance(outlines, solid.outline.centroid)
            apart = np.hypot(across, np.maximum(low - sill, sill - high).clip(0))
            gates.append(Gate(part, network.spots[apart.argmin()].node))
    return tuple(gates)
