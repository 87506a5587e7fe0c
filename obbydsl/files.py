"""Writing files so that a failure never leaves half of one, or loses the one before."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from obbydsl.errors import ObbyError, UsageError, cannot
from obbydsl.words import listed


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    check_writable(path)
    target = Path(os.path.realpath(path))  # Write through a link, as an editor would.
    scratch = target.parent / f".partial-{secrets.token_hex(4)}{path.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if target.is_file():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OSError as error:
        raise ObbyError(cannot("write", path, error)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text with Unix line ends, whole or not at all.

    A byte of a file's name or of an argument that is not UTF-8 becomes a question mark.
    """
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def check_writable(path: Path) -> None:
    """Refuse a destination at once, and not after a search, a build or a game."""
    target = Path(os.path.realpath(path))
    try:
        fault = _obstacle_to(target)
    except OSError as error:
        fault = error.strerror
    if fault:
        raise ObbyError(f"cannot write {path}: {fault}")


def is_there(path: Path) -> bool:
    """Unlike `Path.exists`, it raises where it cannot tell, as in a folder that it may not open."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError, ValueError:
        return False
    return True


def checked_suffix(path: str | Path, suffixes: Sequence[str]) -> Path:
    """A slip of the hand must not replace a level with a picture, say."""
    if Path(path).suffix.lower() not in suffixes:
        raise UsageError(f"cannot write {path}: its name must end in {listed(suffixes)}")
    return Path(path)


def _obstacle_to(target: Path) -> str | None:
    if target.is_dir():
        return "it is a folder"
    if is_there(target) and not os.access(target, os.W_OK):  # A rename would not ask.
        return "it is read-only"
    folder = next(parent for parent in target.parents if is_there(parent))
    if not folder.is_dir():
        return f"{folder} is not a folder"
    return None if os.access(folder, os.W_OK) else f"{folder} is read-only"
