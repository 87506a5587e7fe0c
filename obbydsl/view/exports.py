"""A level at rest as a glTF model, or as a web page that can be turned and zoomed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from vtkmodules.vtkIOExport import vtkGLTFExporter

from obbydsl.errors import ObbyError
from obbydsl.files import write_text
from obbydsl.scene import Scene
from obbydsl.view.framing import Angles, best_angles, course_points, overview
from obbydsl.view.overlay import Overlay, Paths
from obbydsl.view.stage import Stage

PAGE_SIZE = (1200, 900)


def save_gltf(scene: Scene, path: Path, *, paths: Paths = (), angles: Angles | None = None) -> None:
    """One file, with its buffers inside. A unit is a stud, and +Y is up."""
    with _staged(scene, paths, angles) as stage:
        exporter = vtkGLTFExporter()
        exporter.SetRenderWindow(stage.window)
        exporter.InlineDataOn()
        write_text(path, exporter.WriteToString())


def save_page(scene: Scene, path: Path, *, paths: Paths = (), angles: Angles | None = None) -> None:
    """One HTML file, which needs no network."""
    if not find_spec("trame_pyvista"):
        raise ObbyError("writing HTML needs the `html` extra: pip install trame-pyvista")
    with _staged(scene, paths, angles) as stage:
        write_text(path, stage.plotter.trame.export_html(None).read())


@contextmanager
def _staged(scene: Scene, paths: Paths, angles: Angles | None) -> Iterator[Stage]:
    overlay = Overlay.of(paths)
    points = course_points(scene, overlay.paths)
    stage = Stage(PAGE_SIZE)
    try:
        stage.show(scene, overlay)
        stage.look(overview(points, angles or best_angles(scene, points), 4 / 3))
        stage.fit_depth()
        yield stage
    finally:
        stage.close()
