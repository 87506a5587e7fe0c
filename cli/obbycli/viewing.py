"""The options and checks that `preview`, `play` and `replay` share."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbydsl.errors import ObbyError, UsageError

if TYPE_CHECKING:
    from obbydsl.view import Angles

WINDOW_SIZE = (1280, 720)
PICTURE_SIZE = (1600, 900)
MOVIE_SIZE = (800, 450)

SizeOption = Annotated[
    str | None, typer.Option("--size", metavar="WxH", help="In pixels, as in 1920x1080.")
]
CameraOption = Annotated[
    str | None,
    typer.Option(
        "--camera", metavar="AZIMUTH,ELEVATION", help="In degrees. 0,30 looks along -Z, from above."
    ),
]
MapOption = Annotated[bool, typer.Option("--map", help="Draw a top-down map, and not in 3D.")]
FpsOption = Annotated[int, typer.Option("--fps", min=1, max=60, help="A video's frames a second.")]


def parse_size(text: str | None, default: tuple[int, int]) -> tuple[int, int]:
    from obbydsl.view.renderer import check_size

    if text is None:
        return default
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×,]\s*(\d{1,9})\s*", text)
    if not match:
        raise UsageError(f"--size takes WIDTHxHEIGHT, as in 1920x1080, not `{text}`")
    size = int(match[1]), int(match[2])
    check_size(size)
    return size


def parse_camera(text: str | None) -> Angles | None:
    from obbydsl.view import Angles

    if text is None:
        return None
    try:
        azimuth, elevation = map(float, text.split(","))
    except ValueError:
        azimuth = elevation = math.nan
    if not (math.isfinite(azimuth) and -90 <= elevation <= 90):
        raise UsageError(f"--camera takes an azimuth and an elevation up to ±90, not `{text}`")
    return Angles(azimuth, max(-89.9, min(elevation, 89.9)))  # Straight down, no way is up.


def require_display(instead: str) -> None:
    from obbydsl.view import has_display

    if not has_display():
        raise ObbyError(f"there is no display with OpenGL to open a window on; {instead}")


def announce(path: Path, kind: str, asked_for_map: bool) -> None:
    forced = kind == "map" and not asked_for_map
    print(f"Wrote {path}" + (" as a top-down map, since there is no OpenGL here" if forced else ""))
