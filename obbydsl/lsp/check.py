"""Checks one open file, and words the result for the editor."""

from dataclasses import dataclass, replace
from pathlib import Path

from lsprotocol import types

from obbydsl.diagnostics import Diagnostic, Note, SourceFile, Span
from obbydsl.elaborate.program import Program
from obbydsl.load import Level
from obbydsl.lsp.documents import Documents, identity
from obbydsl.lsp.searcher import Failure
from obbydsl.lsp.sketch import sketch_of
from obbydsl.scene import Scene
from obbydsl.scene.base import Source
from obbydsl.syntax import tree

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


@dataclass(frozen=True)
class Checked:
    documents: Documents
    program: Program
    scene: Scene | None
    question: str | None
    """The scene as JSON with no places in it, so that a new comment needs no new search."""
    diagnostics: tuple[Diagnostic, ...]
    imports: frozenset[str]
    """The identity of each file that it read or looked for."""

    def for_editor(self, found: Diagnostic) -> types.Diagnostic:
        found = self._brought_home(found)
        related = [
            types.DiagnosticRelatedInformation(self.documents.location(note.span), note.message)
            for note in found.notes
        ]
        return types.Diagnostic(
            range=self.documents.range(found.span),
            message=f"{found.message}\n{found.help}" if found.help else found.message,
            severity=_SEVERITIES[found.severity],
            source="obby",
            related_information=related or None,
        )

    def placed(self, failure: Failure) -> Diagnostic:
        """What the search found, at its expectation or else at the goal."""
        assert self.scene, "only a scene is searched"
        parts = {part.name: part.source for part in self.scene.parts}
        if failure.expectation is None:
            source = next(part.source for part in self.scene.parts if part.goal)
        else:
            source = self.scene.expectations[failure.expectation].source
        notes = tuple(Note(words, self._head(parts[name])) for words, name in failure.notes)
        return Diagnostic(failure.message, self._head(source), None, notes, "warning")

    def _head(self, source: Source | None) -> Span:
        """The kind and name of the block that begins at a place."""
        files = {module.file.name: module.file for module in self.program.modules}
        if source is None or source.file not in files:
            return Span(self.program.main.file, 0, 0)
        file = files[source.file]
        start = file.offset(source.line, source.column)
        block = sketch_of(file.name, file.text).entries_around(start)[-1]
        return Span(file, start, block.head.end if isinstance(block, tree.Block) else start)

    def _brought_home(self, found: Diagnostic) -> Diagnostic:
        """A fault in another file is marked at the call or the import that leads to it."""
        home, span = self.program.main.file, found.span
        if span.file is home:
            return found
        own = (note.span for note in found.notes if note.span.file is home)
        return replace(
            found,
            message=f"in {Path(span.file.name).name}, line {span.position[0]}: {found.message}",
            span=next(own, None) or self._import_of(span.file),
            notes=(Note(found.message, span), *found.notes),
        )

    def _import_of(self, file: SourceFile) -> Span:
        main = self.program.main
        importers = {module.file: entry for entry, module in self.program.imports.items()}
        while file is not main.file and file in importers:
            entry = importers.pop(file)
            if entry.span.file is main.file:
                return entry.path.span
            file = entry.span.file
        imports = [entry for entry in main.body if isinstance(entry, tree.Import)]
        failed = [entry for entry in imports if entry not in self.program.imports]
        return (failed or imports)[0].path.span if imports else Span(main.file, 0, 0)


def check(documents: Documents, uri: str) -> Checked:
    imports: set[str] = set()

    def read(path: Path) -> SourceFile:
        imports.add(identity(path))
        return documents.read(path)

    level = Level(documents.file(uri), read)
    outcome = level.check()
    scene = outcome.scene
    question = scene.without_sources().model_dump_json() if scene else None
    return Checked(
        documents, level.program, scene, question, outcome.diagnostics, frozenset(imports)
    )
