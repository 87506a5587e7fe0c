"""`obby report`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbycli.options import DeviceOption, JsonOption, SeedOption
from obbydsl.errors import UsageError

if TYPE_CHECKING:
    from obbyrl.report import Study

PAGE = "report.html"


def report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Runs, sweeps, or folders of them.")
    ],
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="OUT.html", help=f"By default, {PAGE} in a lone DIR."),
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The page's heading.")] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="How many for each run.")] = 1000,
    dtw: Annotated[str, typer.Option(metavar="METHOD", help="exact or fastdtw.")] = "exact",
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Compare runs on one page: tables, learning curves, entropies, paths and explored cells."""
    page = _page(out or (folders[0] / PAGE if len(folders) == 1 else Path(PAGE)))

    from rich.console import Console

    from obbyrl.report import load_study, write_report
    from obbyrl.report.writing import files_folder

    with Console(stderr=True).status("Reading the runs") as status:
        study = load_study(
            folders,
            episodes=episodes,
            dtw=dtw,
            seed=seed,
            device=device,
            watcher=lambda done, total: status.update(f"Evaluated {done} of {total}"),
        )
        status.update("Drawing")
        write_report(study, page, title or ", ".join(each.resolve().name for each in folders))
    for reason in study.left_out:
        typer.echo(f"Left out: {reason}", err=True)
    if as_json:
        print(json.dumps({"page": str(page), **study.as_json()}, indent=2))
    else:
        _print_tables(study)
        print(f"The report is {page}, and its figures are also in {files_folder(page)}")


def _page(out: Path) -> Path:
    if out.is_dir() or not out.suffix:
        return out / PAGE
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"a report is an .html file, not {out}")
    return out


def _print_tables(study: "Study") -> None:
    from rich.console import Console
    from rich.table import Table

    from obbyrl.report.measures import NOT_AVAILABLE, RESULTS

    for level in study.levels:
        table = Table(level.name, box=None, pad_edge=False)
        for title in ("Seeds", "Success", "Length", "DTW", "Routes"):
            table.add_column(title, justify="right")
        for each in level.configurations:
            estimates = {measure: each.estimate(measure) for measure in RESULTS}
            means = [
                measure.show(estimate.mean) if estimate else NOT_AVAILABLE
                for measure, estimate in estimates.items()
            ]
            table.add_row(each.label, str(len(each.seeds)), *means)
        Console(markup=False, emoji=False, highlight=False).print(table, "")
