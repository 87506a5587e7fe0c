import pytest
from lsprotocol import types

from lsp_editor import Editor, connect, marked

pytestmark = pytest.mark.asyncio(loop_scope="session")

LEVEL = 'import "lib.obby"\nspawn\nhop\ngoal\n'
LIBRARY = "obstacle hop(gap = 3) {\n  block { ahead: gap }\n}\n"


async def test_an_error_comes_with_an_edit_and_goes_with_its_fix(editor):
    assert await editor.write("spawn\ngoal\n") == []
    text = "spawn\nblock { ahaed: 4 }\ngoal\n"
    [found] = await editor.write(text)
    assert marked(text, found.range) == "ahaed"
    assert found.message == "`block` has no property `ahaed`\ndid you mean `ahead`?"
    assert found.severity == types.DiagnosticSeverity.Error
    assert await editor.write(text.replace("ahaed", "ahead")) == []


async def test_a_warning_is_not_an_error(editor):
    [found] = await editor.write("spawn\ngoal\ntrain { objective mine }")
    assert found.severity == types.DiagnosticSeverity.Warning


@pytest.mark.parametrize(
    "before",
    [
        'block "café" ',
        'block "🔥🔥 é" ',
        '\ufeffblock "🔥" ',
        '# 🔥\r\n\r\n\tblock "🔥" ',
        "# a\u2028b\x0cc\x85d\nblock ",
    ],
)
async def test_ranges_are_in_the_editors_units(editor, before):
    text = before + "{ ahead: 4, größe: 1 }\r\nspawn\r\ngoal\r\n"
    [found] = await editor.write(text)
    assert marked(text, found.range) == "größe"


async def test_an_editor_that_counts_bytes_gets_bytes(tmp_path):
    async with connect("--no-search", "--stdio", editor="neovim@v0.11.0") as client:
        editor = Editor(client, tmp_path)
        [found] = await editor.write('spawn "é🔥" { bad: 1 }\ngoal')
        assert (found.range.start.character, found.range.end.character) == (17, 20)


async def test_a_file_with_no_name_yet_is_checked(editor):
    [found] = await editor.write("spawn a\ngoal a", "untitled:Untitled-1")
    assert found.related_information[0].location.uri == "untitled:Untitled-1"


async def test_an_empty_file_is_told_what_it_needs(editor):
    [found] = await editor.write("")
    assert "no spawn and no goal" in found.message


async def test_a_library_needs_no_spawn(editor):
    assert await editor.write(LIBRARY, "lib.obby") == []


async def test_importers_follow_unsaved_changes_until_the_file_is_closed(editor):
    (editor.folder / "lib.obby").write_text(LIBRARY)
    assert await editor.write(LEVEL) == []
    editor.send(LIBRARY.replace("hop", "skip"), "lib.obby")
    [found] = await editor.diagnostics()
    assert marked(LEVEL, found.range) == "hop"
    editor.close("lib.obby")
    assert await editor.diagnostics() == []


async def test_an_unsaved_file_is_found_by_a_roundabout_path(editor):
    (editor.folder / "sub").mkdir()
    await editor.write(LIBRARY, "lib.obby")
    assert await editor.write(LEVEL.replace("lib", "../lib"), "sub/level.obby") == []


async def test_importers_follow_changes_on_disk(editor):
    [found] = await editor.write(LEVEL)
    assert marked(LEVEL, found.range) == '"lib.obby"'
    [wish] = editor.client.registrations[0].registrations
    assert wish.method == types.WORKSPACE_DID_CHANGE_WATCHED_FILES
    (editor.folder / "lib.obby").write_text(LIBRARY)
    event = types.FileEvent(editor.uri("lib.obby"), types.FileChangeType.Created)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert await editor.diagnostics() == []


@pytest.mark.parametrize(
    ("library", "at", "culprit"),
    [
        (
            LIBRARY.replace("ahead: gap", 'color: "🔥", ahead: gap').replace("color", "colr"),
            "hop",
            "colr",
        ),
        (LIBRARY.replace("ahead:", "ahead ="), '"lib.obby"', "="),
        (LIBRARY + "let a = nothing", '"lib.obby"', "nothing"),
    ],
)
async def test_an_error_in_an_import_is_marked_where_it_comes_in(editor, library, at, culprit):
    (editor.folder / "lib.obby").write_text(library, encoding="utf-8")
    [found] = await editor.write(LEVEL)
    assert marked(LEVEL, found.range) == at
    assert found.message.startswith("in lib.obby, line ")
    source = found.related_information[0].location
    assert (source.uri, marked(library, source.range)) == (editor.uri("lib.obby"), culprit)


async def test_an_error_two_imports_away_is_marked_at_the_right_import(editor):
    files = {"a.obby": "let a = 1", "b.obby": 'import "c.obby"', "c.obby": "let c = ("}
    for name, text in files.items():
        (editor.folder / name).write_text(text)
    text = 'import "a.obby"\nimport "b.obby"\nspawn\ngoal'
    [found] = await editor.write(text)
    assert marked(text, found.range) == '"b.obby"'


async def test_an_import_cycle_settles(editor):
    editor.send('import "b.obby"', "a.obby")
    editor.send('import "a.obby"', "b.obby")
    [found] = await editor.diagnostics("b.obby")
    assert "cycle" in found.message


async def test_closing_a_file_clears_its_marks(editor):
    assert await editor.write("spwan")
    editor.close("level.obby")
    assert await editor.diagnostics() == []


async def test_a_burst_of_edits_is_not_checked_one_by_one(editor):
    for count in range(2000, 2030):
        editor.send(f"spawn\nfor i in range({count}) {{ block }}\ngoal")
    versions = []
    while 30 not in versions:
        params = await editor.client.published.get()
        versions += [params.version] if params.uri == editor.uri("level.obby") else []
    assert len(versions) < 10
