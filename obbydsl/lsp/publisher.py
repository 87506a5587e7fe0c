"""Keeps the diagnostics of every open file up to date."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import dataclass, field

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from obbydsl.lsp.check import Checked, check
from obbydsl.lsp.documents import Documents, identity
from obbydsl.lsp.searcher import Failure, Searcher

PAUSE_BEFORE_SEARCH = 0.25
"""Seconds without an edit."""

_log = logging.getLogger(__name__)


@dataclass
class _OpenFile:
    uri: str
    imports: frozenset[str] = frozenset()
    search: asyncio.Task[None] | None = None
    found: dict[str, list[Failure]] = field(default_factory=dict)
    """The last scene that was searched, and what has been found in it so far."""
    answered: str | None = None
    """That scene, once its search has finished."""

    def stop_search(self) -> None:
        if self.search:
            self.search.cancel()


class Publisher:
    """Checks on a thread, one file at a time, so that a burst of edits costs only two checks."""

    def __init__(self, server: LanguageServer) -> None:
        self.searcher: Searcher | None = None
        self._server = server
        self._open: dict[str, _OpenFile] = {}
        self._due: list[str] = []
        self._changed_during_check: set[str] = set()
        self._task: asyncio.Task[None] | None = None

    def edited(self, uri: str) -> None:
        self._open.setdefault(uri, _OpenFile(uri))
        self._enqueue([uri])
        self.touched(uri)

    def closed(self, uri: str) -> None:
        if file := self._open.pop(uri, None):
            file.stop_search()
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self.touched(uri)

    def touched(self, uri: str) -> None:
        """A file has changed, in the editor or on disk, so those that import it are due."""
        changed = identity(self._server.workspace.get_text_document(uri).path)
        self._changed_during_check.add(changed)
        self._enqueue(file.uri for file in self._open.values() if changed in file.imports)

    def _enqueue(self, uris: Iterable[str]) -> None:
        for uri in uris:
            self._open[uri].stop_search()
            if uri not in self._due:
                self._due.append(uri)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while self._due:
            if file := self._open.get(self._due.pop(0)):
                try:
                    await self._check(file)
                except Exception:
                    _log.exception("could not check %s", file.uri)

    async def _check(self, file: _OpenFile) -> None:
        self._changed_during_check.clear()
        checked = await asyncio.to_thread(check, Documents(self._server.workspace), file.uri)
        if self._open.get(file.uri) is not file or file.uri in self._due:
            return
        file.imports = checked.imports
        if checked.imports & self._changed_during_check:
            return self._enqueue([file.uri])
        question = checked.question
        self._publish(file, checked, file.found.get(question or "", ()))
        if self.searcher and question and question != file.answered:
            file.search = asyncio.create_task(self._search(file, checked, self.searcher, question))

    async def _search(
        self, file: _OpenFile, checked: Checked, searcher: Searcher, question: str
    ) -> None:
        await asyncio.sleep(PAUSE_BEFORE_SEARCH)
        found: list[Failure] = []
        try:
            async with aclosing(searcher.failures(question)) as failures:
                async for failure in failures:
                    found.append(failure)
                    file.found, file.answered = {question: found}, None
                    self._publish(file, checked, found)
        except OSError as error:
            _log.error("could not search %s: %s", file.uri, error)
        else:
            file.found, file.answered = {question: found}, question

    def _publish(self, file: _OpenFile, checked: Checked, failures: Iterable[Failure]) -> None:
        found = [*checked.diagnostics, *map(checked.placed, failures)]
        version = self._server.workspace.get_text_document(file.uri).version
        params = types.PublishDiagnosticsParams(
            file.uri, [checked.for_editor(each) for each in found], version
        )
        self._server.text_document_publish_diagnostics(params)
