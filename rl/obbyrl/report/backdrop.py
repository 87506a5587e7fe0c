"""The level from above, as it lies under each of a report's maps."""

from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from obbydsl.scene import Scene
from obbydsl.view import draw_map
from obbydsl.view.framing import course_points
from obbyrl.exploration import CELL_SIZE
from obbyrl.report.estimates import Numbers

MOST_VECTOR_PARTS = 1000
"""A larger level is painted once, as an image. Its polygons would take seconds in every figure."""
IMAGE_INCHES = 4.0
"""The image's longer side, which is about that of the largest panel."""
IMAGE_DOTS_PER_INCH = 300


class Backdrop:
    """A frame is (2, 2): the least and the greatest X and Z."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._images: dict[bytes, NDArray[np.uint8]] = {}

    def frame(self, also_shown: Numbers) -> Numbers:
        points = np.vstack([self._course, also_shown])
        border = 0.04 * np.ptp(points, axis=0).max() + CELL_SIZE / 2
        return np.array([points.min(axis=0) - border, points.max(axis=0) + border])

    def draw(self, axes: Axes, frame: Numbers) -> None:
        if len(self._scene.parts) <= MOST_VECTOR_PARTS:
            draw_map(axes, self._scene, legend=False)
        else:
            (left, far), (right, near) = frame
            axes.imshow(self._image(frame), extent=(left, right, near, far), zorder=1)
        _show_only(axes, frame)

    @cached_property
    def _course(self) -> Numbers:
        return course_points(self._scene)[:, ::2]

    def _image(self, frame: Numbers) -> NDArray[np.uint8]:
        if (key := frame.tobytes()) not in self._images:
            self._images[key] = _painted(self._scene, frame)
        return self._images[key]


def _painted(scene: Scene, frame: Numbers) -> NDArray[np.uint8]:
    sides = np.ptp(frame, axis=0)
    width, height = IMAGE_INCHES * sides / sides.max()
    figure = Figure((width, height), IMAGE_DOTS_PER_INCH)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    draw_map(axes, scene, legend=False)
    _show_only(axes, frame)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


def _show_only(axes: Axes, frame: Numbers) -> None:
    axes.set(xlim=frame[:, 0], ylim=frame[::-1, 1], anchor="N")
    axes.set_axis_off()
