"""Reads a place or a model in either encoding."""

from collections.abc import Collection
from pathlib import Path

from obbydsl.errors import ObbyError, cannot
from obbydsl.formats.roblox.attributes import ATTRIBUTES, NAME, TAGS, unpack_labels
from obbydsl.formats.roblox.instances import MAX_FILE_BYTES, Instance, Malformed
from obbydsl.formats.roblox.read_binary import MAGIC, read_binary
from obbydsl.formats.roblox.read_xml import read_xml


def read_file(path: Path, properties: Collection[str] | None = None) -> Instance:
    """The root of a file's objects, which keep only these properties if any are named."""
    wanted = None if properties is None else {NAME, TAGS, ATTRIBUTES, *properties}
    try:
        data = _read_bytes(path)
        # Roblox goes by the content too: downloads are often XML with a binary file's suffix.
        root = (read_binary if data.startswith(MAGIC) else read_xml)(data, wanted)
        unpack_labels(root)
    except OSError as error:
        raise ObbyError(cannot("read", path, error)) from error
    except Malformed as error:
        raise ObbyError(f"cannot read {path}: {error}") from None
    return root


def _read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Malformed(f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    if not path.is_file():
        raise Malformed("it is not a file")
    data = path.read_bytes()
    if not data:
        raise Malformed("it is empty")
    if data.startswith(b"version https://git-lfs"):
        raise Malformed("it is only a Git LFS pointer; fetch the file with `git lfs pull`")
    return data
