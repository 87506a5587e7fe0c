"""A level in 3D, in a PyVista plotter: on the screen, off it, or only to be exported."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pyvista as pv
from numpy.typing import ArrayLike, NDArray
from vtkmodules.vtkCommonCore import vtkLogger, vtkObject, vtkUnsignedCharArray
from vtkmodules.vtkRenderingCore import vtkCellPicker

from obbydsl.scene import Scene
from obbydsl.view import palette
from obbydsl.view.actors import Faces, Outlines, layers, overlay_actors
from obbydsl.view.builder import avatar_mesh, avatar_pose, build_mesh, changing_parts, shadow_mesh
from obbydsl.view.framing import Viewpoint
from obbydsl.view.mesh import Placement, at_rest
from obbydsl.view.opengl import load_what_must_precede_opengl
from obbydsl.view.overlay import Overlay
from obbydsl.view.solids import UP, Points

if TYPE_CHECKING:
    from obbydsl.sim import Poses

SHADOW_REACH = 100.0
SUN = (-0.3, 1.0, 0.42)
FILL_LIGHT = (1.0, 0.15, -0.25)


class Stage:
    def __init__(self, size: tuple[int, int], *, on_screen: bool = False) -> None:
        load_what_must_precede_opengl()
        with quietly():
            self.plotter: Any = pv.Plotter(
                off_screen=not on_screen, window_size=list(size), lighting="none", notebook=False
            )
        self.renderer: Any = self.plotter.renderer
        self.renderer.set_background(palette.SKY_BOTTOM, top=palette.SKY_TOP)
        for direction, intensity in ((SUN, 0.88), (FILL_LIGHT, 0.25)):
            self.plotter.add_light(
                pv.Light(position=direction, light_type="scene light", intensity=intensity)
            )
        self.window.SetMultiSamples(4 if on_screen else 0)
        self._pixel = size[1] / 900  # Lines keep their look at any size.
        self.actors: list[Any] = []
        self._fixed: list[Faces | Outlines] = []
        self._changing: list[Faces | Outlines] = []
        self._avatar: list[Faces | Outlines] = []
        self._shadow: list[Faces | Outlines] = []

    def show(self, scene: Scene, overlay: Overlay) -> None:
        """Replace the level, at rest and with no character. The camera stays."""
        mesh, self._rest = build_mesh(scene), at_rest(scene)
        changes = np.isin(mesh.owners, changing_parts(scene))
        self._fixed = layers(mesh[~changes], self._rest, self._pixel)
        self._changing = layers(mesh[changes], self._rest, self._pixel)
        self._avatar = layers(avatar_mesh(scene.character), avatar_pose(scene.spawn.position, 0))
        self._shadow = layers(shadow_mesh(scene.character), avatar_pose(scene.spawn.position, 0))
        self.show_overlay(overlay)
        self.place_character(None, 0.0)

    def show_overlay(self, overlay: Overlay) -> None:
        for actor in self.actors:
            self.renderer.RemoveActor(actor)
        self.actors = [
            layer.actor for layer in self._fixed + self._changing + self._avatar + self._shadow
        ]
        self.actors += overlay_actors(overlay, self._pixel)
        for actor in self.actors:
            self.renderer.AddActor(actor)

    def place_parts(self, poses: Poses | Placement | None) -> None:
        for layer in self._changing:
            layer.place(poses or self._rest)

    def place_character(self, feet: ArrayLike | None, heading: float) -> None:
        floor = None if feet is None else self._floor_under(np.asarray(feet, dtype=float))
        for group, position in ((self._avatar, feet), (self._shadow, floor)):
            for layer in group:
                layer.actor.visibility = position is not None
                layer.actor.pickable = False
                if position is not None:
                    layer.place(avatar_pose(position, heading))

    def _floor_under(self, feet: Points) -> Points | None:
        picker = vtkCellPicker()
        picker.SetTolerance(1e-6)
        above, below = feet + UP * 0.5, feet - UP * SHADOW_REACH
        picker.Pick3DPoint(above.tolist(), below.tolist(), self.renderer)
        return np.array(picker.GetPickPosition()) if picker.GetActor() else None

    def look(self, viewpoint: Viewpoint) -> None:
        camera = self.renderer.GetActiveCamera()
        camera.SetPosition(*viewpoint.eye)
        camera.SetFocalPoint(*viewpoint.target)
        camera.SetViewUp(0, 1, 0)
        camera.SetViewAngle(viewpoint.field_of_view)
        self.plotter.camera_set = True

    def pan(self, by: Points) -> None:
        camera = self.renderer.GetActiveCamera()
        camera.SetPosition(*(by + camera.GetPosition()))
        camera.SetFocalPoint(*(by + camera.GetFocalPoint()))

    def part_at(self, x: int, y: int) -> int | None:
        """The place in `scene.parts` of the part at a pixel, counted from the bottom left."""
        picker = vtkCellPicker()
        picker.SetTolerance(1e-6)
        picker.Pick(x, y, 0, self.renderer)
        for layer in (*self._fixed, *self._changing):
            if isinstance(layer, Faces) and layer.actor is picker.GetActor():
                return layer.owner(picker.GetCellId())
        return None

    def render(self) -> None:
        self.fit_depth()
        self.window.Render()

    def fit_depth(self) -> None:
        """Clip by the camera's distance: VTK's own choice lets a wide sea ruin the precision."""
        camera = self.renderer.GetActiveCamera()
        camera.SetClippingRange(camera.GetDistance() / 20, camera.GetDistance() * 20 + 20_000)

    def image(self) -> NDArray[np.uint8]:
        self.render()
        width, height = self.window.GetSize()
        pixels = vtkUnsignedCharArray()
        self.window.GetPixelData(0, 0, width - 1, height - 1, 1, pixels, 0)
        return np.array(pv.convert_array(pixels).reshape(height, width, 3)[::-1])

    @property
    def window(self) -> Any:
        return self.plotter.render_window

    def close(self) -> None:
        self.plotter.close()


@contextmanager
def quietly() -> Iterator[None]:
    """VTK warns of each kind of OpenGL that it tries in vain, such as X with no display."""
    warns, verbosity = vtkObject.GetGlobalWarningDisplay(), vtkLogger.GetCurrentVerbosityCutoff()
    vtkObject.GlobalWarningDisplayOff()
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    try:
        yield
    finally:
        vtkObject.SetGlobalWarningDisplay(warns)
        vtkLogger.SetStderrVerbosity(verbosity)
