"""The one form that every picture, window and export is drawn from: coloured quads."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obbydsl.scene import Scene
from obbydsl.scene.geometry import rotation_matrix
from obbydsl.view.solids import Quads

if TYPE_CHECKING:
    from obbydsl.sim import Poses

WORLD = -1
"""The owner of quads that belong to no part."""
LAVA_RIM = (255, 196, 72, 255)


class Finish(IntEnum):
    """How a quad is drawn."""

    MATTE = 0
    GLOW = 1
    LAVA = 2
    GLASS = 3
    HAZE = 4  # Like glass, but a click goes through it.
    WIRE = 5  # Only its outline.


class Piece(NamedTuple):
    """Quads that look alike. `color` is one RGBA, or one for each of a quad's four corners."""

    quads: Quads
    color: ArrayLike
    finish: Finish = Finish.MATTE
    outlined: bool = False


class Placement(NamedTuple):
    """`sim.Poses`, in a form that needs no simulator."""

    positions: NDArray[Any]
    rotations: NDArray[Any]
    present: NDArray[np.bool_]


def at_rest(scene: Scene) -> Placement:
    positions = np.array([part.position for part in scene.parts])
    rotations = np.array([rotation_matrix(part.rotation) for part in scene.parts])
    return Placement(positions, rotations, np.ones(len(positions), dtype=bool))


@dataclass(frozen=True)
class Mesh:
    """A row for each quad."""

    quads: Quads
    """(n, 4, 3) corners, in the frame of their owner."""
    colors: NDArray[np.uint8]
    """(n, 4, 4) RGBA at each corner."""
    finishes: NDArray[np.uint8]
    outlined: NDArray[np.bool_]
    owners: NDArray[np.int64]
    """Places in `scene.parts`, or WORLD."""

    @staticmethod
    def of(owned: Sequence[tuple[int, Piece]]) -> Mesh:
        counts = [len(piece.quads) for _, piece in owned]
        colors = np.empty((len(owned), 4, 4))
        for row, (_, piece) in zip(colors, owned, strict=True):
            row[...] = piece.color
        return Mesh(
            quads=np.concatenate([piece.quads for _, piece in owned]),
            colors=np.repeat(np.rint(colors * 255).astype(np.uint8), counts, axis=0),
            finishes=np.repeat([piece.finish for _, piece in owned], counts).astype(np.uint8),
            outlined=np.repeat([piece.outlined for _, piece in owned], counts),
            owners=np.repeat([owner for owner, _ in owned], counts),
        )

    def __len__(self) -> int:
        return len(self.quads)

    def __getitem__(self, rows: NDArray[Any]) -> Mesh:
        return Mesh(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def outline_colors(self) -> NDArray[np.uint8]:
        """Darker than a solid face, and the very colour of a clear one."""
        clear = self.colors[..., 3:] < 255
        colors = (self.colors * np.where(clear, 0.85, 0.5)).astype(np.uint8)
        colors[self.finishes == Finish.LAVA] = LAVA_RIM
        colors[..., 3] = 255
        return colors

    def placed(self, poses: Poses | Placement) -> Mesh:
        """The same quads in the world's frame. Of a part that is gone, only the outline stays."""
        owned = self.owners != WORLD
        moved = self.quads @ poses.rotations[self.owners].transpose(0, 2, 1)
        moved += poses.positions[self.owners, None]
        gone = owned & ~poses.present[self.owners]
        finishes = np.where(gone, Finish.WIRE, self.finishes).astype(np.uint8)
        quads = np.where(owned[:, None, None], moved, self.quads)
        return replace(self, quads=quads, finishes=finishes)
