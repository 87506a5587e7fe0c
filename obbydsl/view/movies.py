"""GIF and MP4 files: of a level left to itself, or of a replay."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from obbydsl.errors import ObbyError, UsageError
from obbydsl.files import checked_suffix, replacing
from obbydsl.scene import Scene

MOVIE_SUFFIXES = (".gif", ".mp4")
FRAMES_PER_SECOND = 25
"""A GIF counts in hundredths of a second, and this divides them evenly."""
MAX_GIF_PIXELS = 1_000_000_000
"""A GIF is held in memory until it is whole."""
MAX_CYCLE_SECONDS = 12.0
PALETTE_SAMPLES = 8

Frame = NDArray[np.uint8]


def save_movie(
    frame_at: Callable[[float], Frame], seconds: float, path: Path, fps: float = FRAMES_PER_SECOND
) -> None:
    """Write the frames of the times from 0 up to `seconds`."""
    is_gif = checked_suffix(path, MOVIE_SUFFIXES).suffix.lower() == ".gif"
    if not is_gif and not find_spec("imageio_ffmpeg"):
        raise ObbyError("writing MP4 needs the `video` extra: pip install imageio-ffmpeg")
    if is_gif:  # Its frames last whole hundredths of a second, so draw them at those times.
        fps = 100 / round(100 / fps)
    count = max(1, round(seconds * fps))
    first = frame_at(0.0)
    if is_gif and count * first[..., 0].size > MAX_GIF_PIXELS:
        raise UsageError(f"{count:,} such frames are too many for a GIF: write an MP4, or less")
    rest = (frame_at(number / fps) for number in range(1, count))
    with replacing(path) as scratch:
        if is_gif:
            times = np.linspace(0, (count - 1) / fps, min(count, PALETTE_SAMPLES))
            _write_gif(first, rest, _palette([frame_at(time) for time in times]), scratch, fps)
        else:
            _write_mp4(first, rest, scratch, fps)


def cycle_seconds(scene: Scene) -> float:
    """How long a level takes to repeat itself or, if that is long, its slowest part."""
    periods = [m.duration for part in scene.parts for m in part.motions if not m.when]
    periods += [part.blink.period for part in scene.parts if part.blink]
    slowest = max(periods, default=0.0)
    for multiple in range(1, int(MAX_CYCLE_SECONDS / max(slowest, 0.1)) + 1):
        turns = slowest * multiple / np.array(periods)
        if np.allclose(turns, np.rint(turns)):
            return slowest * multiple
    return min(slowest, MAX_CYCLE_SECONDS)


def _palette(samples: list[Frame]) -> Image.Image:
    """One for all frames, so that nothing flickers: the commonest colours, and the widest range."""
    pixels = Image.fromarray(np.concatenate(samples)[::3, ::3])
    common = pixels.quantize(95, Image.Quantize.MEDIANCUT).getpalette() or []
    varied = pixels.quantize(160, Image.Quantize.MAXCOVERAGE, kmeans=2).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette(common + varied)
    return palette


def _write_gif(
    first: Frame, rest: Iterator[Frame], palette: Image.Image, path: Path, fps: float
) -> None:
    frames = (_in_palette(frame, palette) for frame in rest)
    _in_palette(first, palette).save(
        path, save_all=True, append_images=frames, duration=round(100 / fps) * 10, loop=0
    )


def _in_palette(frame: Frame, palette: Image.Image) -> Image.Image:
    return Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)


def _write_mp4(first: Frame, rest: Iterator[Frame], path: Path, fps: float) -> None:
    """imageio's own writer ignores ffmpeg's exit status, and so passes a video cut short."""
    from imageio_ffmpeg import get_ffmpeg_exe  # type: ignore[import-untyped]

    height, width = (side - side % 2 for side in first.shape[:2])  # H.264 needs even sides.
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i -"
    options = f"-v fatal -xerror {source} -vcodec libx264 -pix_fmt yuv420p -crf 15"
    command = [get_ffmpeg_exe(), *options.split(), f"file:{path}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        with suppress(BrokenPipeError), encoder.stdin as pipe:
            for frame in chain([first], rest):
                pipe.write(frame[:height, :width].tobytes())
    if encoder.returncode:
        raise OSError(f"ffmpeg stopped with status {encoder.returncode}; is the disk full?")
