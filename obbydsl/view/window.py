"""A stage on the screen, with panels, keys, clicks and a loop of frames."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyvista as pv
from PIL.Image import Image
from vtkmodules.vtkRenderingCore import vtkActor2D, vtkImageMapper

from obbydsl.view.panels import Corner, origin, text_panel, text_size
from obbydsl.view.stage import Stage

FRAME_SECONDS = 1 / 60
CLICK_PIXELS = 4
"""A press and a release that are farther apart than this are a drag."""


class Window:
    """Keys go by their X names in lower case, such as `w`, `space` and `left`."""

    def __init__(self, title: str, size: tuple[int, int], *, orbit: bool = True) -> None:
        self.stage = Stage(size, on_screen=True)
        self.held: set[str] = set()
        self.on_key: dict[str, Callable[[], None]] = {"escape": self.close}
        self.on_click: Callable[[int, int], None] = lambda x, y: None
        self._title, self._open = title, True
        self._panels: dict[Corner, tuple[Any, tuple[int, int]]] = {}
        self._texts: dict[Corner, str] = {}
        self._pressed_at = (0, 0)
        self._interactor: Any = self.stage.plotter.iren.interactor
        self._listen(orbit)

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.stage.window.GetSize()
        return width, height

    def write(self, corner: Corner, text: str, *, code: bool = False, alarm: bool = False) -> None:
        if self._texts.get(corner, "") != text:
            self._texts[corner] = text
            size = text_size(self.size[1])
            self.pin(corner, text_panel(text, size, code=code, alarm=alarm) if text else None)

    def pin(self, corner: Corner, panel: Image | None) -> None:
        """Replace what is shown in a corner."""
        if corner in self._panels:
            self.stage.renderer.RemoveViewProp(self._panels.pop(corner)[0])
        if panel is not None:
            self._panels[corner] = (_flat_actor(panel), panel.size)
            self.stage.renderer.AddViewProp(self._panels[corner][0])
        self._changed = True

    def run(self, update: Callable[[], bool]) -> None:
        """Until the window is closed. `update` tells whether there is anything new to draw."""
        self.stage.window.SetWindowName(self._title)
        self._interactor.Initialize()
        try:
            while self._open:
                started = time.perf_counter()
                if update() or self._changed:
                    self._changed = False
                    self.stage.render()
                time.sleep(max(0.0, started + FRAME_SECONDS - time.perf_counter()))
                self._interactor.ProcessEvents()
        finally:
            self.stage.close()

    def close(self) -> None:
        self._open = False

    def _listen(self, orbit: bool) -> None:
        interactor = self._interactor
        interactor.RemoveObservers("KeyPressEvent")
        if orbit:
            self.stage.plotter.enable_terrain_style(mouse_wheel_zooms=True, shift_pans=True)
            style = interactor.GetInteractorStyle()
            style.AddObserver("LeftButtonReleaseEvent", lambda *_: self._release_button())
        else:
            interactor.SetInteractorStyle(None)
        interactor.RemoveObservers("CharEvent")  # VTK's own keys, such as W for wireframe.
        handlers: dict[str, Callable[[], None]] = {
            "KeyPressEvent": self._press_key,
            "KeyReleaseEvent": lambda: self.held.discard(self._key()),
            "LeftButtonPressEvent": self._press_button,
            "ExitEvent": self.close,
        }
        for event, handler in handlers.items():
            interactor.AddObserver(event, lambda *_, handler=handler: handler(), 1.0)
        self.stage.window.AddObserver("StartEvent", lambda *_: self._lay_out())
        self._changed = True

    def _key(self) -> str:
        return str(self._interactor.GetKeySym() or "").lower()

    def _press_key(self) -> None:
        self.held.add(self._key())
        if handler := self.on_key.get(self._key()):
            handler()
            self._changed = True

    def _press_button(self) -> None:
        self._pressed_at = self._interactor.GetEventPosition()

    def _release_button(self) -> None:
        x, y = self._interactor.GetEventPosition()
        if np.abs(np.subtract((x, y), self._pressed_at)).max() <= CLICK_PIXELS:
            self.on_click(x, y)

    def _lay_out(self) -> None:
        """Before every frame, those of a drag or a resize too."""
        self.stage.fit_depth()
        for corner, (actor, size) in self._panels.items():
            x, y = origin(corner, size, self.size)
            actor.SetPosition(x, self.size[1] - y - size[1])


def _flat_actor(panel: Image) -> Any:
    image = pv.ImageData(dimensions=(*panel.size, 1))
    image.point_data["color"] = np.array(panel)[::-1].reshape(-1, 4)
    mapper = vtkImageMapper()
    mapper.SetInputData(image)
    mapper.SetColorWindow(255)
    mapper.SetColorLevel(127.5)
    actor = vtkActor2D()
    actor.SetMapper(mapper)
    return actor
