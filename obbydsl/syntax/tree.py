"""The syntax tree. Every node knows its span, and nodes compare by identity."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from obbydsl.diagnostics import Diagnostic, SourceFile, Span


class Measure(float):
    """A number with a unit: `s` or `deg`."""

    __slots__ = ("unit",)
    unit: str

    def __new__(cls, value: float, unit: str) -> Self:
        measure = super().__new__(cls, value)
        measure.unit = unit
        return measure


@dataclass(slots=True, eq=False)
class Expression:
    span: Span
    depth: int
    """How many expressions deep it goes."""


@dataclass(slots=True, eq=False)
class Literal(Expression):
    value: bool | float | str | tuple[float, float, float]


@dataclass(slots=True, eq=False)
class Name(Expression):
    text: str


@dataclass(slots=True, eq=False)
class Vector(Expression):
    items: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class List(Expression):
    items: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Comprehension(Expression):
    item: Expression
    variable: Name
    source: Expression
    condition: Expression | None


@dataclass(slots=True, eq=False)
class Unary(Expression):
    operator: str
    operand: Expression


@dataclass(slots=True, eq=False)
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


@dataclass(slots=True, eq=False)
class Conditional(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(slots=True, eq=False)
class Call(Expression):
    function: Name
    arguments: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Member(Expression):
    owner: Expression
    name: Name


@dataclass(slots=True, eq=False)
class Index(Expression):
    owner: Expression
    index: Expression


@dataclass(slots=True, eq=False)
class Entry:
    """Anything that can stand in a file or between braces."""

    span: Span


Body = tuple[Entry, ...]


@dataclass(slots=True, eq=False)
class Property(Entry):
    name: Name
    value: Expression


@dataclass(slots=True, eq=False)
class Block(Entry):
    """`kind [label] { ... }`: a part, a call, a behaviour or a group of settings."""

    kind: Name
    label: Name | None
    body: Body

    @property
    def head(self) -> Span:
        return self.kind.span.to(self.label.span) if self.label else self.kind.span


@dataclass(slots=True, eq=False)
class Let(Entry):
    name: Name
    value: Expression


@dataclass(slots=True, eq=False)
class Param(Entry):
    name: Name
    value: Expression


@dataclass(slots=True, eq=False)
class Parameter:
    """One of an obstacle's parameters."""

    name: Name
    default: Expression | None


@dataclass(slots=True, eq=False)
class Obstacle(Entry):
    name: Name
    parameters: tuple[Parameter, ...]
    body: Body

    @property
    def signature(self) -> str:
        written = (
            f"{each.name.text} = {each.default.span.text}" if each.default else each.name.text
            for each in self.parameters
        )
        return f"{self.name.text}({', '.join(written)})"


@dataclass(slots=True, eq=False)
class Import(Entry):
    path: Name


@dataclass(slots=True, eq=False)
class Assert(Entry):
    condition: Expression
    message: Expression | None


@dataclass(slots=True, eq=False)
class For(Entry):
    variable: Name
    source: Expression
    body: Body


@dataclass(slots=True, eq=False)
class If(Entry):
    branches: tuple[tuple[Expression, Body], ...]
    otherwise: Body


@dataclass(slots=True, eq=False)
class Module:
    """A parsed file. Where it has syntax errors, `body` holds the top-level entries without any."""

    file: SourceFile
    body: Body
    diagnostics: tuple[Diagnostic, ...]

    @property
    def is_library(self) -> bool:
        """Whether it only defines things for other files to import."""
        return bool(self.body) and all(isinstance(entry, DEFINITIONS) for entry in self.body)


DEFINITIONS = (Obstacle, Let, Param, Import, Assert)


def bodies(entry: Entry) -> Iterator[Body]:
    """The bodies directly inside an entry."""
    if isinstance(entry, Block | For | Obstacle):
        yield entry.body
    elif isinstance(entry, If):
        yield from (body for _, body in entry.branches)
        yield entry.otherwise


def comment_above(span: Span) -> str:
    """The text of the comment lines directly above a definition, which document it."""
    lines: list[str] = []
    for number in range(span.position[0] - 1, 0, -1):
        line = span.file.line_text(number).strip()
        if not line.startswith("#"):
            break
        lines.append(line[1:].removeprefix(" "))
    return "\n".join(reversed(lines))
