"""`obby fmt` as an edit."""

from lsprotocol import types

from obbydsl.diagnostics import LevelError, SourceFile, Span
from obbydsl.lsp.documents import Documents
from obbydsl.syntax.formatter import format_source


def tidy(documents: Documents, file: SourceFile, line_end: str) -> list[types.TextEdit]:
    """No edit for a file that is tidy, or whose syntax errors are already marked."""
    try:
        text = format_source(file)
    except LevelError:
        return []
    whole = documents.range(Span(file, 0, len(file.text)))
    return [] if text == file.text else [types.TextEdit(whole, text.replace("\n", line_end))]
