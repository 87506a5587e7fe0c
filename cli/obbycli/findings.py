"""What is wrong with some level files, gathered so that one bad file does not stop the rest."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from obbydsl.diagnostics import Diagnostic, LevelError, SourceFile, Span
from obbydsl.errors import ObbyError, UsageError


class Findings:
    def __init__(self) -> None:
        self._diagnostics: dict[tuple[str, str], Diagnostic] = {}
        self._refusals: list[tuple[str, ObbyError]] = []
        """Faults with no place in a file's text, such as that it is missing."""

    def add(self, diagnostics: Iterable[Diagnostic]) -> None:
        """A fault in a file that several levels import, or in several variants, counts once."""
        for each in diagnostics:
            self._diagnostics.setdefault((str(each.span), each.severity), each)

    def keep(self, error: ObbyError, file: str | Path = "") -> None:
        if isinstance(error, LevelError):
            self.add(error.diagnostics)
        else:
            self._refusals.append((str(file), error))

    @contextmanager
    def about(self, file: str | Path) -> Iterator[None]:
        """Keep an error that the work on a file raises, and go on."""
        try:
            yield
        except ObbyError as error:
            self.keep(error, file)

    @property
    def warnings(self) -> int:
        return sum(each.severity == "warning" for each in self._diagnostics.values())

    @property
    def errors(self) -> int:
        return len(self._refusals) + len(self._diagnostics) - self.warnings

    @property
    def exit_status(self) -> int:
        if any(isinstance(error, UsageError) for _, error in self._refusals):
            return 2
        return 1 if self.errors else 0

    def to_json(self) -> dict[str, object]:
        """A fault with no place in the text stands at the start of its file."""
        placeless = [
            Diagnostic(str(error), Span(SourceFile(file, ""), 0, 0))
            for file, error in self._refusals
        ]
        found = [*placeless, *self._diagnostics.values()]
        return {"diagnostics": [each.to_json() for each in found]}

    def show(self) -> None:
        """Print them to standard error, in colour if that is a terminal."""
        for _, error in self._refusals:
            typer.secho(f"error: {error}", fg="red", bold=True, err=True)
        for diagnostic in self._diagnostics.values():
            headline, *rows = diagnostic.render().split("\n")
            colour = "red" if diagnostic.severity == "error" else "yellow"
            typer.secho(headline, fg=colour, bold=True, err=True)
            for row in rows:
                is_underline = set(row) == set(" |^")
                typer.secho(row, fg=colour if is_underline else None, err=True)
            typer.echo(err=True)
