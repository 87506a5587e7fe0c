"""`obby report`."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from obbycli.options import DeviceOption, JsonOption, SeedOption
from obbydsl.errors import UsageError
from obbydsl.files import check_writable

if TYPE_CHECKING:
    from obbyrl.report import Study, Table

PAGE = "report.html"

EpisodesOption = Annotated[
    int, typer.Option("--episodes", metavar="N", min=1, help="How many to evaluate each run on.")
]
DtwOption = Annotated[str, typer.Option("--dtw", metavar="METHOD", help="exact or fastdtw.")]


def report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Runs, sweeps, or folders of them.")
    ],
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="OUT.html", help=f"By default, {PAGE} in a lone DIR."),
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The page's heading.")] = None,
    episodes: EpisodesOption = 1000,
    dtw: DtwOption = "exact",
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Compare runs on one page: tables, learning curves, entropies, paths and explored cells."""
    page = _page(out or (folders[0] / PAGE if len(folders) == 1 else Path(PAGE)))
    check_writable(page)

    from obbyrl.report import load_study, write_report

    with counting_runs() as watcher:
        study = load_study(
            folders, episodes=episodes, dtw=dtw, seed=seed, device=device, watcher=watcher
        )
        write_report(study, page, title or ", ".join(each.resolve().name for each in folders))
    print_left_out(study.left_out)
    if as_json:
        print(json.dumps({"page": str(page), **study.as_json()}, indent=2))
    else:
        _print_results(study)
        print_location(page)


@contextmanager
def counting_runs() -> Iterator[Callable[[int, int], None]]:
    """A watcher of the evaluation, which keeps a spinner turning until the page is written."""
    from rich.console import Console

    with Console(stderr=True).status("Reading the runs") as status:
        yield lambda done, total: status.update(
            f"Evaluated {done} of {total}" if done < total else "Drawing"
        )


def print_left_out(reasons: Sequence[str]) -> None:
    for reason in reasons:
        typer.echo(f"Left out: {reason}", err=True)


def print_location(page: Path) -> None:
    from obbyrl.report.writing import files_folder

    print(f"The report is {page}, and its figures are also in {files_folder(page)}")


def print_table(table: Table) -> None:
    """Without its intervals. A mean that only some seeds have says so."""
    import rich.console
    import rich.table

    name, *others = table.columns
    shown = rich.table.Table(rich.table.Column(name, overflow="fold"), box=None, pad_edge=False)
    for title in others:
        shown.add_column(title, justify="right", overflow="fold")
    for row in table.cells:
        shown.add_row(*(f"{cell.text} ({cell.note})" if cell.note else cell.text for cell in row))
    rich.console.Console(markup=False, emoji=False, highlight=False).print(shown, "")


def _page(out: Path) -> Path:
    if out.is_dir() or not out.suffix:
        return out / PAGE
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"a report is an .html file, not {out}")
    return out


def _print_results(study: Study) -> None:
    from obbyrl.report import Table, measures_table
    from obbyrl.report.measures import RESULTS

    for level in study.levels:
        columns = (level.name, "Seeds", "Success", "Length", "DTW", "Routes")
        print_table(Table(columns, measures_table(level.configurations, RESULTS).rows))
