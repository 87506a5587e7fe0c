"""A real language client, driven the way that an editor drives it."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

CURSOR = "¦"
PATIENCE = 120
"""Seconds to wait for the server, which may have to compile the search's kernels."""


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        self.versions = {}

    def uri(self, name):
        return name if name.startswith("untitled:") else (self.folder / name).as_uri()

    def document(self, name="level.obby"):
        return types.TextDocumentIdentifier(self.uri(name))

    def send(self, text, name="level.obby"):
        """Open a file or replace its text, without saving it."""
        uri = self.uri(name)
        version = self.versions[name] = self.versions.get(name, 0) + 1
        if version == 1:
            item = types.TextDocumentItem(uri, "obby", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version, uri)
            changes = [types.TextDocumentContentChangeWholeDocument(text)]
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(document, changes)
            )

    def close(self, name):
        del self.versions[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    async def diagnostics(self, name="level.obby", until=lambda found: True):
        """The first diagnostics of the file's latest text that pass a test."""
        wanted = (self.uri(name), self.versions.get(name))
        async with asyncio.timeout(PATIENCE):
            while True:
                params = await self.client.published.get()
                if (params.uri, params.version) == wanted and until(params.diagnostics):
                    return list(params.diagnostics)

    async def write(self, text, name="level.obby"):
        self.send(text, name)
        return await self.diagnostics(name)

    def point(self, text):
        """Send a text that has a cursor in it, and give the cursor's place in UTF-16 units."""
        lines = text.partition(CURSOR)[0].split("\n")
        self.send(text.replace(CURSOR, ""))
        column = len(lines[-1].encode("utf-16-le")) // 2
        return {
            "text_document": self.document(),
            "position": types.Position(len(lines) - 1, column),
        }

    async def complete(self, text):
        params = types.CompletionParams(**self.point(text))
        return await self.client.text_document_completion_async(params)

    async def hover(self, text):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.point(text)))
        return found and found.contents.value

    async def definition(self, text):
        params = types.DefinitionParams(**self.point(text))
        return await self.client.text_document_definition_async(params)


@asynccontextmanager
async def connect(*options, editor="visual-studio-code"):
    """A client of a fresh `obby lsp`. All diagnostics that come are queued in `.published`."""
    client = await ClientServerConfig([sys.executable, "-m", "obbycli", "lsp", *options]).start()
    client.published = asyncio.Queue()
    client.registrations = []
    handlers = client.protocol.fm.features
    handlers[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = lambda it: client.published.put_nowait(it)
    handlers[types.CLIENT_REGISTER_CAPABILITY] = lambda it: client.registrations.append(it)
    await client.initialize_session(types.InitializeParams(client_capabilities(editor)))
    try:
        yield client
    finally:
        await client.shutdown_session()
        await client.stop()


def marked(text, where):
    """What an editor that counts in UTF-16 finds in a range within one line."""
    line = text.split("\n")[where.start.line].encode("utf-16-le")
    assert where.end.line == where.start.line
    return line[2 * where.start.character : 2 * where.end.character].decode("utf-16-le")
