"""The obstacles, values and parts that a place in a file can name, nearest first."""

from collections.abc import Iterator
from contextlib import suppress

from lsprotocol.types import CompletionItemKind as Kind

from obbydsl.diagnostics import Fault
from obbydsl.elaborate import catalog
from obbydsl.elaborate.scope import Outline
from obbydsl.errors import ObbyError
from obbydsl.imports import Read, StandardLibrary, locate
from obbydsl.lsp import meanings
from obbydsl.lsp.meanings import Meaning
from obbydsl.lsp.sketch import Sketch, body_of, sketch_of
from obbydsl.syntax import tree
from obbydsl.syntax.limits import MAX_FILES

_AXES = [Meaning(axis, Kind.Field) for axis in "xyz"]


class Names:
    """All that one file defines and imports."""

    def __init__(self, sketch: Sketch, read: Read) -> None:
        self._body = sketch.body
        self._read = read
        self._imported = list(self._imported_entries())

    def follow(self, entry: tree.Import) -> Sketch | None:
        with suppress(Fault, ObbyError):
            file = self._read(locate(entry)[0])
            return sketch_of(file.name, file.text)
        return None

    def obstacles(self) -> Iterator[tree.Obstacle]:
        yield from (e for e in (*self._body, *self._imported) if isinstance(e, tree.Obstacle))
        library = StandardLibrary()
        yield from filter(None, map(library.obstacle, library.names()))

    def obstacle(self, name: str) -> tree.Obstacle | None:
        if name in (*catalog.KINDS, *catalog.SETTINGS, "group"):
            return None
        return next((each for each in self.obstacles() if each.name.text == name), None)

    def visible(self, around: list[tree.Entry], offset: int) -> Iterator[Meaning]:
        """The values and parts that an expression inside some entries can use."""
        for entry in reversed(around):
            yield from _values(body_of(entry), offset)
            yield from _introduced(entry, offset)
        # An obstacle runs when it is called, by when later values may be there.
        in_obstacle = any(isinstance(entry, tree.Obstacle) for entry in around)
        yield from _values(self._body, None if in_obstacle else offset)
        yield from _parts(self._body)
        yield from _values(tuple(self._imported), None)
        yield from (Meaning(name, Kind.Constant, name, doc) for name, doc in catalog.NAMES.items())

    def members(self, owner: Meaning) -> Iterator[Meaning]:
        """What can follow `owner.`. Where its type shows only in a build, all that might."""
        entry = owner.entry
        if owner.kind is Kind.Field and owner.word in catalog.PART_MEMBERS:
            yield from _AXES if owner.word in ("position", "size") else ()
        elif isinstance(entry, tree.Let | tree.Param) and entry.value.span.text.startswith("("):
            yield from _AXES
        else:
            if isinstance(entry, tree.Block) and entry.kind.text == "group":
                yield from _parts(entry.body, in_group=True)
            elif isinstance(entry, tree.Block) and (called := self.obstacle(entry.kind.text)):
                yield from _parts(called.body)
            members = catalog.PART_MEMBERS | catalog.GROUP_MEMBERS
            yield from (Meaning(name, Kind.Field, f".{name}", doc) for name, doc in members.items())
            yield from _AXES if owner.kind is Kind.Variable else ()

    def _imported_entries(self) -> Iterator[tree.Entry]:
        bodies = [self._body]
        seen: set[str] = set()
        for body in bodies:
            for entry in body:
                sketch = self.follow(entry) if isinstance(entry, tree.Import) else None
                if sketch and sketch.file.text not in seen and len(seen) < MAX_FILES:
                    seen.add(sketch.file.text)
                    bodies.append(sketch.body)
                    yield from sketch.body


def _values(body: tree.Body, before: int | None) -> Iterator[Meaning]:
    for entry in body:
        if isinstance(entry, tree.Let | tree.Param) and (
            before is None or entry.span.end <= before
        ):
            yield meanings.of_value(entry)


def _introduced(entry: tree.Entry, offset: int) -> Iterator[Meaning]:
    """The names that an entry gives to the code inside it."""
    if isinstance(entry, tree.For) and offset >= entry.source.span.end:
        yield meanings.of_variable(entry.variable, entry.span.to(entry.source.span))
    elif isinstance(entry, tree.Obstacle):
        earlier = (each.name for each in entry.parameters if each.name.span.end <= offset)
        yield from (meanings.of_parameter(entry, name) for name in earlier)
        yield from _parts(entry.body)
    elif isinstance(entry, tree.Block) and entry.kind.text == "group" and entry.label:
        yield from _parts(entry.body, in_group=True)


def _parts(body: tree.Body, in_group: bool = False) -> Iterator[Meaning]:
    outline = Outline(body, in_group)
    for name, block in outline.declared.items():
        if block.label or (name == block.kind.text and name not in outline.ambiguous):
            yield meanings.of_part(name, block)
