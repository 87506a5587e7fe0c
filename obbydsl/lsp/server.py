"""Connects the protocol's messages to the code that answers them."""

import gc
from importlib.metadata import version

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from obbydsl.diagnostics import SourceFile
from obbydsl.lsp import navigation
from obbydsl.lsp.completion import complete
from obbydsl.lsp.documents import Documents
from obbydsl.lsp.formatting import tidy
from obbydsl.lsp.publisher import Publisher
from obbydsl.lsp.searcher import Searcher
from obbydsl.lsp.stdio import private_output

_Request = types.CompletionParams | types.HoverParams | types.DefinitionParams

# Whole texts, as pygls misplaces partial edits after a form feed or a Unicode line separator.
server = LanguageServer("obby", version("obby"), types.TextDocumentSyncKind.Full)
publisher = Publisher(server)


def serve(*, search: bool = True) -> None:
    """Talk over standard input and output until the editor leaves."""
    publisher.searcher = Searcher() if search else None
    gc.freeze()  # Otherwise each full collection walks the protocol's types, and stalls a check.
    server.start_io(stdout=private_output())


@server.feature(types.INITIALIZED)
def _watch_files(params: types.InitializedParams) -> None:
    workspace = server.client_capabilities.workspace
    watching = workspace and workspace.did_change_watched_files
    if watching and watching.dynamic_registration:
        watchers = [types.FileSystemWatcher("**/*.obby")]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        wish = types.Registration("obby", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([wish]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: types.DidOpenTextDocumentParams) -> None:
    publisher.edited(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _edited(params: types.DidChangeTextDocumentParams) -> None:
    publisher.edited(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    publisher.closed(params.text_document.uri)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
    for change in params.changes:
        publisher.touched(change.uri)


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(['"', ".", "/"]))
def _complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    return complete(*_cursor(params))


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(params: types.HoverParams) -> types.Hover | None:
    return navigation.hover(*_cursor(params))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(params: types.DefinitionParams) -> types.Location | None:
    return navigation.definition(*_cursor(params))


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    return navigation.symbols(*_file(params.text_document.uri))


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def _format(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    uri = params.text_document.uri
    line_end = "\r\n" if "\r\n" in server.workspace.get_text_document(uri).source else "\n"
    return tidy(*_file(uri), line_end)


def _file(uri: str) -> tuple[Documents, SourceFile]:
    documents = Documents(server.workspace)
    return documents, documents.file(uri)


def _cursor(params: _Request) -> tuple[Documents, SourceFile, int]:
    documents, file = _file(params.text_document.uri)
    return documents, file, documents.offset(file, params.position)
