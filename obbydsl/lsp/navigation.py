"""Hover, go to definition, and a file's outline."""

from collections.abc import Iterator

from lsprotocol import types

from obbydsl.diagnostics import SourceFile, Span
from obbydsl.elaborate import catalog
from obbydsl.lsp.documents import Documents
from obbydsl.lsp.meanings import Meaning, one_line
from obbydsl.lsp.place import Place
from obbydsl.lsp.sketch import body_of, sketch_of
from obbydsl.syntax import tree


def hover(documents: Documents, file: SourceFile, offset: int) -> types.Hover | None:
    meaning, span = _meaning_at(documents, file, offset)
    if not (meaning and meaning.signature):
        return None
    text = f"```obby\n{meaning.signature}\n```\n\n{meaning.doc_markdown}".rstrip()
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), documents.range(span))


def definition(documents: Documents, file: SourceFile, offset: int) -> types.Location | None:
    meaning, _ = _meaning_at(documents, file, offset)
    return documents.location(meaning.definition) if meaning and meaning.definition else None


def symbols(documents: Documents, file: SourceFile) -> list[types.DocumentSymbol]:
    return list(_symbols(documents, sketch_of(file.name, file.text).body))


def _meaning_at(documents: Documents, file: SourceFile, offset: int) -> tuple[Meaning | None, Span]:
    sketch = sketch_of(file.name, file.text)
    token = sketch.token_at(offset)
    if token is None or token.type not in ("NAME", "STRING"):
        return None, Span(file, offset, offset)
    return Place(sketch, token, documents.read).meaning(), token.span


def _symbols(documents: Documents, body: tree.Body) -> Iterator[types.DocumentSymbol]:
    for entry in body:
        children = list(_symbols(documents, body_of(entry)))
        if described := _described(entry):
            name, kind, detail = described
            yield types.DocumentSymbol(
                name=name.text.strip() or name.span.text,
                kind=kind,
                detail=one_line(detail),
                range=documents.range(entry.span),
                selection_range=documents.range(name.span),
                children=children,
            )
        else:
            yield from children


def _described(entry: tree.Entry) -> tuple[tree.Name, types.SymbolKind, str] | None:
    """An entry's line in the outline. Behaviours and plain unnamed parts would only crowd it."""
    match entry:
        case tree.Obstacle():
            return entry.name, types.SymbolKind.Function, entry.signature
        case tree.Param():
            return entry.name, types.SymbolKind.Variable, entry.value.span.text
        case tree.Let():
            return entry.name, types.SymbolKind.Constant, entry.value.span.text
        case tree.Block(kind=kind, label=label) if kind.text in catalog.SETTINGS:
            return kind, types.SymbolKind.Module, label.text if label else ""
        case tree.Block(kind=kind, label=tree.Name() as label):
            return label, types.SymbolKind.Object, kind.text
        case tree.Block(kind=kind) if _is_landmark(kind.text):
            return kind, types.SymbolKind.Object, ""
    return None


def _is_landmark(kind: str) -> bool:
    is_call = kind not in (*catalog.KINDS, *catalog.BEHAVIOURS, "group")
    return is_call or kind in ("spawn", "checkpoint", "goal")
