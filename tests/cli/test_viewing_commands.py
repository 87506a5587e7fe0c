import json
import os
from pathlib import Path

import numpy as np
import pytest
import pyvista as pv
from PIL import Image, ImageSequence

from desktop import centre, green, magenta
from obbydsl import parse_level
from obbydsl.recording import Recording, Take
from small_runs import ROLLOUT, SMALL, STROLL

LEVEL = """
spawn { at: (0, 0, 0), size: (8, 1, 8) }
goal { at: (0, 0, -14), size: (8, 1, 8) }
block ferry { at: (9, 0, 0), size: (4, 1, 4), color: "#ff00ff"
  move { by: (0, 0, -14), period: 2s } }
"""
TINY = ("--size", "240x160")


@pytest.fixture(autouse=True)
def level(obby):
    Path("a.obby").write_text(LEVEL)


def ferry_positions(frames):
    return [centre(magenta(frame))[0] for frame in frames]


def test_a_gif_holds_one_cycle(obby):
    assert obby("preview", "a.obby", "-o", "a.gif", "--fps", "2", *TINY)[0] == 0
    with Image.open("a.gif") as gif:
        start, out, end, back = ferry_positions(
            f.convert("RGB") for f in ImageSequence.Iterator(gif)
        )
        assert gif.info["duration"] == 500
    assert start < out < end and back == pytest.approx(out, abs=1)


def test_an_mp4_of_odd_size_plays(obby):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    assert obby("preview", "a.obby", "-o", "a.mp4", "--fps", "2", "--size", "241x161")[0] == 0
    about, *frames = ffmpeg.read_frames("a.mp4")
    assert (about["size"], about["duration"]) == ((240, 160), 2)
    start, out, end, _ = ferry_positions(
        np.frombuffer(f, np.uint8).reshape(160, 240, 3) for f in frames
    )
    assert start < out < end


@pytest.mark.parametrize("name", ["a.gltf", "a.glb"])
def test_vtk_reads_a_model_with_its_parts_in_place(obby, name):
    assert obby("preview", "a.obby", "-o", name)[0] == 0
    assert pv.read(name).bounds == pytest.approx((-4, 11, -0.5, 8.5, -18, 4), abs=0.7)
    assert b'"name":"ferry"' in Path(name).read_bytes()


def test_a_sheet_has_a_tile_for_each_variant(obby):
    assert obby("preview", "a.obby", "--variants", "0..2", "-o", "a.png", *TINY)[0] == 0
    sheet = np.array(Image.open("a.png"))
    tiles = [tile for row in np.split(sheet, 2) for tile in np.split(row, 2, axis=1)]
    assert [green(tile).any() for tile in tiles] == [True, True, True, False]


def test_a_solution_is_drawn_and_replayed(obby):
    obby("preview", "a.obby", "-o", "bare.png", *TINY)
    assert obby("preview", "a.obby", "-o", "a.png", "--routes", "1", "--reach", *TINY)[0] == 0
    assert Path("a.png").read_bytes() != Path("bare.png").read_bytes()
    obby("solve", "a.obby", "-o", "a.json")
    status, out, errors = obby("replay", "a.json", "-o", "a.gif", "--fps", "3", "--follow", *TINY)
    assert status == 0 and "reached the goal" in out and "warning" not in errors
    assert Image.open("a.gif").n_frames >= 3
    assert obby("replay", "a.json", "--take", "9")[0] == 2


def test_a_trained_agent_is_drawn_and_replayed(obby):
    from obbyrl import train

    Path("stroll.obby").write_text(STROLL)
    train(["stroll.obby"], out=Path("run"), steps=ROLLOUT, **SMALL)
    assert obby("replay", "run", "--episodes", "2", "-o", "run.json")[0] == 0
    assert len(Recording.load("run.json").takes) == 2
    status, _, errors = obby("replay", "run", "--level", "another", "-o", "run.json")
    assert status == 2 and "no one policy for `another`" in errors
    assert obby("replay", "run", "--level", "stroll", "--episodes", "1", "-o", "one.json")[0] == 0
    status, _, errors = obby("replay", "run.json", "-o", "run.png", *TINY)
    assert status == 0 and "warning" not in errors
    assert obby("preview", "stroll.obby", "--run", "run", "-o", "paths.png", *TINY)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-o", "a.tiff"), "must end in"),
        (("-o", "a.png", "--size", "wide"), "WIDTHxHEIGHT"),
        (("-o", "a.png", "--size", "99999x9"), "from 16 to 8192"),
        (("-o", "a.png", "--camera", "nan,3"), "azimuth"),
        (("-o", "a.html", "--variants", "0..1"), "must end in .png"),
        (("--map",), "for files"),
    ],
)
def test_wrong_usage(obby, arguments, message):
    status, _, errors = obby("preview", "a.obby", *arguments)
    assert status == 2 and message in errors


@pytest.mark.parametrize("command", ["preview", "play"])
def test_with_no_display_a_window_is_refused(obby, monkeypatch, command):
    monkeypatch.setattr("obbydsl.view.has_display", lambda: False)
    status, _, errors = obby(command, "a.obby")
    assert status == 1 and "no display" in errors


def test_a_scene_is_not_a_recording(obby):
    Path("a.json").write_text(json.dumps({"parts": []}))
    assert obby("replay", "a.json") == (
        1,
        "",
        "error: a.json is not a recording: it has no `takes`\n",
    )


@pytest.fixture
def recording():
    takes = tuple(Take.of(label, [(1, 0, 0, 0)]) for label in "ab")
    Recording(scene=parse_level(LEVEL), takes=takes).save("both.json")


@pytest.mark.parametrize("command", [("replay", "--take", "1"), ("play",)])
@pytest.mark.parametrize("out", ["both.json", "link.json"])
def test_the_input_is_never_the_output(obby, recording, command, out):
    Path("link.json").symlink_to("both.json")
    status, _, errors = obby(*command, "both.json", "-o", out)
    assert status == 2 and "overwrite the input" in errors
    assert len(Recording.load("both.json").takes) == 2


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("folder.json", "it is a folder"),
        ("a.obby/new/mine.json", "a.obby is not a folder"),
        ("locked/new/mine.json", "locked is read-only"),
        ("locked.json", "locked.json: it is read-only"),
    ],
)
def test_a_game_that_could_not_be_saved_is_not_begun(obby, monkeypatch, out, message):
    Path("folder.json").mkdir()
    Path("locked").mkdir()
    Path("locked.json").touch()
    # Permission bits do not bind root.
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK or path.stem != "locked")
    status, _, errors = obby("play", "a.obby", "-o", out)
    assert status == 1 and message in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("replay", "a.obby"), "is a level"),
        (("replay", "lift_off"), "is a level"),
        (("replay", "both.json", "--episodes", "1"), "are for a run"),
        (("preview", "starter"), "contact sheet"),
    ],
)
def test_the_wrong_kind_of_input_is_named(obby, recording, arguments, message):
    status, _, errors = obby(*arguments)
    assert status == 2 and message in errors
