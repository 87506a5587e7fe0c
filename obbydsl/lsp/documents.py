"""The editor's open files, and its way of counting positions."""

import os
from pathlib import Path

from lsprotocol import types
from pygls.workspace import Workspace

from obbydsl.diagnostics import SourceFile, Span
from obbydsl.lookup import read_source


class Documents:
    """The open files at one moment. Later edits do not change it, so any thread can read it."""

    def __init__(self, workspace: Workspace) -> None:
        self._codec = workspace.position_codec
        self._open = {
            each.uri: (each.path, each.source) for each in workspace.text_documents.values()
        }
        self._uris: dict[str, str] = {path: uri for uri, (path, _) in self._open.items()}
        self._workspace = workspace

    def file(self, uri: str) -> SourceFile:
        """The file that a request is about."""
        if uri in self._open:
            return _source(*self._open[uri])
        return self.read(Path(self._workspace.get_text_document(uri).path))

    def read(self, path: Path) -> SourceFile:
        """A file with its unsaved changes."""
        if uri := self._open_as(str(path)):
            return _source(str(path), self._open[uri][1])
        return read_source(path)

    def offset(self, file: SourceFile, position: types.Position) -> int:
        if position.line >= file.position(len(file.text))[0]:
            return len(file.text)
        offset, units = file.offset(position.line + 1, 1), 0
        for character in file.line_text(position.line + 1):
            units += self._codec.client_num_units(character)
            offset += units <= position.character
        return offset

    def range(self, span: Span) -> types.Range:
        return types.Range(*(self._position(span.file, each) for each in (span.start, span.end)))

    def location(self, span: Span) -> types.Location:
        name = span.file.name
        uri = self._open_as(name) or Path(os.path.realpath(name)).as_uri()
        return types.Location(uri, self.range(span))

    def _position(self, file: SourceFile, offset: int) -> types.Position:
        line, column = file.position(offset)
        before = file.text[offset - column + 1 : offset]
        units = len(before) if before.isascii() else self._codec.client_num_units(before)
        return types.Position(line - 1, units)

    def _open_as(self, path: str) -> str | None:
        """The address under which a file is open, whatever links lead to it."""
        if path in self._uris:
            return self._uris[path]
        real = identity(path)
        return next((uri for each, uri in self._uris.items() if identity(each) == real), None)


def identity(path: str | Path) -> str:
    """Equal for two paths to one file."""
    return os.path.normcase(os.path.realpath(path))


def _source(name: str, text: str) -> SourceFile:
    # An editor that sends a byte order mark also counts it as a column.
    return SourceFile(name, f" {text[1:]}" if text.startswith("\ufeff") else text)
