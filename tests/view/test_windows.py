import numpy as np
import pytest

import desktop
from desktop import App, centre, green, magenta
from obbydsl.recording import Recording
from obbydsl.view import has_opengl
from obbydsl.view.replaying import Replay

pytestmark = pytest.mark.skipif(not desktop.is_available(), reason="needs Xvfb and xdotool")

COURSE = "spawn { size: (8, 1, 8) }\ncheckpoint { ahead: 0, size: (8, 1, 8) }\n"
COURSE += "goal { ahead: 0, size: (8, 1, 8) }\n"
IMPOSSIBLE = "spawn { size: (500, 1, 500) }\ngoal { ahead: 40 }\n"
MOVER = 'block ferry { at: (-8, 3, -8), size: (5, 1, 5), color: "#ff00ff"\n'
MOVER += "  move { by: (0, 0, -6), period: 2s } }\n"


@pytest.fixture(scope="module")
def display():
    if not has_opengl():
        pytest.skip("needs OpenGL")
    with desktop.virtual_screen() as name:
        yield name


def alarm(screen):
    return (np.abs(screen - (131, 28, 45)).max(axis=-1) < 14).sum() > 2000


def moved(before, pixels=3):
    return lambda screen: np.abs(centre(magenta(screen)) - centre(magenta(before))).max() > pixels


def test_preview_follows_the_file_and_answers_clicks(display, tmp_path):
    level = tmp_path / "level.obby"
    level.write_text(COURSE)
    with App(display, "preview", level) as app:
        first = app.wait_until(lambda screen: green(screen).sum() > 500)
        app.send("mousemove", 320, 60, "mousedown", 1, "mousemove", 370, 70, "mouseup", 1)
        turned = app.wait_until(lambda s: np.abs(centre(green(s)) - centre(green(first))).max() > 9)

        level.write_text(COURSE + "blok {}\n")
        broken = app.wait_until(alarm)
        assert green(broken).sum() > 500

        level.write_text(COURSE + MOVER)
        mended = app.wait_until(lambda screen: magenta(screen).any() and not alarm(screen))
        assert centre(green(mended)) == pytest.approx(centre(green(turned)), abs=2)
        app.wait_until(moved(mended))

        x, y = centre(green(mended)).astype(int)
        app.send("mousemove", x, y, "click", 1)
        app.wait_for_line("level.obby:1\n")
        output = app.quit()
    assert "spawn { size: (8, 1, 8) }" in output
    assert "blok" in output
    assert "WARN" not in output and "Traceback" not in output


def route(screen):
    """Whether the first route's colour is in the key."""
    return (np.abs(screen[-40:, -160:] - (36, 71, 214)).max(axis=-1) < 8).any()


def test_an_overlay_follows_the_file_and_a_long_search_holds_nothing_up(display, tmp_path):
    level = tmp_path / "level.obby"
    level.write_text(COURSE)
    with App(display, "preview", level, "--routes", 1, "--budget", 3600) as app:
        app.wait_until(route)
        level.write_text(IMPOSSIBLE)
        app.wait_until(lambda screen: not route(screen))
        level.write_text(COURSE)
        app.wait_until(route)
        level.write_text(IMPOSSIBLE)
        app.wait_until(lambda screen: not route(screen))
        assert "Traceback" not in app.quit()


def test_a_level_is_won_with_the_keys_and_then_replayed(display, tmp_path):
    level, saved = tmp_path / "level.obby", tmp_path / "play.json"
    level.write_text(COURSE + MOVER)
    with App(display, "play", level, "-o", saved) as app:
        app.wait_until(lambda screen: green(screen).sum() > 500)
        app.send("mousemove", 320, 200, "key", "space", "keydown", "w")
        app.wait_for_line("reached the goal")
        app.send("keyup", "w")
        output = app.quit()
    assert "checkpoint 1/1" in output

    recording = Recording.load(saved)
    assert recording.takes[0].outcome == "won"
    assert any(jump for *_, jump in recording.takes[0].actions)
    assert Replay(recording).surprises == []
    with App(display, "replay", saved) as app:
        start = app.wait_until(lambda screen: magenta(screen).any())
        app.wait_until(moved(start))
        assert "reached the goal" in app.quit()
