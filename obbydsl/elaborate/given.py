"""Reads what a block says against its form, and makes IR records of it."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from obbydsl.diagnostics import Fault, Note, Span, did_you_mean
from obbydsl.elaborate import catalog
from obbydsl.elaborate.evaluator import checked
from obbydsl.elaborate.forms import BOUND_WORDS, Form, Property
from obbydsl.elaborate.report import AlreadyReported
from obbydsl.elaborate.runner import Runner
from obbydsl.elaborate.scope import Scope
from obbydsl.elaborate.value_types import ANYTHING, PART, PARTS, PLAIN
from obbydsl.elaborate.values import List, show
from obbydsl.scene.base import MAX_COORDINATE
from obbydsl.syntax import tree
from obbydsl.words import listed

_MAX_PROPERTIES_LISTED = 10
_WRITTEN_AS = {"position": "at", "rotation": "rotate", "duration": "period"}


class Given:
    """The values of a block's properties, and the blocks inside it."""

    __slots__ = ("block", "blocks", "form", "runner", "scope", "spans", "topic", "values")

    def __init__(
        self, runner: Runner, block: tree.Block, form: Form, scope: Scope, topic: str
    ) -> None:
        self.runner, self.block, self.form, self.scope = runner, block, form, scope
        self.topic = topic
        self.values: dict[str, Any] = {}
        self.spans: dict[str, Span] = {}
        self.blocks: list[Given] = []

    def read(self, entries: Iterable[tree.Entry] | None = None) -> Given:
        """Take in the block's entries. If any has an error, all are reported before this raises."""
        report = self.runner.report
        errors = report.errors
        body = self.block.body
        if entries is not None or any(type(entry) is not tree.Property for entry in body):
            self.scope = self.scope.inner()
        self.runner.run(body if entries is None else entries, self.scope, self.visit, self.topic)
        if report.errors > errors:
            raise AlreadyReported
        for name in self.form.required:
            if name not in self.values:
                help = f"add `{name}: {self.form.properties[name].type.example}`"
                raise Fault(f"`{self.form.name}` needs `{name}`", self.block.head, help)
        return self

    def visit(self, entry: tree.Entry, scope: Scope) -> None:
        if type(entry) is tree.Property:
            self._property(entry, scope)
        elif isinstance(entry, tree.Block):
            self._block(entry, scope)
        else:
            raise misplaced(entry)

    def _property(self, entry: tree.Property, scope: Scope) -> None:
        name, span = entry.name.text, entry.value.span
        described = described_property(self.form, entry.name)
        if name in self.spans:
            note = Note("it was first given", self.spans[name])
            raise Fault(f"`{name}` is given twice", entry.name.span, None, note)
        self.spans[name] = span
        try:
            value = self.runner.value(entry.value, scope, f"{self.topic}.{name}")
        except Fault as fault:
            is_bare_word = isinstance(entry.value, tree.Name) and fault.diagnostic.span == span
            if is_bare_word and span.text.lower() in described.type.choices():
                help = f'put it in quotes: `"{span.text}"`'
                raise Fault(fault.diagnostic.message, span, help) from None
            raise
        if type(value) is List and described.type is not ANYTHING:
            self.runner.report.spend(value.weight, span)
        self.values[name] = checked(value, described.type, name, span)
        if described.type is PART or described.type is PARTS:
            self.values[name] = Reference(value, name, span, scope)

    def _block(self, block: tree.Block, scope: Scope) -> None:
        form = inner_form(self.form, block)
        kind = block.kind.text
        earlier = [each for each in self.blocks if each.block.kind.text == kind]
        if earlier and kind not in catalog.MOTIONS:
            note = Note("it was first given", earlier[0].block.head)
            raise Fault(f"`{kind}` is given twice", block.head, None, note)
        self.runner.report.spend(25 + len(self.blocks), block.head)
        topic = f"{self.topic}.{kind}#{len(earlier)}"
        self.blocks.append(Given(self.runner, block, form, scope, topic).read())

    def record[Model: BaseModel](self, model: type[Model], **fields: Any) -> Model:
        """A record of the IR, whose faults are reported at this block's properties."""
        return record(model, fields, self.block.head, self.spans)


class Reference:
    """A value that names parts, which may be ones that are made later."""

    __slots__ = ("scope", "span", "subject", "value")

    def __init__(self, value: object, subject: str, span: Span, scope: Scope) -> None:
        self.value, self.subject, self.span, self.scope = value, subject, span, scope


