"""The `obby` command: a table of subcommands.

Command modules import Warp, torch and PyVista inside their functions, so `obby check` starts at
once.
"""

import gc

import typer

from obbycli import check, demo, fmt, levels, lsp, new, solve, test, train
from obbycli.adapt import adapt
from obbycli.compile import compile_
from obbycli.eval import eval_
from obbycli.explore import explore
from obbycli.export import export
from obbycli.failures import Commands
from obbycli.import_ import import_
from obbycli.play import play
from obbycli.preview import preview
from obbycli.replay import replay
from obbycli.report import report
from obbycli.reproduce import app as reproduce
from obbycli.sweep import sweep

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    cls=Commands,
    help="Write obbies as text, see them, solve them and train agents on them.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(new.new)
app.command()(check.check)
app.command()(fmt.fmt)
app.command()(preview)
app.command()(play)
app.command()(replay)
app.command()(solve.solve)
app.command()(test.test)
app.command()(levels.levels)
app.command()(lsp.lsp)
app.command("compile")(compile_)
app.command()(train.train)
app.command()(explore)
app.command()(adapt)
app.command("eval")(eval_)
app.command()(sweep)
app.command()(report)
app.add_typer(reproduce, name="reproduce")
app.command("import")(import_)
app.command()(export)


@app.callback()
def _spare_the_collector() -> None:
    # Most of what a command makes, its libraries and its scenes, stays alive. At Python's usual
    # pace the cycle collector scans all that again and again.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)


def main() -> None:
    app()
