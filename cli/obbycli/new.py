"""`obby new`: start a level."""

import json
import string
from pathlib import Path
from typing import Annotated

import typer

from obbydsl.errors import ObbyError, UsageError
from obbydsl.files import write_text

_TEMPLATE = """\
level TITLE { time_limit: 60s }

param gap = 5  # Try `--set gap=12`, which is too far to jump.

# Each part is placed from the one before: `ahead` is the gap, and `up` is the rise.
spawn { size: (10, 1, 10) }
for i in range(3) {
  block stone { ahead: gap, up: 1, right: uniform(-3, 3), size: (5, 1, 5), color: hsv(40deg * i) }
}
checkpoint { ahead: gap }
block yard { turn: 90deg, ahead: 4, size: (18, 1, 18) }
lava { on: yard, size: (16, 1, 1), spin { period: 5s } }
goal { ahead: 4 }

expect route
"""


def new(
    path: Annotated[Path, typer.Argument(metavar="NAME", help="The file to make.")],
    original: Annotated[
        str | None, typer.Option("--from", metavar="LEVEL", help="Copy a bundled level.")
    ] = None,
) -> None:
    """Write a small level to start from."""
    from obbydsl.lookup import exists

    if path.name.lower() in ("", "..", ".obby"):
        raise UsageError("give the level a name, as in `obby new tower`")
    if path.suffix.lower() != ".obby":
        path = path.with_name(f"{path.name}.obby")
    if exists(path):
        raise ObbyError(f"{path} is already there; choose another name")
    write_text(path, _copy_of(original) if original else _TEMPLATE.replace("TITLE", _title(path)))
    shown = typer.format_filename(path)
    typer.echo(f"Wrote {shown}. Give it to `obby preview`, `obby solve` or `obby train`.")


def _title(path: Path) -> str:
    """The level's name, in quotes."""
    words = typer.format_filename(path.stem).replace("_", " ").replace("-", " ")
    return json.dumps(string.capwords(words) or "Untitled", ensure_ascii=False)


def _copy_of(level: str) -> str:
    from obbydsl.lookup import find_level, read_source

    path = find_level(level)
    if path.suffix.lower() != ".obby":
        raise UsageError(f"--from copies a bundled level or a .obby file, but {level} is neither")
    return read_source(path).text
