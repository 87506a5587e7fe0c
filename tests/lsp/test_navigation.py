from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from lsp_editor import CURSOR, marked
from obbydsl.elaborate import catalog
from obbydsl.elaborate.functions import FUNCTIONS

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("tr¦uss", catalog.KINDS["truss"].form.doc),
        ('block "🔥🔥" { ahead¦: 4 }', catalog.PLACEMENT["ahead"].doc),
        ("lava { ¦size: (1, 1, 1) }", "The default is `(4, 1, 4)`."),
        ("block { move { ¦by: } }", "It is required."),
        ("block { ¦kill }", catalog.BEHAVIOURS["kill"].doc),
        ("block { ¦kill: true }", "Takes `true` or `false`."),
        ("expect no_¦route", catalog.EXPECTATIONS["no_route"].doc),
        ("train { objective mom¦ents }", catalog.OBJECTIVES["moments"].doc),
        ("block round\nlet a = ro¦und(1)", FUNCTIONS["round"].doc),
        ("let a = he¦re", catalog.NAMES["here"]),
        ("spawn\nlet a = spawn.t¦op", catalog.PART_MEMBERS["top"]),
        ("# The gap.\nparam gap = 4\nblock { ahead: g¦ap }", "param gap = 4\n```\n\nThe gap."),
        ("block a {\n  up: 1\n  ice\n}\nblock { on: ¦a }", "block a { up: 1 }"),
        ("sta¦irs", "obstacle stairs(count = "),
    ],
)
async def test_hover_describes_the_word(editor, text, words):
    assert words in (await editor.hover(text)).replace("\\", "")


@pytest.mark.parametrize("text", ["# bl¦ock", "blo¦k", "block { ¦ }", "let a = ¦4", "¦"])
async def test_hover_is_silent_on_anything_else(editor, text):
    assert await editor.hover(text) is None


async def test_a_comment_cannot_put_a_picture_in_a_hover(editor):
    text = "# ![a](b) <img src=c> `x[0]` ``[d](e)`\nlet g¦ap = 1"
    shown = (await editor.hover(text)).split("\n")[-1]
    assert shown == r"!\[a](b) \<img src=c> `x[0]` \``[d](e)`"


@pytest.mark.parametrize(
    "text",
    [
        "let §gap = 4\nblock { ahead: g¦ap }",
        "let gap = 4\nobstacle hop(§gap) { block { ahead: ¦gap } }",
        "let gap = 4\nfor i in [1] { let §gap = 2\n  block { ahead: ¦gap } }",
        "let §gap = 4\nfor i in [1] { let gap = 2 * ¦gap }",
        "let §gap = 4\nobstacle hop(gap) { }\nhop { gap: ¦gap }",
        "let gap = 4\nobstacle hop(§gap) { }\nhop { ¦gap: gap }",
        "for §i in range(3) { block { up: ¦i } }",
        "let a = [2 * ¦n for §n in range(3)]",
        "¦stairs\nobstacle §stairs() { block }",
        'door "🔥" { when: ¦key }\nblock "🔥🔥", button §key',
        'block §"Part 7"\nexpect route { avoid: "Pa¦rt 7" }',
        "§goal\nlet a = ¦goal.top",
        "obstacle boat() { block §deck }\nboat ship\nblock { on: ship.de¦ck }",
        "group a { group b { block §c } }\nblock c\nblock { on: a.b.¦c }",
    ],
)
async def test_definition_is_the_nearest_one(editor, text):
    found = await editor.definition(text.replace("§", ""))
    lines = text.replace(CURSOR, "").partition("§")[0].split("\n")
    assert found.uri == editor.uri("level.obby")
    assert found.range.start == types.Position(
        len(lines) - 1, len(lines[-1].encode("utf-16")) // 2 - 1
    )


async def test_definition_leads_into_imports(editor):
    library = "# é\r\nlet pad = 1\r\nobstacle hop(gap) { block }\r\n"
    (editor.folder / "lib.obby").write_bytes(library.encode("utf-8-sig"))
    cases = {"h¦op": "hop", "hop { g¦ap: 1 }": "gap", "let a = p¦ad": "pad"}
    for text, name in cases.items():
        found = await editor.definition(f'import "lib.obby"\n{text}')
        assert (found.uri, marked(library, found.range)) == (editor.uri("lib.obby"), name)
    assert (await editor.definition('import "li¦b.obby"')).uri == editor.uri("lib.obby")
    assert await editor.definition('import "mis¦sing.obby"') is None


@pytest.mark.parametrize(("text", "name"), [("fo¦rk", "fork"), ("fork f\nlet a = f.j¦oin", "join")])
async def test_definition_leads_into_the_standard_library(editor, text, name):
    found = await editor.definition(text)
    path = Path(to_fs_path(found.uri))
    assert path.parent.name == "std"
    assert marked(path.read_text(encoding="utf-8"), found.range) == name


async def test_outline_nests_and_survives_a_half_typed_line(editor):
    editor.send(
        'level "A"\nparam gap = 4\nobstacle hop(a) {\n  block pad { size: (1, }\n}\n'
        'spawn\nblock { ice }\nfor i in range(2) { hop }\nblock " "\nexpect route\n'
    )
    params = types.DocumentSymbolParams(editor.document())
    symbols = await editor.client.text_document_document_symbol_async(params)
    outline = [(each.name, [inner.name for inner in each.children]) for each in symbols]
    names = ["level", "gap", "hop", "spawn", "hop", '" "', "expect"]
    assert outline == list(zip(names, [[], [], ["pad"], [], [], [], []], strict=True))
    assert (symbols[2].range.start.line, symbols[2].range.end.line) == (2, 4)


@pytest.mark.parametrize(
    ("text", "edits"),
    [
        ("spawn{up:1}  # 🔥", [((0, 17), "spawn { up: 1 }  # 🔥\n")]),
        ("spawn{up:1}\r\ngoal\r\n", [((2, 0), "spawn { up: 1 }\r\ngoal\r\n")]),
        ("spawn\r\ngoal\r\n", []),
        ("spawn{up:", []),
    ],
)
async def test_formatting_replaces_the_whole_text_and_keeps_line_ends(editor, text, edits):
    editor.send(text)
    params = types.DocumentFormattingParams(editor.document(), types.FormattingOptions(4, True))
    found = await editor.client.text_document_formatting_async(params)
    start = types.Position(0, 0)
    assert list(found) == [
        types.TextEdit(types.Range(start, types.Position(*end)), new) for end, new in edits
    ]
