"""VTK actors for a mesh: one for each finish and one for the outlines, however many parts."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyvista as pv
from numpy.typing import NDArray
from vtkmodules.vtkRenderingCore import vtkPolyDataMapper

from obbydsl.view.lava import lava_coordinates, lava_image, lava_tints
from obbydsl.view.mesh import Finish, Mesh, Placement
from obbydsl.view.overlay import SPOT_COLOR, Overlay
from obbydsl.view.palette import rgba
from obbydsl.view.solids import TRIANGLE_CORNERS, UP, Points

if TYPE_CHECKING:
    from obbydsl.sim import Poses

PATH_LIFT = 0.3


def colored_actor(data: pv.PolyData, colors: NDArray[np.uint8], lit: bool = False) -> Any:
    """An actor with an RGBA for each point."""
    mapper = vtkPolyDataMapper()
    mapper.SetInputData(data)
    rows = colors.reshape(-1, 4)
    data.point_data["color"] = rows[:, :3].copy() if rows[:, 3].min() == 255 else rows
    mapper.SetColorModeToDirectScalars()
    mapper.SetResolveCoincidentTopologyToPolygonOffset()
    mapper.SetRelativeCoincidentTopologyPolygonOffsetParameters(1.0, 1.0)  # Faces behind edges.
    actor = pv.Actor(mapper=mapper)
    actor.prop.color = "white"
    actor.prop.interpolation = "flat"
    actor.prop.lighting = lit
    actor.prop.ambient, actor.prop.diffuse = (0.56, 0.56) if lit else (1.0, 0.0)
    actor.pickable = False
    return actor


class Faces:
    """Quads of one finish."""

    def __init__(self, mesh: Mesh, finish: Finish, poses: Poses | Placement) -> None:
        self.mesh = mesh
        corners = np.arange(4 * len(mesh)).reshape(-1, 4)
        triangles: Any = corners[:, TRIANGLE_CORNERS].reshape(-1, 3)
        points: Any = self._points(poses)
        self.data = pv.PolyData.from_regular_faces(points, triangles)
        colors = lava_tints(mesh.quads) if finish == Finish.LAVA else mesh.colors
        self.actor = colored_actor(self.data, colors, lit=finish in (Finish.MATTE, Finish.GLASS))
        self.actor.pickable = finish != Finish.HAZE
        self.actor.prop.culling = "back" if finish == Finish.GLASS else "none"
        if finish == Finish.LAVA:
            anywhere = mesh.quads + mesh.owners[:, None, None] * 7.3  # So no two pools look alike.
            self.data.active_texture_coordinates = lava_coordinates(anywhere).astype(np.float32)
            texture = pv.Texture(lava_image())  # type: ignore[no-untyped-call]
            texture.interpolate = texture.mipmap = True
            self.actor.texture = texture

    def place(self, poses: Poses | Placement) -> None:
        self.data.points = self._points(poses)

    def owner(self, triangle: int) -> int:
        return int(self.mesh.owners[triangle // 2])

    def _points(self, poses: Poses | Placement) -> NDArray[np.float32]:
        placed = self.mesh.placed(poses)
        gone = placed.finishes == Finish.WIRE
        placed.quads[gone] = placed.quads[gone, :1]
        return placed.quads.reshape(-1, 3).astype(np.float32)


class Outlines:
    """The edges of quads."""

    def __init__(self, mesh: Mesh, poses: Poses | Placement, pixel: float) -> None:
        self.mesh = mesh
        corners = np.arange(4 * len(mesh)).reshape(-1, 4)
        edges = corners[:, [0, 1, 1, 2, 2, 3, 3, 0]].reshape(-1, 2)
        # Two quads share each edge and run it in opposite ways: draw only one of them.
        runs = np.diff(mesh.quads.reshape(-1, 3)[edges], axis=1)[:, 0]
        edges = edges[runs @ (1.0, np.pi, np.e**2) > 0]
        cells = np.insert(edges, 0, 2, axis=1).ravel()
        self.data = pv.PolyData(self._points(poses), lines=cells)
        self.actor = colored_actor(self.data, mesh.outline_colors)
        self.actor.prop.line_width = max(1.0, pixel)

    def place(self, poses: Poses | Placement) -> None:
        self.data.points = self._points(poses)

    def _points(self, poses: Poses | Placement) -> NDArray[np.float32]:
        return self.mesh.placed(poses).quads.reshape(-1, 3).astype(np.float32)


def layers(mesh: Mesh, poses: Poses | Placement, pixel: float = 1.0) -> list[Faces | Outlines]:
    finishes = map(Finish, np.unique(mesh.finishes).tolist())
    made: list[Faces | Outlines] = [Faces(mesh[mesh.finishes == f], f, poses) for f in finishes]
    if mesh.outlined.any():
        made.append(Outlines(mesh[mesh.outlined], poses, pixel))
    return made


def overlay_actors(overlay: Overlay, pixel: float) -> list[Any]:
    """`pixel` scales the widths of lines and the sizes of spots."""
    actors = []
    drawn = [(p, c) for p, c in zip(overlay.paths, overlay.colors, strict=True) if len(p) > 1]
    if drawn:
        counts = [len(path) for path, _ in drawn]
        cells = np.insert(np.arange(sum(counts)), np.cumsum(counts) - counts, counts)
        data = pv.PolyData(_lifted(np.concatenate([path for path, _ in drawn])), lines=cells)
        colors = np.repeat([color for _, color in drawn], counts, axis=0)
        colors[:, 3] *= overlay.opacity
        actors.append(colored_actor(data, np.rint(colors * 255).astype(np.uint8)))
        actors[-1].prop.line_width = max(1.0, (1.8 + 2.2 * overlay.weight) * pixel)
    if len(overlay.spots):
        colors = np.tile(rgba(SPOT_COLOR, 0.55), (len(overlay.spots), 1))
        data = pv.PolyData(_lifted(overlay.spots))
        actors.append(colored_actor(data, np.rint(colors * 255).astype(np.uint8)))
        actors[-1].prop.point_size = max(2.0, 4 * pixel)
    return actors


def _lifted(points: Points) -> NDArray[np.float32]:
    return np.asarray(points + UP * PATH_LIFT, dtype=np.float32)
