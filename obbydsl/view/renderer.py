"""Frames of a level as arrays: in 3D, or as a map where there is no OpenGL."""

from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obbydsl.errors import UsageError
from obbydsl.scene import Scene
from obbydsl.view.framing import Angles, best_angles, course_points, following, overview
from obbydsl.view.mesh import Placement
from obbydsl.view.opengl import has_opengl
from obbydsl.view.overlay import Overlay, Paths
from obbydsl.view.topdown import MapCanvas

if TYPE_CHECKING:
    from obbydsl.sim import Poses

Kind = Literal["3d", "map"]
Size = tuple[int, int]

SMALLEST_SIDE = 16
LARGEST_SIDE = 8192


class Renderer:
    """Draws frame after frame of a level. Close it, or use it in a `with` statement.

    `flat` asks for the map even where there is OpenGL. `smooth` draws at twice the size and
    scales down, which evens out edges. `follow` keeps the camera near the character.
    """

    def __init__(
        self,
        scene: Scene,
        size: Size = (640, 360),
        *,
        paths: Paths = (),
        angles: Angles | None = None,
        follow: bool = False,
        flat: bool = False,
        smooth: bool = False,
    ) -> None:
        check_size(size)
        self.size = size
        self.kind: Kind = "map" if flat or not has_opengl() else "3d"
        self._wanted_angles, self._follow = angles, follow
        self._zoom = 2 if smooth and 2 * max(size) <= LARGEST_SIDE else 1
        self._stage = None
        if self.kind == "3d":
            from obbydsl.view.stage import Stage

            self._stage = Stage((size[0] * self._zoom, size[1] * self._zoom))
        self.show(scene, paths)

    def show(self, scene: Scene, paths: Paths = ()) -> None:
        """Change to another level."""
        from obbydsl.view.panels import key_panel, text_size

        overlay = Overlay.of(paths)
        self._key = key_panel(overlay, text_size(self.size[1]))
        self._body_height = scene.character.size[1]
        if self._stage is None:
            self._canvas = MapCanvas(scene, overlay, self.size)
            return
        points = course_points(scene, overlay.paths)
        self._angles = self._wanted_angles or best_angles(scene, points)
        self._stage.show(scene, overlay)
        self._stage.look(overview(points, self._angles, self.size[0] / self.size[1]))

    def frame(
        self,
        poses: Poses | Placement | None = None,
        feet: ArrayLike | None = None,
        heading: float = 0.0,
        *,
        caption: str = "",
    ) -> NDArray[np.uint8]:
        """RGB of shape (height, width, 3). `heading` is in degrees to the left of -Z."""
        from obbydsl.view.panels import stamp, text_panel, text_size

        label = text_panel(caption, text_size(self.size[1])) if caption else None
        pixels = self._draw(poses, feet, heading)
        return stamp(stamp(pixels, self._key, "bottom right"), label, "top left")

    def close(self) -> None:
        if self._stage:
            self._stage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _draw(
        self, poses: Poses | Placement | None, feet: ArrayLike | None, heading: float
    ) -> NDArray[np.uint8]:
        from PIL import Image

        if self._stage is None:
            return self._canvas.image(poses, feet, heading)
        self._stage.place_parts(poses)
        self._stage.place_character(feet, heading)
        if self._follow and feet is not None:
            self._stage.look(following(feet, self._angles, self._body_height))
        return np.array(Image.fromarray(self._stage.image()).reduce(self._zoom))


def check_size(size: Size) -> None:
    if min(size) < SMALLEST_SIDE or max(size) > LARGEST_SIDE:
        limits = f"from {SMALLEST_SIDE} to {LARGEST_SIDE} pixels"
        raise UsageError(f"a picture's sides must be {limits}, not {size[0]}x{size[1]}")
