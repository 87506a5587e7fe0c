"""`obby solve`: search for a route through a level."""

import atexit
import gc
import glob
import json
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbycli.destinations import check_destination
from obbycli.options import (
    DeviceOption,
    JsonOption,
    LevelArgument,
    SeedOption,
    SetOption,
    VariantOption,
    parse_params,
)
from obbydsl.budgets import DEFAULT_SECONDS
from obbydsl.errors import UsageError
from obbydsl.words import printable

if TYPE_CHECKING:
    from obbydsl.scene import Constraints, Scene
    from obbydsl.solve import Answer

LIMITS = "Constraints (any of these replaces those of the level's first `expect route`)"


def solve(
    level: LevelArgument,
    budget: Annotated[
        float, typer.Option(metavar="SECONDS", help="Give up after searching for this long.")
    ] = DEFAULT_SECONDS,
    routes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Find up to this many distinct routes.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="OUT.json", help="Save the route, for `obby replay`."),
    ] = None,
    avoid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART",
            help="Never touch this part or obstacle. `*` matches any text.",
            rich_help_panel=LIMITS,
        ),
    ] = None,
    via: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help="Touch these, in order.", rich_help_panel=LIMITS),
    ] = None,
    jumps: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="The most jumps.", rich_help_panel=LIMITS),
    ] = None,
    within: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The longest time.", rich_help_panel=LIMITS),
    ] = None,
    unconstrained: Annotated[
        bool, typer.Option("--unconstrained", help="No limits at all.", rich_help_panel=LIMITS)
    ] = False,
    assignments: SetOption = None,
    variant: VariantOption = 0,
    seed: SeedOption = 0,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Search for a route from the spawn to the goal. Exits with 1 if none is found."""
    atexit.register(gc.freeze)  # Or leaving scans the many objects that Warp's import makes.
    from obbydsl import solve as solver
    from obbydsl.load import load_level
    from obbydsl.lookup import find_level
    from obbydsl.solve.report import answer_json, answer_lines

    if out:
        check_destination(out, [".json"], find_level(level))
    scene = load_level(level, params=parse_params(assignments), variant=variant)
    avoided = [part for name in avoid or [] for part in _parts_called(name, scene)]
    constraints = _constraints(avoided, via or [], jumps, within, unconstrained)
    if routes is None:
        answer = solver.solve(scene, constraints, seed=seed, seconds=budget, device=device)
    else:
        from obbydsl.solve.enumeration import find_routes

        answer = find_routes(
            scene, constraints, limit=routes, seed=seed, seconds=budget, device=device
        )
    if out and answer.solved:
        _save(scene, answer, out)
    if as_json:
        typer.echo(json.dumps(answer_json(scene, answer)))
    else:
        headline, *details = map(printable, answer_lines(scene, answer))
        typer.secho(headline, fg="green" if answer.solved else "red", bold=True)
        typer.echo("\n".join(details))
        if out:
            typer.echo(f"Saved to {out}." if answer.solved else f"Nothing was saved to {out}.")
    raise typer.Exit(0 if answer.solved else 1)


def _parts_called(name: str, scene: Scene) -> list[str]:
    """A part, or those of a named obstacle, group or loop. A `*` stands for any text."""
    names, pattern = scene.part_numbers(), glob.escape(name).replace("[*]", "*")
    members = [each for each in names if fnmatchcase(f"{each}.", f"{pattern}[.[]*")]
    return members if members and name not in names else [name]


def _constraints(
    avoid: list[str], via: list[str], jumps: int | None, within: float | None, unconstrained: bool
) -> Constraints | None:
    from pydantic import ValidationError

    from obbydsl.elaborate.given import in_plain_words
    from obbydsl.scene import Constraints, Waypoint

    waypoints = tuple(Waypoint(part=name) for name in via)
    try:
        given = Constraints(avoid=tuple(avoid), via=waypoints, jumps=jumps, within=within)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(in_plain_words(problem, f"--{problem['loc'][0]}")) from None
    if given == Constraints():
        return given if unconstrained else None
    if unconstrained:
        raise UsageError("--unconstrained cannot be combined with a constraint")
    return given


def _save(scene: Scene, answer: Answer, path: Path) -> None:
    from obbydsl.recording import Recording, Take

    routes = enumerate(answer.routes, 1)
    takes = tuple(Take.of(f"route {number}", route.actions, "won") for number, route in routes)
    Recording(scene=scene, takes=takes).save(path)
