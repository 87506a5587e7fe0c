import os
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from desktop import blue, centre, green, magenta
from obbydsl import parse_level
from obbydsl.errors import UsageError
from obbydsl.view import Angles, Overlay, Renderer, draw_map, save_picture
from obbydsl.view.mesh import at_rest

SIZE = (320, 200)
COURSE = "spawn { at: (0, 0, 0), size: (8, 1, 8) }\ngoal { at: (0, 0, -40), size: (8, 1, 8) }\n"
BLINKER = 'block { at: (0, 0, -20), size: (6, 1, 6), color: "#ff00ff", blink {} }'


@pytest.fixture(params=["3d", "map"])
def flat(request):
    if request.param == "3d":
        request.getfixturevalue("opengl")
    return request.param == "map"


def test_the_course_runs_left_to_right_and_fills_the_picture_over_a_sea(tmp_path, flat):
    scene = parse_level(COURSE + "lava { at: (0, -6, 0), size: (4000, 1, 4000) }")
    path = Overlay.of([np.array([(0, 1, -8), (0, 1, -32)])], ["#ff00ff"])
    kind = save_picture(scene, tmp_path / "a.png", size=(640, 400), paths=path, flat=flat)
    picture = Image.open(tmp_path / "a.png")
    assert (kind, picture.size) == ("map" if flat else "3d", (640, 400))
    spawn, line, goal = (centre(find(picture))[0] for find in (green, magenta, blue))
    assert spawn < 200 < line < 440 < goal


def test_frames_follow_the_poses_and_the_character(flat):
    scene = parse_level(COURSE + BLINKER)
    moved, gone = at_rest(scene), at_rest(scene)
    moved.positions[2, 2] -= 8
    gone.present[2] = False
    with Renderer(scene, SIZE, flat=flat) as renderer:
        rest = renderer.frame()
        assert (rest.shape, rest.dtype) == ((200, 320, 3), np.uint8)
        assert centre(magenta(renderer.frame(moved)))[0] > centre(magenta(rest))[0] + 20
        assert magenta(renderer.frame(gone)).sum() < magenta(rest).sum() / 4
        figure = (renderer.frame(None, (0, 0.5, -10), 0.0) != rest).any(axis=-1)
        assert centre(green(rest))[0] < centre(figure)[0] < centre(magenta(rest))[0]
        assert (renderer.frame() == rest).all()


def test_a_shadow_lies_on_the_floor_under_a_jump(opengl):
    with Renderer(parse_level(COURSE + BLINKER), SIZE) as renderer:
        rest, aloft = renderer.frame(), renderer.frame(None, (0, 9, -20), 0.0)
    assert (aloft[magenta(rest)][:, 0] < 200).sum() > (rest[magenta(rest)][:, 0] < 200).sum() + 20


def test_two_renderers_can_take_turns(opengl):
    with Renderer(parse_level(COURSE), SIZE, angles=Angles(0, 40)) as first:
        before = first.frame()
        with Renderer(parse_level(COURSE + BLINKER), (100, 100)) as second:
            assert magenta(second.frame()).any()
            assert (first.frame() == before).all()
        assert (first.frame() == before).all()


def test_the_number_of_actors_does_not_grow_with_the_parts(opengl, showroom):
    from obbydsl.view.stage import Stage

    copies = [
        p.model_copy(update={"name": f"{p.name}{n}"}) for p in showroom.parts for n in range(9)
    ]
    stage, counts = Stage(SIZE), []
    for parts in (showroom.parts, (*showroom.parts, *copies)):
        stage.show(showroom.model_copy(update={"parts": parts}), Overlay())
        counts.append(stage.renderer.GetActors().GetNumberOfItems())
    stage.close()
    assert counts[0] == counts[1] <= 14


def test_a_map_on_axes_is_in_studs_with_forward_up():
    axes = Figure().add_subplot()
    paths = [np.zeros((2, 3))] * 3
    draw_map(axes, parse_level(COURSE), paths=Overlay.by_label(paths, ["$a_$", "won", "won"]))
    axes.figure.draw_without_rendering()
    assert axes.get_ylim()[0] > 4 and axes.get_ylim()[1] < -44
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["won (2)", "$a_$ (1)"]


@pytest.mark.parametrize("path", [np.zeros((4, 2)), np.full((4, 3), np.nan)])
def test_a_bad_path_is_refused(path):
    with pytest.raises(UsageError, match="path 0"):
        Overlay.of([path])


@pytest.mark.skipif(sys.platform != "linux", reason="hides OpenGL as only Linux can")
def test_with_no_opengl_there_is_a_map_and_no_noise(tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    bare |= {"__EGL_VENDOR_LIBRARY_FILENAMES": "none", "GALLIUM_DRIVER": "none"}
    script = f"""
import importlib.util, pathlib, sys, obbydsl, obbydsl.view
assert not {{"pyvista", "matplotlib", "warp"}} & set(sys.modules)
print(obbydsl.view.save_picture(obbydsl.parse_level({COURSE!r}), "a.png", size=(320, 200)))
assert not {{"pyvista", "warp"}} & set(sys.modules)
if importlib.util.find_spec("trame_vtk"):
    from obbydsl.view.page import save_page
    save_page(obbydsl.parse_level({COURSE!r}), pathlib.Path("a.html"))
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=bare, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("map\n", "", 0)
    assert green(Image.open(tmp_path / "a.png")).sum() > 100


def test_control_codes_in_a_caption_or_a_key_are_drawn_as_spaces():
    def picture(text):
        paths = Overlay.by_label([np.eye(3)], [text])
        with Renderer(parse_level("spawn\ngoal"), (200, 100), paths=paths, flat=True) as renderer:
            return renderer.frame(caption=text.replace("\n", " "))

    assert np.array_equal(picture("a\x00\x1b\t\nb"), picture("a    b"))


def test_torch_can_make_an_optimiser_after_a_picture_is_drawn(opengl, tmp_path):
    code = """
import obbydsl, obbydsl.view, pathlib, torch
obbydsl.view.save_picture(obbydsl.load_level("lava_field"), pathlib.Path("level.png"))
torch.optim.Adam([torch.zeros(1)])
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0
