"""The level from straight above, in Matplotlib. It needs no OpenGL."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obbydsl.scene import Scene
from obbydsl.view import palette
from obbydsl.view.builder import avatar_mesh, avatar_pose, build_mesh
from obbydsl.view.framing import course_points
from obbydsl.view.mesh import Finish, Mesh, Placement, at_rest
from obbydsl.view.overlay import COLORMAP, SPOT_COLOR, Overlay, Paths
from obbydsl.view.solids import normals

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from obbydsl.sim import Poses

MARGIN = 0.05
DOTS_PER_INCH = 100
X_THEN_Z, Z_THEN_X = [0, 2], [2, 0]


def draw_map(axes: Axes, scene: Scene, *, paths: Paths = (), legend: bool = True) -> None:
    """Draw a level at rest. The axes' coordinates are X and Z in studs, with -Z up the page."""
    overlay = Overlay.of(paths)
    _Map(axes, scene, overlay, X_THEN_Z)
    axes.set(xlabel="x", ylabel="z")
    if legend:
        _add_key(axes, overlay)


class MapCanvas:
    """A map that fills an image, turned on its side if the course then fits better."""

    def __init__(self, scene: Scene, overlay: Overlay, size: tuple[int, int]) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        inches = [(pixels + 0.01) / DOTS_PER_INCH for pixels in size]
        figure = Figure((inches[0], inches[1]), DOTS_PER_INCH, facecolor=palette.SKY_BOTTOM)
        self._canvas: Any = FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        width, _, depth = np.ptp(course_points(scene), axis=0)
        plane = Z_THEN_X if (depth > width) == (size[0] > size[1]) else X_THEN_Z
        self._map = _Map(axes, scene, overlay, plane, size[0] / size[1])

    def image(
        self, poses: Poses | Placement | None, feet: ArrayLike | None, heading: float
    ) -> NDArray[np.uint8]:
        self._map.place(poses, feet, heading)
        self._canvas.draw()
        return np.array(self._canvas.buffer_rgba())[..., :3].copy()


class _Map:
    def __init__(
        self, axes: Axes, scene: Scene, overlay: Overlay, plane: list[int], aspect: float = 0
    ) -> None:
        from matplotlib.collections import LineCollection, PolyCollection

        mesh = build_mesh(scene)
        self._mesh = mesh[np.ptp(mesh.colors[..., 3], axis=1) == 0]  # A polygon has one colour.
        self._rest, self._plane = at_rest(scene), plane
        self._avatar = avatar_mesh(scene.character)
        self._parts, self._figure = PolyCollection([], zorder=1), PolyCollection([], zorder=3)
        lines = LineCollection(
            [path[:, plane] for path in overlay.paths],
            colors=[(*color[:3], color[3] * overlay.opacity) for color in overlay.colors],
            linewidths=0.8 + 1.4 * overlay.weight,
        )
        for collection in (self._parts, lines, self._figure):
            axes.add_collection(collection, autolim=False)
        if len(overlay.spots):
            across, down = overlay.spots[:, plane].T
            axes.scatter(across, down, s=5, c=SPOT_COLOR, linewidths=0, zorder=2)
        _frame(axes, course_points(scene, overlay.paths)[:, plane], plane, aspect)
        self.place(None, None, 0.0)

    def place(
        self, poses: Poses | Placement | None, feet: ArrayLike | None, heading: float
    ) -> None:
        self._fill(self._parts, self._mesh.placed(poses or self._rest))
        self._fill(self._figure, self._avatar.placed(avatar_pose(feet, heading)))

    def _fill(self, polygons: Any, mesh: Mesh) -> None:
        """Paint the faces that look up, the highest last."""
        upward = normals(mesh.quads)[:, 1]
        seen = np.flatnonzero(upward > 0.02)
        order = seen[np.argsort(mesh.quads[seen, :, 1].max(axis=1), kind="stable")]
        mesh = mesh[order]
        faces = mesh.colors[:, 0] / 255
        faces[:, :3] *= 0.6 + 0.4 * upward[order, None]
        faces[mesh.finishes == Finish.WIRE, 3] = 0
        edges = np.where(mesh.outlined[:, None], mesh.outline_colors[:, 0] / 255, faces)
        widths = np.where(mesh.outlined, 0.7, 0.2)
        polygons.set_verts(mesh.quads[..., self._plane])
        polygons.set(facecolor=faces, edgecolor=edges, linewidth=widths)


def _frame(axes: Axes, points: NDArray[Any], plane: list[int], aspect: float) -> None:
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    half = np.ptp(points, axis=0) / 2 + MARGIN * np.ptp(points, axis=0).max()
    if aspect:
        half = np.maximum(half, (half[1] * aspect, half[0] / aspect))
    half[0] *= 1 if plane == X_THEN_Z else -1  # A turn, not a mirror image.
    axes.set_xlim(centre[0] - half[0], centre[0] + half[0])
    axes.set_ylim(centre[1] + half[1], centre[1] - half[1])
    axes.set_aspect("equal")


def _add_key(axes: Axes, overlay: Overlay) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize
    from matplotlib.lines import Line2D

    if overlay.legend:
        rows = [Line2D([], [], color=color, label=name) for name, color in overlay.legend]
        key = axes.legend(handles=rows, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text in key.get_texts():
            text.set_parse_math(False)
    if overlay.scale:
        colors = ScalarMappable(Normalize(overlay.scale.low, overlay.scale.high), COLORMAP)
        axes.figure.colorbar(colors, ax=axes).set_label(overlay.scale.title, parse_math=False)
