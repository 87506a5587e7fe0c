"""What can stand at one token. Completion lists it all; hover and definition pick out one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from lsprotocol.types import CompletionItemKind as Kind

from obbydsl.diagnostics import Fault, Span
from obbydsl.elaborate import catalog
from obbydsl.elaborate.forms import Form
from obbydsl.elaborate.functions import FUNCTIONS
from obbydsl.elaborate.given import inner_form
from obbydsl.elaborate.settings import settings_form
from obbydsl.elaborate.value_types import PART, PARTS, TRUTH, ValueType
from obbydsl.imports import Read
from obbydsl.lsp import meanings
from obbydsl.lsp.meanings import Meaning
from obbydsl.lsp.names import Names
from obbydsl.lsp.sketch import Sketch, body_of, name_of
from obbydsl.syntax import tree
from obbydsl.syntax.tokens import Token

_UNKNOWN = Form("", "", {})
_LABELS = {"expect": catalog.EXPECTATIONS, "objective": catalog.OBJECTIVES}
_TRUTHS = [Meaning(word, Kind.Keyword) for word in ("true", "false")]


class Place:
    def __init__(self, sketch: Sketch, token: Token, read: Read) -> None:
        self.sketch, self.token = sketch, token
        self.names = Names(sketch, read)
        self.around = sketch.entries_around(token.span.start)
        self.entry = self.around[-1] if self.around else None
        self.blocks = [each for each in self.around[:-1] if isinstance(each, tree.Block)]
        """The blocks that hold the token's entry, outermost first."""

    def meaning(self) -> Meaning | None:
        """What the token means as it stands."""
        word = name_of(self.token).text
        return self._defined_here() or next((m for m in self.options() if m.word == word), None)

    def options(self) -> Iterator[Meaning]:
        """All that could stand here. Of two with one word, the first is what the word means."""
        entry = self.entry
        if entry is None or self._defined_here():
            return
        if isinstance(entry, tree.Import):
            yield from self._files(entry)
        elif self.token.span.start == entry.span.start:
            yield from self._entries() if self.token.type == "NAME" else ()
        elif isinstance(entry, tree.Block):
            forms = _LABELS.get(entry.kind.text, {}) if self._is(entry.label) else {}
            yield from (meanings.of_form(word, form, Kind.Enum) for word, form in forms.items())
        else:
            yield from self._expression(entry)

    def _is(self, name: tree.Name | None) -> bool:
        return name is not None and name.span.start == self.token.span.start

    def _defined_here(self) -> Meaning | None:
        match self.entry:
            case tree.Let() | tree.Param() as entry if self._is(entry.name):
                return meanings.of_value(entry)
            case tree.For() as loop if self._is(loop.variable):
                return meanings.of_variable(loop.variable, loop.span.to(loop.source.span))
            case tree.Obstacle() as obstacle if self._is(obstacle.name):
                return meanings.of_obstacle(obstacle)
            case tree.Obstacle() as obstacle:
                names = (each.name for each in obstacle.parameters if self._is(each.name))
                return next((meanings.of_parameter(obstacle, name) for name in names), None)
            case tree.Block(label=tree.Name() as label) as block if self._is(label):
                return None if block.kind.text in _LABELS else meanings.of_part(label.text, block)
        return None

    def _form(self) -> Form | None:
        """The form of the block that holds the token's entry."""
        form = None
        for block in self.blocks:
            form = self._form_of(block, form)
        return form

    def _form_of(self, block: tree.Block, outer: Form | None) -> Form:
        kind = block.kind.text
        with suppress(Fault):
            if outer and (outer is not catalog.GROUP or catalog.is_group_behaviour(block)):
                return inner_form(outer, block)
            if kind in catalog.SETTINGS:
                return settings_form(block)
        if kind in catalog.KINDS:
            return catalog.KINDS[kind].form
        if obstacle := self.names.obstacle(kind):
            return catalog.obstacle_form(obstacle)
        return (catalog.SETTINGS | {"group": catalog.GROUP}).get(kind, _UNKNOWN)

    def _entries(self) -> Iterator[Meaning]:
        form = self._form()
        if isinstance(self.entry, tree.Property):
            yield from self._properties(form or _UNKNOWN)
            return
        if form is None or form is catalog.GROUP:
            yield from self._course()
        if form:
            inner = form.blocks.items()
            yield from (meanings.of_form(word, each, Kind.Module) for word, each in inner)
            yield from self._properties(form)
        at_top = ("param", "obstacle", "import") if len(self.around) == 1 else ()
        yield from (Meaning(word, Kind.Keyword) for word in ("let", "for", "if", "assert", *at_top))

    def _course(self) -> Iterator[Meaning]:
        yield from (meanings.of_form(word, kind.form) for word, kind in catalog.KINDS.items())
        yield meanings.of_form("group", catalog.GROUP)
        for word, form in catalog.SETTINGS.items():
            if form is catalog.EXPECT or len(self.around) == 1:
                yield meanings.of_form(word, form, Kind.Module)
        yield from map(meanings.of_obstacle, self.names.obstacles())

    def _properties(self, form: Form) -> Iterator[Meaning]:
        """Those that the token's own braces do not give already."""
        siblings = body_of(self.around[-2]) if self.around[1:] else ()
        others = (each for each in siblings if each is not self.entry)
        given = {each.name.text for each in others if isinstance(each, tree.Property)}
        is_call = bool(self.blocks) and form.model is None
        called = self.names.obstacle(self.blocks[-1].kind.text) if is_call else None
        spans = {each.name.text: each.name.span for each in called.parameters} if called else {}
        for name, described in form.properties.items():
            if name not in given:
                yield meanings.of_property(described, spans.get(name))

    def _expression(self, entry: tree.Entry) -> Iterator[Meaning]:
        before = self.sketch.tokens_in(entry.span.start, self.token.span.start)
        wanted = self._wanted_type(entry)
        if before and before[-1].text == ".":
            owner = self._owner(entry, before[:-1])
            yield from self.names.members(owner) if owner else ()
        elif self.token.type == "STRING":
            yield from _choices(wanted, "{}")
            if wanted is PART or wanted is PARTS:
                yield from (each for each in self._values(entry) if each.kind is Kind.Reference)
        elif self.sketch.file.text.startswith("(", self.token.span.end):
            yield from _functions()
        else:
            yield from _TRUTHS if wanted is TRUTH else _choices(wanted, '"{}"')
            yield from self._values(entry)
            yield from _functions()
            yield from _TRUTHS

    def _wanted_type(self, entry: tree.Entry) -> ValueType | None:
        form = self._form() if isinstance(entry, tree.Property) else None
        if form and isinstance(entry, tree.Property) and entry.name.text in form.properties:
            return form.properties[entry.name.text].type
        return None

    def _values(self, entry: tree.Entry) -> Iterator[Meaning]:
        inside = body_of(entry)
        end = inside[0].span.start if inside else entry.span.end
        tokens = self.sketch.tokens_in(entry.span.start, end)[1:]
        for keyword, variable in pairwise(tokens):
            if keyword.text == "for" and variable.type == "NAME":
                yield meanings.of_variable(name_of(variable), keyword.span.to(variable.span))
        yield from self.names.visible(self.around, self.token.span.start)

    def _owner(self, entry: tree.Entry, before: list[Token]) -> Meaning | None:
        """What a chain such as `ship.deck[2]`, at the end of some tokens, stands for."""
        owner, options = None, self._values(entry)
        for word in _chain(before):
            owner = next((each for each in options if each.word == word), None)
            options = self.names.members(owner) if owner else iter(())
        return owner

    def _files(self, entry: tree.Import) -> Iterator[Meaning]:
        if imported := self.names.follow(entry):
            yield Meaning(entry.path.text, Kind.File, definition=Span(imported.file, 0, 0))
        if self.token.type == "STRING":
            yield from _importable(Path(self.sketch.file.name), entry.path.text)


