"""Writing files so that a failure never leaves half of one, or loses the one before."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from obbydsl.errors import ObbyError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    target = Path(os.path.realpath(path))  # Write through a link, as an editor would.
    scratch = target.parent / f".partial-{secrets.token_hex(4)}{path.suffix}"
    try:
        if target.exists() and not os.access(target, os.W_OK):  # A rename would not ask.
            raise PermissionError(errno.EACCES, "it is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if target.is_file():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OSError as error:
        raise ObbyError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text with Unix line ends, whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
