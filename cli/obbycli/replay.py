"""`obby replay`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbycli import viewing
from obbycli.destinations import check_destination
from obbycli.eval import RouteOption
from obbycli.overlays import run_recording
from obbydsl.errors import UsageError

if TYPE_CHECKING:
    from obbydsl.recording import Recording
    from obbydsl.view import Angles
    from obbydsl.view.replaying import Replay

SUFFIXES = (".gif", ".mp4", ".png", ".jpg", ".jpeg", ".json")
EPISODES = 3


def replay(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="RECORDING_OR_RUN",
            help="A file from `obby solve -o` or `obby play -o`, or a run's folder.",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="Write a .gif or .mp4, the paths as .png, or a .json."),
    ] = None,
    take: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the Nth.")] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Stay near the character.")] = False,
    level: Annotated[str | None, typer.Option(metavar="NAME", help="Which level of a run.")] = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, max=1000, show_default=str(EPISODES), help="How many, from a run."),
    ] = None,
    variant: Annotated[int | None, typer.Option(metavar="N", min=0, help="Of that level.")] = None,
    route: RouteOption = None,
    size: viewing.SizeOption = None,
    camera: viewing.CameraOption = None,
    flat: viewing.MapOption = False,
    fps: viewing.FpsOption = 25,
) -> None:
    """Watch a saved solution, a recorded play or a trained agent, in a window or as a video."""
    angles = viewing.parse_camera(camera)
    if out:
        check_destination(out, SUFFIXES, source)
    elif flat:
        raise UsageError("--map is for files: add -o OUT.gif")
    recording = _only(_recording(source, level, episodes, variant, route), take)
    if out is None:
        viewing.require_display("write a video instead, as with -o replay.gif")
        from obbydsl.view.playing import Screening

        pixels = viewing.parse_size(size, viewing.WINDOW_SIZE)
        Screening(_played(recording), pixels, angles, follow).run()
    elif out.suffix.lower() == ".json":
        recording.save(out)
        print(f"Wrote {out}")
    else:
        viewing.announce(
            out, _write(_played(recording), out, size, angles, follow, flat, fps), flat
        )


def _recording(
    source: Path, level: str | None, episodes: int | None, variant: int | None, route: str | None
) -> Recording:
    from obbydsl.lookup import bundled_suites, exists, is_folder
    from obbydsl.recording import Recording

    if is_folder(source):
        return run_recording(source, level, episodes or EPISODES, variant, route)
    bundled = {file.stem for suite in bundled_suites().values() for file in suite}
    if source.suffix.lower() == ".obby" or (str(source) in bundled and not exists(source)):
        raise UsageError(
            f"{source} is a level: record it first, with `obby solve {source} -o a.json`"
        )
    recording = Recording.load(source)
    if any(option is not None for option in (level, episodes, variant, route)):
        raise UsageError(
            "--level, --episodes, --route and --variant are for a run; a file has --take"
        )
    return recording


def _only(recording: Recording, take: int | None) -> Recording:
    if take is None:
        return recording
    if take > len(recording.takes):
        raise UsageError(f"--take {take} is past the last one, {len(recording.takes)}")
    return recording.model_copy(update={"takes": recording.takes[take - 1 : take]})


def _played(recording: Recording) -> Replay:
    from obbydsl.view.replaying import Replay

    played = Replay(recording)
    print("\n".join(played.summaries), flush=True)
    for surprise in played.surprises:
        print(f"warning: {surprise}", file=sys.stderr)
    return played


def _write(
    played: Replay,
    out: Path,
    size: str | None,
    angles: Angles | None,
    follow: bool,
    flat: bool,
    fps: int,
) -> str:
    from obbydsl.view import Renderer, save_picture
    from obbydsl.view.movies import MOVIE_SUFFIXES, save_movie

    scene, paths = played.scene, played.overlay
    if out.suffix.lower() not in MOVIE_SUFFIXES:
        pixels = viewing.parse_size(size, viewing.PICTURE_SIZE)
        return save_picture(scene, out, paths=paths, size=pixels, angles=angles, flat=flat)
    pixels = viewing.parse_size(size, viewing.MOVIE_SIZE)
    with Renderer(
        scene, pixels, paths=paths, angles=angles, follow=follow, flat=flat, smooth=True
    ) as renderer:
        save_movie(
            lambda time: renderer.frame(*played.at(time), caption=played.caption),
            played.seconds,
            out,
            fps,
        )
    return renderer.kind
