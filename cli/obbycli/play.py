"""`obby play`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from obbycli import options, viewing
from obbycli.destinations import check_destination


def play(
    level: options.LevelArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="OUT.json", help="Record the attempts, for `obby replay`."
        ),
    ] = None,
    strict: Annotated[
        bool,
        typer.Option(
            "--strict", help="Play as agents do: the level's action rate, time limit and respawns."
        ),
    ] = False,
    size: viewing.SizeOption = None,
    assignments: options.SetOption = None,
    variant: options.VariantOption = 0,
) -> None:
    """Play a level with the keyboard: WASD to move, space to jump, the arrows to turn."""
    from obbydsl import find_level, load_level
    from obbydsl.recording import Recording
    from obbydsl.view.controls import for_a_person

    pixels = viewing.parse_size(size, viewing.WINDOW_SIZE)
    if out:
        check_destination(out, [".json"], find_level(level))
    scene = load_level(level, params=options.parse_params(assignments), variant=variant)
    scene = scene if strict else for_a_person(scene)
    viewing.require_display("`obby solve` and `obby replay -o` work without one")
    from obbydsl.view.playing import Game

    game = Game(scene, pixels, partial(print, flush=True))
    try:
        game.run()
    finally:  # Ctrl+C keeps the recording too.
        if out and game.takes:
            Recording(scene=scene, takes=tuple(game.takes)).save(out)
            print(f"Wrote {out}")
        elif out:
            print(f"Nothing was played, so {out} was not written.")
