"""The windows with a character in them: a person's play, and a replay."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from obbydsl.recording import MAX_TAKES, Action, Take
from obbydsl.scene import Scene
from obbydsl.sim import Outcome
from obbydsl.view.controls import KEYS, Controls
from obbydsl.view.framing import Angles, best_angles, course_points, following, overview
from obbydsl.view.moment import Moment
from obbydsl.view.overlay import Overlay
from obbydsl.view.panels import key_panel, text_size
from obbydsl.view.replaying import Replay
from obbydsl.view.runner import Runner
from obbydsl.view.window import Window

PLAY_HELP = "WASD: move   space: jump   ← →: turn   R: restart   Esc: quit"
REPLAY_HELP = "space: pause   N: next   R: restart   F: follow   drag: turn"
LONGEST_FRAME = 0.25
"""After a longer stall, in seconds, the game goes on from where it was."""
CAMERA_LAG = 0.12
CAMERA_ELEVATION = 24.0
RETRY_SECONDS = 1.0


class _Clock:
    def __init__(self) -> None:
        self.seconds = 0.0
        self._last = time.perf_counter()

    def tick(self, running: bool) -> float:
        """The length of the frame."""
        before, self._last = self._last, time.perf_counter()
        passed = min(self._last - before, LONGEST_FRAME)
        self.seconds += passed if running else 0.0
        return passed


class Game:
    """An attempt's clock starts with its first key. `takes` holds the attempts so far."""

    def __init__(self, scene: Scene, size: tuple[int, int], report: Callable[[str], None]) -> None:
        self.takes: list[Take] = []
        self._report, self._attempts, self._filed = report, 0, False
        self._runner, self._controls = Runner(scene), Controls(scene.ticks_per_action)
        self._clock, self._azimuth = _Clock(), scene.character.heading
        self._tapped: set[str] = set()  # A tap may be over before the next action is chosen.
        self._window = Window(f"obby play: {scene.name}", size, orbit=False)
        self._window.on_key |= {key: partial(self._tapped.add, key) for key in KEYS}
        self._window.on_key["r"] = self._restart
        self._window.stage.show(scene, Overlay())
        self._window.write("bottom left", PLAY_HELP)

    def run(self) -> None:
        try:
            self._window.run(self._update)
        finally:
            self._file_attempt()

    def _update(self) -> bool:
        runner = self._runner
        passed = self._clock.tick(running=bool(runner.actions or self._tapped))
        idle = self._clock.seconds - len(runner.actions) * runner.step_seconds
        if runner.outcome not in (Outcome.RUNNING, Outcome.WON) and idle > RETRY_SECONDS:
            self._restart()
        moment = runner.at(self._clock.seconds, self._action)
        if runner.outcome:
            self._file_attempt()
        swing = (moment.heading - self._azimuth + 180) % 360 - 180
        self._azimuth += swing * (1 - math.exp(-passed / CAMERA_LAG))
        angles = Angles(self._azimuth, CAMERA_ELEVATION)
        self._window.stage.look(following(moment.feet, angles, runner.scene.character.size[1]))
        _present(self._window, moment, runner.status)
        return True

    def _action(self, step: int) -> Action:
        action = self._controls.action(self._window.held | self._tapped)
        self._tapped.clear()
        return action

    def _file_attempt(self) -> None:
        if self._runner.actions and not self._filed:
            self._attempts, self._filed = self._attempts + 1, True
            self.takes.append(self._runner.take(f"attempt {self._attempts}"))
            self._report(f"{self.takes[-1].label}: {self._runner.status}")
            del self.takes[:-MAX_TAKES]

    def _restart(self) -> None:
        self._file_attempt()
        self._filed = False
        self._runner.restart()
        self._tapped.clear()
        self._clock.seconds = 0.0


class Screening:
    """Plays a replay round and round."""

    def __init__(
        self, replay: Replay, size: tuple[int, int], angles: Angles | None, follow: bool
    ) -> None:
        self._replay, self._clock, self._paused = replay, _Clock(), False
        self._points = course_points(replay.scene, replay.overlay.paths)
        self._angles = angles or best_angles(replay.scene, self._points)
        self._window = window = Window(f"obby replay: {replay.scene.name}", size)
        window.on_key |= {"space": self._pause, "f": self._switch_camera, "q": window.close}
        window.on_key |= {"r": partial(self._skip, 0), "n": partial(self._skip, 1)}
        window.stage.show(replay.scene, replay.overlay)
        window.write("bottom left", REPLAY_HELP)
        window.pin("bottom right", key_panel(replay.overlay, text_size(size[1])))
        self._feet, self._follow = replay.at(0.0).feet, not follow
        self._switch_camera()

    def run(self) -> None:
        self._window.run(self._update)

    def _update(self) -> bool:
        self._clock.tick(running=not self._paused)
        moment = self._replay.at(self._clock.seconds)
        if self._follow:
            self._window.stage.pan(np.subtract(moment.feet, self._feet))
        self._feet = moment.feet
        _present(self._window, moment, self._replay.caption)
        return not self._paused

    def _pause(self) -> None:
        self._paused = not self._paused

    def _skip(self, takes: int) -> None:
        self._clock.seconds = self._replay.starts[self._replay.number + takes]

    def _switch_camera(self) -> None:
        self._follow = not self._follow
        width, height = self._window.size
        near = following(self._feet, self._angles, self._replay.scene.character.size[1])
        far = overview(self._points, self._angles, width / height)
        self._window.stage.look(near if self._follow else far)


def _present(window: Window, moment: Moment, caption: str) -> None:
    window.stage.place_parts(moment.poses)
    window.stage.place_character(moment.feet, moment.heading)
    window.write("top left", caption)
