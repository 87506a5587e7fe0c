"""Checks of where a command is to write, made before it starts its work."""

from collections.abc import Sequence
from pathlib import Path

from obbydsl.errors import ObbyError, UsageError
from obbydsl.files import check_writable, checked_suffix


def check_destination(out: Path, suffixes: Sequence[str], source: Path | None = None) -> None:
    check_writable(checked_suffix(out, suffixes))
    if source and out.exists() and source.exists() and out.samefile(source):
        raise UsageError(f"writing {out} would overwrite the input itself")


def destination(out: Path | None, source: str | Path, suffix: str) -> Path:
    """`out`, or else a new file here that is named after the source."""
    target = out or Path(Path(source).stem + suffix)
    check_destination(target, [suffix])
    if out is None and target.exists():
        raise ObbyError(f"{target} is already there; give -o to replace it or to name another")
    return target
