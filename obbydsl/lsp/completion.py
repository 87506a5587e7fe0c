"""Completion: puts a stand-in word at the cursor, and lists all that could stand there."""

import json
from typing import NamedTuple

from lsprotocol import types
from lsprotocol.types import CompletionItemKind as Kind

from obbydsl.diagnostics import SourceFile, Span
from obbydsl.lsp.documents import Documents
from obbydsl.lsp.meanings import Meaning
from obbydsl.lsp.place import Place
from obbydsl.lsp.sketch import Sketch, is_word, sketch_of
from obbydsl.syntax import tree

_STAND_IN = "_\u0300"
"""A valid name that nobody writes."""


class _Gap(NamedTuple):
    span: Span
    """The word at the cursor, or what is in its quotes."""
    stand_in: str
    in_quotes: bool


def complete(documents: Documents, file: SourceFile, offset: int) -> list[types.CompletionItem]:
    gap = _gap(sketch_of(file.name, file.text), offset)
    if gap is None:
        return []
    _, start, end = gap.span
    sketch = Sketch(SourceFile(file.name, file.text[:start] + gap.stand_in + file.text[end:]))
    token = sketch.token_at(start + 1)
    if token is None:
        return []
    place = Place(sketch, token, documents.read)
    needs_colon = not isinstance(place.entry, tree.Property)
    # Only up to the cursor: VS Code may already have sent a letter that it has not counted yet.
    typed = documents.range(gap.span._replace(end=offset))
    items: dict[tuple[str, bool], types.CompletionItem] = {}
    for meaning in place.options():
        # `kill` is both a property and a block, and `round` can be both a part and a function.
        key = meaning.word, meaning.kind in (Kind.Property, Kind.Function)
        if meaning.word != _STAND_IN and key not in items:
            text = _spelling(meaning, gap.in_quotes)
            colon = ": " if needs_colon and meaning.kind is Kind.Property else ""
            items[key] = _item(meaning, text, types.TextEdit(typed, text + colon), len(items))
    return list(items.values())


def _gap(sketch: Sketch, offset: int) -> _Gap | None:
    """Where a completion would go, unless the cursor is in a comment or a number."""
    token, cursor = sketch.token_at(offset), Span(sketch.file, offset, offset)
    if token and is_word(token):
        return _Gap(token.span, _STAND_IN, False)
    if token is None or token.span.start == offset:
        return _Gap(cursor, _STAND_IN, False)
    if token.type == "STRING" and offset < token.span.end:
        inside = Span(sketch.file, token.span.start + 1, token.span.end - 1)
        return _Gap(inside, inside.text, True)
    if token.type == "STRAY" and token.text.startswith('"'):
        typed = cursor._replace(start=token.span.start + 1)
        return _Gap(typed, f'{typed.text}"', True)
    is_value = token.type in ("COMMENT", "NUMBER", "STRING", "VECTOR")
    return None if is_value else _Gap(cursor, _STAND_IN, False)


def _spelling(meaning: Meaning, in_quotes: bool) -> str:
    quoted = json.dumps(meaning.word, ensure_ascii=False)
    if in_quotes:
        return quoted[1:-1]
    needs_quotes = meaning.kind is Kind.Reference and not meaning.word.isidentifier()
    return quoted if needs_quotes else meaning.word


def _item(meaning: Meaning, label: str, edit: types.TextEdit, rank: int) -> types.CompletionItem:
    markdown = meaning.doc_markdown
    is_property = meaning.kind is Kind.Property
    return types.CompletionItem(
        label=label,
        kind=meaning.kind,
        detail=meaning.signature or None,
        documentation=types.MarkupContent(types.MarkupKind.Markdown, markdown)
        if markdown
        else None,
        sort_text=f"{int(not is_property)}{rank:06}",
        filter_text=label.strip('"'),
        text_edit=edit,
    )
