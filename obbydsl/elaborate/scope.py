"""What names mean, and the names that parts get.

A part's name depends on its label, or else on its kind and on how many unnamed blocks of that kind
are written before it. Each loop around it adds `[turn]`, and each call or named group a prefix.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from obbydsl.diagnostics import Fault, Note, Span
from obbydsl.elaborate import catalog
from obbydsl.elaborate.forms import Form
from obbydsl.elaborate.placed import Family, Placed
from obbydsl.elaborate.topics import topic_word
from obbydsl.syntax import tree

BROKEN = object()
"""The value of a name whose definition had an error."""


class Outline:
    """The names in the body of a file, an obstacle or a named group. They never vary."""

    def __init__(self, body: tree.Body, in_group: bool = False) -> None:
        entries = dict(_named_entries(body, in_group, None))
        blocks = [entry for entry in entries if isinstance(entry, tree.Block)]
        self.declared = {block.label.text: block for block in reversed(blocks) if block.label}
        self.lets = {e.name.text: e for e in entries if isinstance(e, tree.Let | tree.Param)}
        self.names: dict[tree.Entry, str] = {}
        counts: Counter[str] = Counter()
        for entry, holder in entries.items():
            word = topic_word(entry)
            if holder and isinstance(entry, tree.Let):
                word += f" in {self.names[holder]}"
            label = entry.label if isinstance(entry, tree.Block) else None
            self.names[entry] = label.text if label else self._number(word, counts)
        unnamed = [block for block in blocks if not block.label]
        kinds = Counter(block.kind.text for block in unnamed)
        self.ambiguous = frozenset(
            kind for kind, count in kinds.items() if count > 1 and kind not in self.declared
        )
        self.declared |= {self.names[block]: block for block in unnamed}

    def _number(self, word: str, counts: Counter[str]) -> str:
        while True:
            counts[word] += 1
            name = word if counts[word] == 1 else f"{word}#{counts[word]}"
            if name not in self.declared:
                return name


def _named_entries(
    body: tree.Body, in_group: bool, holder: tree.Entry | None
) -> Iterator[tuple[tree.Entry, tree.Entry | None]]:
    """The entries that share a namespace, each with the statement or group that it is in."""
    for entry in body:
        if isinstance(entry, tree.Block):
            kind = entry.kind.text
            is_behaviour = in_group and catalog.is_group_behaviour(entry)
            if kind not in catalog.SETTINGS and not is_behaviour:
                yield entry, holder
            if kind == "group" and not entry.label:
                yield from _named_entries(entry.body, True, entry)
        elif not isinstance(entry, tree.Obstacle | tree.Property):
            yield entry, holder
            for inner in tree.bodies(entry):
                yield from _named_entries(inner, in_group, entry)


@dataclass(slots=True, eq=False)
class Namespace:
    """The parts that one run of a file, an obstacle or a named group has made."""

    outline: Outline
    prefix: str = ""
    members: dict[str, Placed | Family] = field(default_factory=dict)
    broken: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Definition:
    """An obstacle, with the scope that it was written in."""

    obstacle: tree.Obstacle
    scope: Scope
    form: Form


@dataclass(slots=True, eq=False)
class Scope:
    parent: Scope | None
    namespace: Namespace
    turns: tuple[tuple[tree.For, int], ...] = ()
    """The loops around it within its namespace, and the turn that each is on."""
    suffix: str = ""
    calls: tuple[Note, ...] = ()
    """The calls that led here, outermost first."""
    variables: dict[str, object] = field(default_factory=dict)
    defined_at: dict[str, Span] = field(default_factory=dict)
    obstacles: dict[str, Definition] = field(default_factory=dict)

    def inner(self) -> Scope:
        return Scope(self, self.namespace, self.turns, self.suffix, self.calls)

    def turn(self, loop: tree.For, number: int, value: object) -> Scope:
        turns, suffix = (*self.turns, (loop, number)), f"{self.suffix}[{number}]"
        return Scope(self, self.namespace, turns, suffix, self.calls, {loop.variable.text: value})

    def outward(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def name_for(self, entry: tree.Entry) -> str:
        """The whole name of what an entry makes here."""
        return self.namespace.prefix + self.namespace.outline.names[entry] + self.suffix

    def define(self, name: tree.Name, value: object) -> None:
        if name.text in self.variables:
            first = self.defined_at.get(name.text)
            notes = [Note("it was first defined", first)] if first else []
            help = "a value never changes: give the new one another name"
            raise Fault(f"`{name.text}` is already defined", name.span, help, *notes)
        block = self.namespace.outline.declared.get(name.text)
        if block and block.label:
            message = f"`{name.text}` is the name of both a value and a part"
            raise Fault(message, name.span, "rename one", Note("the part is", block.label.span))
        self.variables[name.text] = value
        self.defined_at[name.text] = name.span

    def register(self, block: tree.Block, made: Placed) -> None:
        """Make what a block made available by its name."""
        name = self.namespace.outline.names[block]
        home: dict[object, Placed | Family] = self.namespace.members  # type: ignore[assignment]
        key: object = name
        for loop, number in self.turns:
            family = home.setdefault(key, Family(loop))
            if not (isinstance(family, Family) and family.loop is loop):
                break
            home, key = family.members, number  # type: ignore[assignment]
        if key in home:
            raise duplicate(name, block.head, self.namespace.outline.declared[name].head)
        home[key] = made


def duplicate(name: str, span: Span, first: Span) -> Fault:
    note = Note("the name was first used", first)
    return Fault(f"there is already a part named `{name}`", span, None, note)