def _functions() -> Iterator[Meaning]:
    return (Meaning(name, Kind.Function, f.signature, f.doc) for name, f in FUNCTIONS.items())


def _choices(wanted: ValueType | None, written: str) -> Iterator[Meaning]:
    choices = wanted.choices() if wanted else []
    return (Meaning(written.format(choice), Kind.EnumMember) for choice in choices)


def _chain(tokens: list[Token]) -> list[str]:
    """The names in a chain of members and indices that ends some tokens."""
    words: list[str] = []
    depth, wants_name = 0, True
    for token in reversed(tokens):
        if depth or (wants_name and token.text == "]"):
            depth += (token.text == "]") - (token.text == "[")
        elif wants_name and token.type == "NAME":
            words.append(token.text)
            wants_name = False
        elif not wants_name and token.text == ".":
            wants_name = True
        else:
            break
    return [] if wants_name else words[::-1]


def _importable(importer: Path, typed: str) -> Iterator[Meaning]:
    """The files and folders in the folder that an import's path has reached."""
    folder = typed[: typed.rfind("/") + 1]
    with suppress(OSError, ValueError):
        for path in sorted((importer.parent / folder).iterdir()):
            if path.is_dir() and not path.name.startswith("."):
                yield Meaning(f"{folder}{path.name}/", Kind.Folder)
            elif path.suffix.lower() == ".obby" and path != importer:
                yield Meaning(folder + path.name, Kind.File)
