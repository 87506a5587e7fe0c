"""How long pictures take, what a frame costs, and how soon a save shows in a real window.

python -m benchmarks.view [--parts N] [--saves N]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.processes import obby
from obbydsl import Scene, load_level
from obbydsl.sim import Timeline
from obbydsl.view import Renderer
from obbydsl.view.builder import build_mesh
from obbydsl.view.framing import best_angles, course_points, overview
from obbydsl.view.mesh import at_rest
from tests import desktop

FRAME_SIZE = (640, 360)
WINDOW_SIZE = (1280, 720)
SMALL_LEVEL = 50
FIELD = """
spawn {{ at: (0, 0, 16), size: (16, 1, 16), color: "{color}" }}
for i in range({tens}) {{
  let x = i % 15 * 24 - 170
  let z = -floor(i / 15) * 24
  for j in range(7) {{
    block {{ at: (x + j % 3 * 8, uniform(0, 4), z - floor(j / 3) * 8), size: (5, 1, 5) }}
  }}
  lava {{ at: (x + 8, 0, z - 16), size: (5, 1, 5) }}
  cylinder {{ at: (x + 16, 0, z - 16), size: (5, 1, 5) }}
  block {{ at: (x, 6, z), size: (4, 1, 4), move {{ by: (0, 5, 0), period: 3s }} }}
}}
goal {{ at: (20, 0, 16), size: (8, 1, 8) }}
"""


def write_level(path: Path, parts: int, color: str = "#3dc26b") -> Path:
    path.write_text(FIELD.format(tens=parts // 10, color=color))
    return path


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def picture_seconds(level: Path) -> float:
    """The whole command, in a new process."""
    return median_seconds(
        lambda: obby("preview", level, "-o", level.with_suffix(".png")).check(), 3
    )


def frame_seconds(scene: Scene) -> float:
    timeline = Timeline(scene)
    with Renderer(scene, FRAME_SIZE) as renderer:
        return median_seconds(lambda: renderer.frame(timeline.at(time.monotonic() % 9)), 9)


def actor_per_part_seconds(scene: Scene) -> float:
    """The usual way to use PyVista: the same quads and camera, though nothing moves."""
    from obbydsl.view.actors import layers
    from obbydsl.view.stage import Stage

    stage, mesh, rest = Stage(FRAME_SIZE), build_mesh(scene), at_rest(scene)
    for owner in set(mesh.owners.tolist()):
        for layer in layers(mesh[mesh.owners == owner], rest):
            stage.renderer.AddActor(layer.actor)
    points = course_points(scene)
    stage.look(overview(points, best_angles(scene, points), FRAME_SIZE[0] / FRAME_SIZE[1]))
    seconds = median_seconds(stage.image, 5)
    stage.close()
    return seconds


def save_seconds(level: Path, parts: int, saves: int) -> list[float]:
    """From the write of the file until the spawn's new colour is on the screen."""
    times = []
    with (
        desktop.virtual_screen(WINDOW_SIZE) as display,
        desktop.App(display, "preview", write_level(level, parts), size=WINDOW_SIZE) as app,
    ):
        app.wait_until(lambda screen: desktop.green(screen).any())
        time.sleep(2)  # The motion code loads.
        for save in range(saves):
            marked = save % 2 == 0
            start = time.perf_counter()
            write_level(level, parts, "#ff00ff" if marked else "#3dc26b")
            app.wait_until(
                lambda s, marked=marked: desktop.magenta(s[::3, ::3]).any() == marked, 0.02
            )
            times.append(time.perf_counter() - start)
            time.sleep(0.4)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=2000)
    parser.add_argument("--saves", type=int, default=6)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        level = write_level(Path(folder, "field.obby"), options.parts)
        scene = load_level(level)
        print(f"{len(scene.parts):,} parts to PNG: {picture_seconds(level):.2f} s (target 5)")
        ours, usual = frame_seconds(scene), actor_per_part_seconds(scene)
        print(f"a frame: {ours * 1e3:.0f} ms; with actors for each part: {usual * 1e3:.0f} ms")
        if not desktop.is_available():
            print("saves: not measured, since that needs Xvfb and xdotool")
            return
        for parts in (SMALL_LEVEL, options.parts):
            times = save_seconds(level, parts, options.saves)
            middle, worst = statistics.median(times), max(times)
            print(f"saving {parts:,} parts: median {middle:.2f} s, worst {worst:.2f} (target 0.5)")


if __name__ == "__main__":
    main()
