"""Where a level's gates stand in its network, and in what order."""

from dataclasses import dataclass

import numpy as np
import shapely

from obbydsl.routes.network import Network
from obbydsl.routes.solids import solid_of
from obbydsl.scene import Part, Scene
from obbydsl.scene.geometry import dot, rotation_matrix, subtract, transpose

WING = 5.0
"""In studs: farther than a jump can swing out from an edge and still come back."""


@dataclass(frozen=True)
class Gate:
    part: Part
    node: int
    """The node of the network that it stands in."""
    zone: Part
    """What must be touched: the gate, widened where one could only leap around it."""

    def is_abreast_of(self, other: Gate) -> bool:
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
            grounds = shapely.union_all(
                np.compress((low - 1 <= sill) & (sill <= high + 1), np.array(outlines))
            )
            zone = _winged(part, grounds) if apart.min() < 1 and not part.solid else part
            gates.append(Gate(part, network.spots[apart.argmin()].node, zone))
    return tuple(gates)


def _winged(gate: Part, grounds: shapely.Geometry) -> Part:
    """A gate that reaches on from each end over a drop, halfway to the next ground at most."""
    widest = 0 if gate.size[0] >= gate.size[2] else 2
    along = np.array(rotation_matrix(gate.rotation))[:, widest]
    wings = []
    for side in (-along, along):
        end = gate.position + side * (gate.size[widest] / 2 + 0.1)
        beyond = shapely.LineString([end[::2], (end + 2 * WING * side)[::2]])
        ground = shapely.intersection(beyond, grounds)
        wings.append(WING if ground.is_empty else ground.distance(shapely.Point(end[::2])) / 2)
    position = gate.position + along * (wings[1] - wings[0]) / 2
    size = gate.size + np.eye(3)[widest] * sum(wings)
    return gate.model_copy(update={"position": tuple(position), "size": tuple(size)})
