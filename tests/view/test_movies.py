import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

from obbydsl.view.movies import save_movie

ON_A_FULL_DISK = """
import pathlib, resource, sys, numpy
from obbydsl.view.movies import save_movie
noise = numpy.random.default_rng(0)
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
save_movie(lambda _: noise.integers(0, 256, (64, 64, 3), "uint8"), 0.4, pathlib.Path(sys.argv[1]))
"""


@pytest.mark.parametrize("fps", [3, 30, 40, 60])
def test_a_gif_plays_in_real_time_at_any_rate(tmp_path, fps):
    path = tmp_path / "a.gif"
    save_movie(lambda time: np.full((16, 16, 3), int(time * 120), np.uint8), 2.0, path, fps)
    with Image.open(path) as gif:
        milliseconds = sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif))
    assert milliseconds == pytest.approx(2000, abs=20)


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_a_video_that_is_cut_short_replaces_nothing(tmp_path, name):
    pytest.importorskip("resource")
    pytest.importorskip("imageio_ffmpeg")
    path = tmp_path / name
    path.write_text("the last one")
    command = [sys.executable, "-B", "-c", ON_A_FULL_DISK, path]
    assert "cannot write" in subprocess.run(command, capture_output=True, text=True).stderr
    assert path.read_text() == "the last one"
    assert list(tmp_path.iterdir()) == [path]
