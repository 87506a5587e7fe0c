"""How far along the course each part is, for places that number no stages and mark no finish."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obbydsl.formats.roblox.piece import Piece, footprint
from obbydsl.scene import Character, Part
from obbydsl.scene.geometry import rotation_matrix

_MOST_PLATFORMS = 3000
"""The work grows with the square of this, so a larger place is judged by its largest parts."""

_LEAP_COST = 30.0
"""What each stud counts for, of a gap or a rise that is more than a jump can clear."""


class Distance(NamedTuple):
    studs: float = math.inf
    """Walked, from centre to centre."""
    leaps: float = math.inf
    """The studs on the way that no jump seems to clear."""

    @property
    def cost(self) -> float:
        return self.studs + _LEAP_COST * self.leaps


def is_platform(part: Part) -> bool:
    return part.solid and not part.kill


def course_distances(
    pieces: list[Piece], start: Piece, character: Character
) -> dict[Piece, Distance]:
    """Dijkstra's search over the parts' bounding boxes."""
    marked = [piece for piece in pieces if piece.part.checkpoint]
    platforms = sorted((p for p in pieces if is_platform(p.part)), key=footprint, reverse=True)
    nodes = list(dict.fromkeys([start, *marked, *platforms]))[:_MOST_PLATFORMS]
    hops = _Hops([node.part for node in nodes], character)
    waiting = np.full(len(nodes), np.inf)
    studs, leaps, is_open = np.zeros(len(nodes)), np.zeros(len(nodes)), np.ones(len(nodes), bool)
    waiting[0] = 0.0
    for _ in nodes:
        node = int(waiting.argmin())
        is_open[node], waiting[node] = False, np.inf
        length, leap = hops.leaving(node)
        length, leap = length + studs[node], leap + leaps[node]
        cost = length + _LEAP_COST * leap
        better = is_open & (cost < waiting)
        waiting[better], studs[better], leaps[better] = cost[better], length[better], leap[better]
    return dict(zip(nodes, map(Distance, studs.tolist(), leaps.tolist(), strict=True), strict=True))


class _Hops:
    def __init__(self, parts: list[Part], character: Character) -> None:
        rotations = np.abs([rotation_matrix(part.rotation) for part in parts])
        self._centre = np.array([part.position for part in parts]).T.copy()
        self._half = np.einsum("nij,nj->in", rotations, [part.size for part in parts]).copy() / 2
        self._top = self._centre[1] + self._half[1]
        # A ramp or a truss is boarded at its foot.
        is_slope = [
            part.shape in ("truss", "wedge") or part.rotation[0] % 90 or part.rotation[2] % 90
            for part in parts
        ]
        self._boarding = np.where(is_slope, self._centre[1] - self._half[1], self._top)
        self._rise = [max(character.jump_height, p.bounce.height if p.bounce else 0) for p in parts]
        self._character = character

    def leaving(self, node: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The length of the hop to each part, and how much of it is more than a jump."""
        offset = np.abs(self._centre - self._centre[:, node, None])
        apart = np.maximum(offset - self._half - self._half[:, node, None], 0)
        spare = self._top[node] + self._rise[node] - self._boarding
        falls = np.sqrt(self._rise[node]) + np.sqrt(np.maximum(spare, 0))
        flight = falls * math.sqrt(2 / self._character.gravity)
        reach = self._character.walk_speed * flight + self._character.size[0]
        leap = np.maximum(np.hypot(apart[0], apart[2]) - reach, 0) + np.maximum(-spare, 0)
        return np.sqrt((offset * offset).sum(axis=0)), leap
