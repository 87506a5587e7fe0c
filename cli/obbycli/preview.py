"""`obby preview`"""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbycli import options, viewing
from obbycli.destinations import check_destination
from obbycli.overlays import run_overlay, solver_overlay
from obbydsl.errors import UsageError

if TYPE_CHECKING:
    from obbydsl.scene import Scene
    from obbydsl.view import Angles, Overlay
    from obbydsl.view.previewing import Annotate

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".mp4", ".gltf", ".glb", ".html")
TILE_SIZE = (480, 300)


@dataclass(frozen=True)
class _Look:
    size: str | None
    angles: Angles | None
    flat: bool
    seconds: float | None
    fps: int


def preview(
    level: Annotated[
        str, typer.Argument(metavar="LEVEL", help="A level, or a suite for a contact sheet.")
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="Write a .png, .jpg, .gif, .mp4, .gltf, .glb or .html."),
    ] = None,
    routes: Annotated[
        int, typer.Option(metavar="N", min=0, max=64, help="Draw up to N of the solver's routes.")
    ] = 0,
    reach: Annotated[bool, typer.Option("--reach", help="Mark where the solver got to.")] = False,
    budget: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.01, max=3600, help="For that search.")
    ] = 5.0,
    run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the paths of a trained agent.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(min=0, max=3600, help="A picture's moment, or a video's length.")
    ] = None,
    size: viewing.SizeOption = None,
    camera: viewing.CameraOption = None,
    flat: viewing.MapOption = False,
    fps: viewing.FpsOption = 25,
    assignments: options.SetOption = None,
    variant: options.VariantOption = 0,
    variants: options.VariantsOption = None,
) -> None:
    """See a level in a window that follows its file, or write a picture, video, model or page."""
    from obbydsl import load_levels
    from obbydsl.lookup import find_levels

    look = _Look(size, viewing.parse_camera(camera), flat, seconds, fps)
    params = options.parse_params(assignments)
    numbers = options.parse_variants(variants, variant)
    if run and (routes or reach):
        raise UsageError("give either --run, or --routes and --reach")
    if math.isnan(budget + (seconds or 0)):
        raise UsageError("--budget and --seconds take numbers")
    annotate: Annotate | None = partial(run_overlay, run) if run else None
    if routes or reach:
        annotate = partial(solver_overlay, routes, reach, budget)
    if out is None:
        if flat or seconds is not None or len(numbers) > 1:
            raise UsageError("--map, --seconds and --variants are for files: add -o OUT.png")
        path, *others = find_levels([level])
        if others:
            raise UsageError(f"`{level}` is a suite: add -o OUT.png for its contact sheet")
        _open_window(path, params, numbers[0], annotate, look)
        return
    check_destination(out, SUFFIXES)
    scenes = load_levels([level], params=params, variants=numbers)
    if len(scenes) == 1:
        kind = _write(scenes[0], annotate, out, look)
    elif annotate or seconds is not None:
        raise UsageError("a contact sheet shows levels at rest, with nothing over them")
    else:
        kind = _write_sheet(scenes, out, look)
    viewing.announce(out, kind, flat)


def _open_window(
    path: Path,
    params: dict[str, object],
    variant: int,
    annotate: Annotate | None,
    look: _Look,
) -> None:
    from obbydsl.view.watching import WatchedLevel

    size = viewing.parse_size(look.size, viewing.WINDOW_SIZE)
    level = WatchedLevel(path, params, variant)
    level.refresh()
    if isinstance(level.error, UsageError):  # No edit of the file mends a wrong --set.
        raise level.error
    viewing.require_display("write a file instead, as with -o level.png")
    from obbydsl.view.previewing import Preview

    Preview(level, size, annotate, look.angles, partial(print, flush=True)).run()


def _write_sheet(scenes: list[Scene], out: Path, look: _Look) -> str:
    from obbydsl.view import save_contact_sheet
    from obbydsl.view.pictures import PICTURE_SUFFIXES

    if out.suffix.lower() not in PICTURE_SUFFIXES:
        raise UsageError(f"several levels make a contact sheet, so {out} must end in .png or .jpg")
    size = viewing.parse_size(look.size, TILE_SIZE)
    return save_contact_sheet(scenes, out, size=size, angles=look.angles, flat=look.flat)


def _write(scene: Scene, annotate: Annotate | None, out: Path, look: _Look) -> str:
    from obbydsl.view import Overlay

    overlay = annotate(scene, bool) if annotate else Overlay()
    if out.suffix.lower() in (".gif", ".mp4"):
        return _write_movie(scene, overlay, out, look)
    if out.suffix.lower() not in (".gltf", ".glb", ".html"):
        return _write_picture(scene, overlay, out, look)
    if look.flat or look.size or look.seconds is not None:
        raise UsageError("--map, --size and --seconds are for pictures and videos")
    if out.suffix.lower() == ".html":
        from obbydsl.view.page import save_page

        save_page(scene, out, paths=overlay, angles=look.angles)
    else:
        from obbydsl.view.gltf import save_gltf

        save_gltf(scene, out, paths=overlay)
    return "3d"


def _write_picture(scene: Scene, overlay: Overlay, out: Path, look: _Look) -> str:
    from obbydsl.view import save_picture

    size = viewing.parse_size(look.size, viewing.PICTURE_SIZE)
    poses = None
    if look.seconds is not None:
        from obbydsl.sim import Timeline

        poses = Timeline(scene).at(look.seconds)
    return save_picture(
        scene, out, paths=overlay, size=size, angles=look.angles, poses=poses, flat=look.flat
    )


def _write_movie(scene: Scene, overlay: Overlay, out: Path, look: _Look) -> str:
    from obbydsl.sim import Timeline
    from obbydsl.view import Renderer
    from obbydsl.view.movies import cycle_seconds, save_movie

    size = viewing.parse_size(look.size, viewing.MOVIE_SIZE)
    timeline = Timeline(scene)
    seconds = cycle_seconds(scene) if look.seconds is None else look.seconds
    with Renderer(
        scene, size, paths=overlay, angles=look.angles, flat=look.flat, smooth=True
    ) as renderer:
        save_movie(lambda time: renderer.frame(timeline.at(time)), seconds, out, look.fps)
    return renderer.kind
