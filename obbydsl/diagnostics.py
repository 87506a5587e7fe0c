"""One record of a fault in a level, for the terminal, for JSON and for editors."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from obbydsl.errors import ObbyError

MAX_DIAGNOSTICS = 50
_EXCERPT_WIDTH = 110
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

Severity = Literal["error", "warning"]


class SourceFile:
    """A level's text, with the name that messages call it by."""

    def __init__(self, name: str, text: str, *, standard: bool = False) -> None:
        self.name = name
        self.text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self.standard = standard
        """Whether it is part of the standard library."""

    @cached_property
    def stored_name(self) -> str:
        """For a scene, which is Unicode. A file's name need not be."""
        return self.name.encode(errors="replace").decode()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of a character, counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def offset(self, line: int, column: int) -> int:
        """The inverse of `position`."""
        return self._line_starts[min(line, len(self._line_starts)) - 1] + column - 1

    def line_text(self, line: int) -> str:
        start = self._line_starts[line - 1]
        end = self.text.find("\n", start)
        return self.text[start:] if end < 0 else self.text[start:end]


class Span(NamedTuple):
    """A stretch of a file, from the character `start` up to `end`."""

    file: SourceFile
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def position(self) -> tuple[int, int]:
        return self.file.position(self.start)

    def to(self, last: Span) -> Span:
        return Span(self.file, self.start, last.end)

    def __str__(self) -> str:
        line, column = self.position
        return f"{self.file.name}:{line}:{column}"


class Note(NamedTuple):
    """Another place that explains a fault, such as the call that led to it."""

    message: str
    span: Span


@dataclass(frozen=True)
class Diagnostic:
    """What is wrong, where, and what to do about it."""

    message: str
    span: Span
    help: str | None = None
    notes: tuple[Note, ...] = ()
    severity: Severity = "error"

    def to_json(self) -> dict[str, object]:
        end_line, end_column = self.span.file.position(self.span.end)
        return {
            **_place(self.span),
            "end_line": end_line,
            "end_column": end_column,
            "severity": self.severity,
            "message": f"{self.message}; {self.help}" if self.help else self.message,
            "notes": [{**_place(note.span), "message": note.message} for note in self.notes],
        }

    def render(self) -> str:
        """The message with the source line under it."""
        number = str(self.span.position[0])
        margin = " " * len(number)
        line, marks = _excerpt(self.span)
        rows = [
            f"{self.severity}: {self.message}",
            f"{margin}--> {self.span}",
            f"{margin} |",
            f"{number} | {line}".rstrip(),
            f"{margin} | {marks}",
        ]
        rows += [f"{margin} = note: {note.message} at {note.span}" for note in self.notes]
        if self.help:
            rows.append(f"{margin} = help: {self.help}")
        return _UNPRINTABLE.sub("\ufffd", "\n".join(rows))


class Fault(Exception):
    """Stops the work on one entry of a level. Whoever catches it keeps the diagnostic."""

    def __init__(self, message: str, span: Span, help: str | None = None, *notes: Note) -> None:
        self.diagnostic = Diagnostic(message, span, help, notes)


class LevelError(ObbyError):
    """A level with errors. Its text shows every one of its `diagnostics`."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = tuple(diagnostics)

    def __str__(self) -> str:
        errors_first = sorted(self.diagnostics, key=lambda found: found.severity != "error")
        return "\n\n".join(found.render() for found in errors_first).removeprefix("error: ")


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """A suggestion of the known word that is nearest to a misspelt one, if any is near."""
    by_lower_case = {name.lower(): name for name in known}
    word = word.lower()[:100]
    nearest = difflib.get_close_matches(word, by_lower_case, cutoff=0.66)
    nearest.sort(key=lambda name: sorted(name) != sorted(word))  # Swapped letters come first.
    return f"did you mean `{by_lower_case[nearest[0]]}`?" if nearest else None


def _place(span: Span) -> dict[str, object]:
    line, column = span.position
    return {"file": span.file.name, "line": line, "column": column}


def _excerpt(span: Span) -> tuple[str, str]:
    """The span's first line, cut down if it is long, and the marks that go under it."""
    number, column = span.position
    line = span.file.line_text(number)
    before, rest = line[: column - 1].replace("\t", "  "), line[column - 1 :].replace("\t", " ")
    if len(before) > _EXCERPT_WIDTH:
        before = "..." + before[-_EXCERPT_WIDTH // 2 :]
    if len(rest) > _EXCERPT_WIDTH:
        rest = rest[:_EXCERPT_WIDTH] + "..."
    width = max(1, min(span.end - span.start, len(rest)))
    return before + rest, " " * len(before) + "^" * width
