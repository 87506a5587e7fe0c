"""`obby eval`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbycli.destinations import check_destination
from obbycli.options import (
    DeviceOption,
    JsonOption,
    SeedOption,
    SetOption,
    VariantsOption,
    parse_params,
    parse_variants,
)
from obbydsl.words import printable

if TYPE_CHECKING:
    from obbyrl import Evaluation

RouteOption = Annotated[
    str | None,
    typer.Option(metavar="N|NAME", help="Ask a policy that `routes` trained for this route."),
]


def eval_(
    run: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")],
    levels: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LEVEL_OR_SUITE...]", help="Other levels to try its policies on."),
    ] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="How many for each level.")] = 1000,
    checkpoint: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Which of the ten, from 1. By default, the latest."),
    ] = None,
    route: RouteOption = None,
    dtw: Annotated[str, typer.Option(metavar="METHOD", help="exact or fastdtw.")] = "exact",
    trajectories: Annotated[
        Path | None, typer.Option(metavar="OUT.jsonl", help="Also write every episode's path.")
    ] = None,
    assignments: SetOption = None,
    variant: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="A variant to build, in place of those trained on."),
    ] = None,
    variants: VariantsOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Measure a run's policies: how often they win, and how much their paths differ."""
    if trajectories:
        check_destination(trajectories, [".jsonl"])

    from obbyrl.evaluation import evaluate, write_trajectories

    rebuilds = variants is not None or variant is not None
    evaluations = evaluate(
        run,
        levels,
        params=parse_params(assignments),
        variants=parse_variants(variants, variant or 0) if rebuilds else None,
        episodes=episodes,
        checkpoint=checkpoint,
        route=route,
        dtw=dtw,
        seed=seed,
        device=device,
    )
    if trajectories:
        write_trajectories(trajectories, evaluations)
    if as_json:
        print(json.dumps({"levels": [each.as_json() for each in evaluations]}, indent=2))
    else:
        print_table(evaluations, with_policies=bool(levels))


def print_table(evaluations: Sequence[Evaluation], with_policies: bool = False) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table("Level", box=None, pad_edge=False)
    for title in ("Success", "Length", "DTW", "Routes", "Entropy (move, dir, turn, jump)"):
        table.add_column(title, justify="right")
    for each in evaluations:
        *heads, total = (f"{entropy:.2f}" for entropy in each.entropy.values())
        figures = (each.episode_length, each.dtw, each.effective_routes)
        table.add_row(
            f"{each.name} (by {each.policy})" if with_policies else each.name,
            f"{each.success_rate:.1%}",
            *("n/a" if figure is None else f"{figure:.1f}" for figure in figures),
            f"{total} ({', '.join(heads)})",
        )
    Console(markup=False, emoji=False, highlight=False).print(table)
    for each in evaluations:
        if (rate := each.asked_route_rate) is not None:
            print(f"In {printable(each.name)}, {rate:.1%} won by the route that was asked for.")
