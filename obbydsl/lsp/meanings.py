"""What a word can mean. Every description is the catalog's, or a comment in the user's file."""

import re
import textwrap
from dataclasses import dataclass

from lsprotocol.types import CompletionItemKind as Kind

from obbydsl.diagnostics import Span
from obbydsl.elaborate import catalog
from obbydsl.elaborate.forms import Form, Property
from obbydsl.syntax import tree

_MAX_SIGNATURE = 200
_CODE_OR_MARKUP = re.compile(r"(`[^`\n]+`)(?!`)|[\\`*_\[<#&~]")


@dataclass(frozen=True)
class Meaning:
    word: str
    kind: Kind
    signature: str = ""
    """How it is written, as one line of the language."""
    doc: str = ""
    definition: Span | None = None
    entry: tree.Entry | None = None
    """The entry that defines it."""

    @property
    def doc_markdown(self) -> str:
        """Only code in backticks is markup, so a comment cannot add a link or a picture."""
        return _CODE_OR_MARKUP.sub(lambda match: match[1] or f"\\{match[0]}", self.doc)


def of_form(word: str, form: Form, kind: Kind = Kind.Class) -> Meaning:
    shared = catalog.PLACEMENT | catalog.TRAITS
    own = [each for name, each in form.properties.items() if name not in shared]
    braces = f" {{ {', '.join(map(_written, own))} }}" if own else ""
    return Meaning(word, kind, one_line(form.name + braces), form.doc)


def of_property(described: Property, definition: Span | None = None) -> Meaning:
    value = ", ".join(filter(None, (described.type.words, described.bounds)))
    default = described.default and f" The default is `{described.default}`."
    takes = f"Takes {value}.{' It is required.' if described.required else default}"
    doc = "\n\n".join(filter(None, (described.doc, takes)))
    return Meaning(described.name, Kind.Property, one_line(_written(described)), doc, definition)


def of_obstacle(obstacle: tree.Obstacle) -> Meaning:
    name, doc = obstacle.name, tree.comment_above(obstacle.span)
    signature = one_line(f"obstacle {obstacle.signature}")
    return Meaning(name.text, Kind.Constructor, signature, doc, name.span, obstacle)


def of_parameter(obstacle: tree.Obstacle, name: tree.Name) -> Meaning:
    described = catalog.obstacle_form(obstacle).properties[name.text]
    signature = one_line(_written(described))
    return Meaning(name.text, Kind.Variable, signature, described.doc, name.span)


def of_value(entry: tree.Let | tree.Param) -> Meaning:
    name, doc = entry.name, tree.comment_above(entry.span)
    return Meaning(name.text, Kind.Variable, one_line(entry.span.text), doc, name.span, entry)


def of_variable(name: tree.Name, loop: Span) -> Meaning:
    return Meaning(name.text, Kind.Variable, one_line(loop.text), "", name.span)


def of_part(name: str, block: tree.Block) -> Meaning:
    settings = [each.span.text for each in block.body if isinstance(each, tree.Property)]
    braces = f" {{ {', '.join(settings)} }}" if settings else ""
    signature, doc = one_line(block.head.text + braces), tree.comment_above(block.span)
    return Meaning(name, Kind.Reference, signature, doc, (block.label or block.kind).span, block)


def one_line(code: str) -> str:
    return textwrap.shorten(code[: 10 * _MAX_SIGNATURE], _MAX_SIGNATURE, placeholder=" ...")


def _written(described: Property) -> str:
    return f"{described.name}: {described.default}" if described.default else described.name