def described_property(form: Form, name: tree.Name) -> Property:
    if name.text in form.properties:
        return form.properties[name.text]
    if form is catalog.OBJECTIVE:
        return Property(name.text, PLAIN, "A parameter of an objective that a plugin adds.")
    word = name.text
    if word in form.blocks:
        shape = f"{word} NAME {{ ... }}" if word == "objective" else f"{word} {{ ... }}"
        raise Fault(f"`{word}` is a block, not a property", name.span, f"write `{shape}`")
    raise Fault(f"`{form.name}` has no property `{word}`", name.span, _instead_of(word, form))


def _instead_of(word: str, form: Form) -> str | None:
    """What to write in place of a property that a form does not have."""
    if (opposite := catalog.OPPOSITES.get(word.lower())) in form.properties:
        return f"give `{opposite}` a negative number, as in `{opposite}: -4`"
    if word.lower() == "name" and ("ahead" in form.properties or form is catalog.LEVEL):
        return f"a name goes before the braces, as in `{form.name} my_name {{ ... }}`"
    meant = catalog.SYNONYMS.get(word.lower(), "")
    if guess := did_you_mean(meant if meant in form.properties else word, form.properties):
        return guess
    for name, inner in form.blocks.items():
        if word in inner.properties:
            return f"it goes in an inner block, as in `{name} {{ {word}: ... }}`"
    parameters = [name for name, each in form.properties.items() if each.type is ANYTHING]
    offered = parameters or list(form.properties)
    if 0 < len(offered) <= _MAX_PROPERTIES_LISTED:
        return f"it has {listed((f'`{each}`' for each in offered), 'and')}"
    return None


def inner_form(outer: Form, block: tree.Block) -> Form:
    """The form of a block that stands inside a part, a call or a block of settings."""
    kind = block.kind.text
    form = outer.blocks.get(kind)
    if form is catalog.OBJECTIVE:
        if not block.label:
            raise Fault("`objective` needs a name", block.head, "write `objective bonus`")
        return catalog.OBJECTIVES.get(block.label.text, form)
    if form and not block.label:
        return form
    if kind in outer.properties and not form:
        help = f"write `{kind}: {outer.properties[kind].type.example}`"
        raise Fault(f"`{kind}` is a property, so it needs `:` and a value", block.kind.span, help)
    if kind in catalog.KINDS or kind == "group":
        help = "close the braces before it; to stand it on a part use `on`, or use a `group`"
        raise Fault(f"a `{kind}` part cannot go inside `{outer.name}`", block.head, help)
    if form and block.label:
        raise Fault(f"`{kind}` takes no name", block.label.span)
    guess = did_you_mean({"rotate": "spin"}.get(kind, kind), outer.blocks)
    raise Fault(f"`{outer.name}` cannot hold `{kind}`", block.kind.span, guess)


def misplaced(entry: tree.Entry) -> Fault:
    if isinstance(entry, tree.Property):
        name = entry.name.text
        home = "level" if name in catalog.LEVEL.properties else "block"
        help = f"put it directly in a block, as in `{home} {{ {name}: ... }}`"
        return Fault(f"the property `{name}` belongs to no block", entry.name.span, help)
    word = entry.kind.text if isinstance(entry, tree.Block) else type(entry).__name__.lower()
    span = Span(entry.span.file, entry.span.start, entry.span.start + len(word))
    instead = "use `let` for a value here" if isinstance(entry, tree.Param) else None
    return Fault(f"`{word}` can only stand at the top level of a file", span, instead)


def record[Model: BaseModel](
    model: type[Model], fields: Mapping[str, Any], head: Span, spans: Mapping[str, Span]
) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0]) if problem["loc"] else ""
        name = _WRITTEN_AS[key] if _WRITTEN_AS.get(key) in spans else key
        message = in_plain_words(problem, name)
        if name == "position":
            message = f"this is farther from the origin than the limit of {MAX_COORDINATE:,.0f}"
        raise Fault(message, spans.get(name, head)) from None


def in_plain_words(problem: ErrorDetails, name: str) -> str:
    """What pydantic found wrong with a field."""
    context = problem.get("ctx", {})
    if "error" in context:
        return str(context["error"])
    in_vector = bool(problem["loc"]) and isinstance(problem["loc"][-1], int)
    subject = f"each number of `{name}`" if in_vector else f"`{name}`"
    for key, words in BOUND_WORDS.items():
        if key in context:
            return f"{subject} must be {words} {show(context[key])}, not {show(problem['input'])}"
    if "max_length" in context:
        return f"there are more items in `{name}` than the limit of {context['max_length']:,}"
    if "min_length" in context:
        return f"`{name}` cannot be empty"
    return f"{subject}: {problem['msg'][:1].lower()}{problem['msg'][1:]}"
