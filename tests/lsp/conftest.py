import pytest_asyncio

from lsp_editor import Editor, connect


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def client():
    async with connect("--no-search") as client:
        yield client


@pytest_asyncio.fixture(loop_scope="session")
async def editor(client, tmp_path):
    folder = tmp_path / "mes niveaux é"
    folder.mkdir()
    editor = Editor(client, folder)
    yield editor
    for name in list(editor.versions):
        editor.close(name)
    assert not client.messages, "the server reported an error of its own"
