"""The binary encoding, of .rbxl and .rbxm files: a header, then compressed chunks."""

from collections.abc import Container, Iterator
from compression import zstd

import lz4.block  # type: ignore[import-untyped]

from obbydsl.formats.roblox.columns import read_column, read_referents
from obbydsl.formats.roblox.cursor import Cursor
from obbydsl.formats.roblox.instances import (
    MAX_DEPTH,
    MAX_INSTANCES,
    MAX_UNPACKED_BYTES,
    Instance,
    Malformed,
    text,
    too_deep,
    too_many_instances,
)

MAGIC = b"<roblox!"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_CHUNKS = 200_000
_SIGNATURE = b"\x89\xff\r\n\x1a\n"
_NO_PARENT = -1


def read_binary(data: bytes, wanted: Container[str] | None) -> Instance:
    tree = _Tree(wanted)
    readers = {
        b"SSTR": tree.read_shared_strings,
        b"INST": tree.read_class,
        b"PROP": tree.read_property,
        b"PRNT": tree.read_parents,
    }
    for name, place, body, size in list(_chunks(data)):
        if name in readers:
            subject = f"its {name.decode()} chunk at byte {place:,}"
            readers[name](Cursor(body if size is None else _unpack(body, size, subject), subject))
    return tree.finish()


def _chunks(data: bytes) -> Iterator[tuple[bytes, int, bytes, int | None]]:
    """Each chunk's name, place and bytes, and its unpacked size if it is compressed."""
    cursor = Cursor(data, "the file")
    signature, version = cursor.unpack("<8x6sH16x")
    if signature != _SIGNATURE:
        raise Malformed("its header is damaged, as if the file had been copied as text")
    if version != 0:
        raise Malformed(f"it has version {version} of the binary format, and only 0 is known")
    total = 0
    for _ in range(MAX_CHUNKS):
        place = cursor.offset
        name, packed_size, size = cursor.unpack("<4sII4x")
        total += size
        if total > MAX_UNPACKED_BYTES:
            raise Malformed(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB")
        yield name, place, cursor.take(packed_size or size), size if packed_size else None
        if name == b"END\0":
            return
    raise Malformed(f"it has more chunks than the limit of {MAX_CHUNKS:,}")


def _unpack(body: bytes, size: int, subject: str) -> bytes:
    """Never unpacks much more than `size`, whatever the compressed bytes claim."""
    try:
        if body.startswith(ZSTD_MAGIC):
            data = zstd.ZstdDecompressor().decompress(body, size + 1)
        else:
            data = lz4.block.decompress(body, uncompressed_size=size)
    except zstd.ZstdError, lz4.block.LZ4BlockError:
        raise Malformed(f"{subject} is damaged: it cannot be unpacked") from None
    if len(data) != size:
        raise Malformed(f"{subject} is damaged: it does not unpack to the size that it states")
    return data


class _Tree:
    def __init__(self, wanted: Container[str] | None) -> None:
        self._wanted = wanted
        self._root = Instance("DataModel")
        self._shared: list[bytes] = []
        self._classes: dict[int, list[Instance]] = {}
        self._instances: dict[int, Instance] = {}

    def read_shared_strings(self, cursor: Cursor) -> None:
        _, count = cursor.unpack("<II")
        if len(self._shared) + count > MAX_INSTANCES:
            raise Malformed(f"it has more shared strings than the limit of {MAX_INSTANCES:,}")
        for _ in range(count):
            cursor.take(16)  # A hash, which Roblox does not check either.
            self._shared.append(cursor.string())

    def read_class(self, cursor: Cursor) -> None:
        number, name = cursor.count(), text(cursor.string())
        _, count = cursor.unpack("<BI")
        total = len(self._instances) + count
        if total > MAX_INSTANCES:
            raise too_many_instances()
        referents = read_referents(cursor, count)
        self._classes[number] = [Instance(name) for _ in referents]
        self._instances.update(zip(referents, self._classes[number], strict=True))
        if len(self._instances) != total:
            raise Malformed(f"one of its `{name}` objects has the number of another object")

    def read_property(self, cursor: Cursor) -> None:
        number, name = cursor.count(), text(cursor.string())
        if number not in self._classes:
            raise Malformed(f"its property `{name}` belongs to no class")
        instances = self._classes[number]
        if not instances or (self._wanted is not None and name not in self._wanted):
            return
        if name in instances[0].properties:
            raise Malformed(f"it gives `{instances[0].class_name}.{name}` twice")
        if values := read_column(cursor, len(instances), self._shared):
            for instance, value in zip(instances, values, strict=True):
                instance.properties[name] = value

    def read_parents(self, cursor: Cursor) -> None:
        _, count = cursor.unpack("<BI")
        if count > MAX_INSTANCES:
            raise too_many_instances()
        children, parents = read_referents(cursor, count), read_referents(cursor, count)
        for child_number, parent_number in zip(children, parents, strict=True):
            child = self._instances.get(child_number)
            at_top = parent_number == _NO_PARENT
            parent = self._root if at_top else self._instances.get(parent_number)
            if not (child and parent) or child.parent:
                raise Malformed("its list of parents does not match its objects")
            parent.add(child)

    def finish(self) -> Instance:
        layer, reached = self._root.children, 0
        for _ in range(MAX_DEPTH):
            reached += len(layer)
            layer = [child for instance in layer for child in instance.children]
        if layer:
            raise too_deep()
        if reached < len(self._instances):
            raise Malformed("some of its objects have no parent, or are inside themselves")
        return self._root
