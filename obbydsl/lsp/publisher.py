"""Keeps the diagnostics of every open file up to date."""

import asyncio
import logging
from collections.abc import Iterable

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from obbydsl.diagnostics import Diagnostic
from obbydsl.lsp.check import Checked, check
from obbydsl.lsp.documents import Documents, identity

_log = logging.getLogger(__name__)


class Publisher:
    """Checks on a thread, one file at a time, so that a burst of edits costs only two checks."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._open: dict[str, frozenset[str]] = {}
        """Each open file, with what it imports."""
        self._due: list[str] = []
        self._changed_during_check: set[str] = set()
        self._task: asyncio.Task[None] | None = None

    def edited(self, uri: str) -> None:
        self._open.setdefault(uri, frozenset())
        self._enqueue([uri])
        self.touched(uri)

    def closed(self, uri: str) -> None:
        self._open.pop(uri, None)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self.touched(uri)

    def touched(self, uri: str) -> None:
        """A file has changed, in the editor or on disk, so those that import it are due."""
        changed = identity(self._server.workspace.get_text_document(uri).path)
        self._changed_during_check.add(changed)
        self._enqueue(each for each, imports in self._open.items() if changed in imports)

    def _enqueue(self, uris: Iterable[str]) -> None:
        self._due = list(dict.fromkeys([*self._due, *uris]))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while self._due:
            uri = self._due.pop(0)
            try:
                if uri in self._open:
                    await self._check(uri)
            except Exception:
                _log.exception("could not check %s", uri)

    async def _check(self, uri: str) -> None:
        documents = Documents(self._server.workspace)
        self._changed_during_check.clear()
        checked = await asyncio.to_thread(check, documents, uri)
        if checked.imports & self._changed_during_check:
            self._enqueue([uri])
        if uri in self._open and uri not in self._due:
            self._open[uri] = checked.imports
            self._publish(uri, checked, ())

    def _publish(self, uri: str, checked: Checked, searched: Iterable[Diagnostic]) -> None:
        found = [checked.for_editor(each) for each in (*checked.diagnostics, *searched)]
        version = self._server.workspace.get_text_document(uri).version
        params = types.PublishDiagnosticsParams(uri, found, version)
        self._server.text_document_publish_diagnostics(params)
