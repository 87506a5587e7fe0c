"""The preview window: a level in motion, which follows its file."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from obbydsl.errors import ObbyError
from obbydsl.scene import Scene
from obbydsl.scene.base import MAX_SECONDS
from obbydsl.view.framing import Angles, best_angles, course_points, overview
from obbydsl.view.overlay import Overlay
from obbydsl.view.panels import key_panel, text_panel, text_size
from obbydsl.view.watching import WatchedLevel
from obbydsl.view.window import Window

if TYPE_CHECKING:
    from obbydsl.sim import Timeline

HELP = "drag: turn   shift+drag: pan   click: inspect   space: pause   F: frame"
WAITING = "finding paths…"

Annotate = Callable[[Scene, Callable[[], bool]], Overlay]
"""Makes a scene's overlay. The function that it is given tells when that is no longer wanted."""


class Preview:
    """What is slow, the motion code and an overlay's search, arrives after the level shows."""

    def __init__(
        self,
        level: WatchedLevel,
        size: tuple[int, int],
        annotate: Annotate | None = None,
        angles: Angles | None = None,
        report: Callable[[str], None] = print,
    ) -> None:
        self._level, self._annotate, self._angles, self._report = level, annotate, angles, report
        self._scene: Scene | None = None
        self._worker = ThreadPoolExecutor(1)  # One, since Warp builds kernels one at a time.
        self._timeline: Future[Timeline] | None = None
        self._overlay: Future[Overlay] | None = None
        self._seconds, self._last_tick, self._paused = 0.0, time.perf_counter(), False
        self.window = Window(f"obby preview: {level.path.name}", size)
        self.window.on_key |= {"space": self._pause, "f": self._frame, "q": self.window.close}
        self.window.on_click = self._inspect
        self.window.write("bottom left", HELP)

    def run(self) -> None:
        try:
            self._reload()
            self.window.run(self._update)
        finally:
            self._scene = None
            self._worker.shutdown(wait=False, cancel_futures=True)

    def _update(self) -> bool:
        if self._level.refresh():
            self._reload()
            return True
        if self._overlay and self._overlay.done():
            self._show_overlay(self._overlay)
        return self._move_parts()

    def _reload(self) -> None:
        error, scene = self._level.error, self._level.scene
        if error:
            self._complain(error)
        elif scene:
            self._show(scene)
            self._report(f"Showing {scene.name}: {len(scene.parts):,} parts")

    def _complain(self, error: ObbyError) -> None:
        self.window.write("top left", f"error: {error}", alarm=True)
        self._report(f"error: {error}")

    def _show(self, scene: Scene) -> None:
        is_first, self._scene = self._scene is None, scene
        self.window.stage.show(scene, Overlay())
        self.window.write("top left", "")
        self.window.write("top right", "")
        waiting = text_panel(WAITING, text_size(self.window.size[1]))
        self.window.pin("bottom right", waiting if self._annotate else None)
        if is_first:
            self._frame()
        for outdated in (self._timeline, self._overlay):
            if outdated:
                outdated.cancel()
        moves = any(part.motions or part.blink for part in scene.parts)
        self._timeline = self._worker.submit(_timeline, scene) if moves else None
        if self._annotate:
            self._overlay = self._worker.submit(
                self._annotate, scene, lambda: self._scene is not scene
            )

    def _show_overlay(self, finished: Future[Overlay]) -> None:
        self._overlay = None
        try:
            overlay = finished.result()
        except ObbyError as error:
            self._complain(error)
            overlay = Overlay()
        self.window.stage.show_overlay(overlay)
        self.window.pin("bottom right", key_panel(overlay, text_size(self.window.size[1])))

    def _move_parts(self) -> bool:
        before, self._last_tick = self._last_tick, time.perf_counter()
        if not (self._timeline and self._timeline.done()):
            return False
        if not self._paused:
            self._seconds = (self._seconds + self._last_tick - before) % MAX_SECONDS
        self.window.stage.place_parts(self._timeline.result().at(self._seconds))
        return not self._paused

    def _pause(self) -> None:
        self._paused = not self._paused

    def _frame(self) -> None:
        if self._scene:
            points = course_points(self._scene)
            angles = self._angles or best_angles(self._scene, points)
            width, height = self.window.size
            self.window.stage.look(overview(points, angles, width / height))

    def _inspect(self, x: int, y: int) -> None:
        number = self.window.stage.part_at(x, y)
        text = ""
        if self._scene and number is not None:
            text = self._level.describe(self._scene.parts[number])
            self._report(text)
        self.window.write("top right", text, code=True)


def _timeline(scene: Scene) -> Timeline:
    from obbydsl.sim import Timeline

    timeline = Timeline(scene)
    timeline.at(0.0)  # This loads the kernel.
    return timeline
