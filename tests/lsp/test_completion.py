import pytest
from lsprotocol import types

from lsp_editor import CURSOR, marked
from obbydsl.elaborate import catalog

pytestmark = pytest.mark.asyncio(loop_scope="session")

# Each case is a text with a cursor, words that are offered, and words that are not.
CASES = [
    ("¦", "block spawn group level expect stairs obstacle import", "ahead move sin"),
    ("spawn\nfor¦", "fork for", "ahead"),
    ("for i in range(3) {\n  ¦", "block expect let", "level param obstacle ahead"),
    ("obstacle hop(a) { block { ahead: } }\nh¦", "hop", "a"),
    ("block { ¦ }", "ahead size color move fade if", "block period param stairs"),
    ("block { ahead: 4, ¦", "up", "ahead"),
    ("block\n{\n  si¦\n}", "size", "block"),
    ("block {\n  size: (4, 1,\n  ¦\n}\ngoal", "color", "sin"),
    ("block {\n  size: (4, 1,\n    ¦)\n}\ngoal", "sin", "color"),
    ("block {\n  size: (4, 1, ¦\n}\ngoal", "sin", "color"),
    ("block {\n  ahead: 4 +\n    ¦\n}", "sin", "color"),
    ("block {\n  ahead: 4\ngoal { up: 1 }\n¦", "block", "color"),
    ("block {\n  move { by: (1, 0, 0)\n  ¦\n}", "color", "period"),
    ("block { if true { ¦ } }", "ice color", "block"),
    ("block { move { ¦ } }", "by period easing when", "ahead axis"),
    ("block { ¦ahead: 1 }", "up ahead", "move let"),
    ("door { ¦ }", "when size", "door"),
    ("group { ¦ }", "block spin ahead stairs", "level"),
    ("group { spin { ¦ } }", "axis", "block ahead"),
    ("group { button key { ¦ } }", "on mode", "block"),
    ("stairs { ¦ }", "count ahead color move", "size block"),
    (
        "obstacle hop(gap, size = (1, 2, 3)) { block { ahead: }\n}\nhop { ¦",
        "gap size turn",
        "shape",
    ),
    ("blok { ¦ }", "let", "ahead block"),
    ("level { ¦ }", "time_limit character sensors", "ahead"),
    ("level { character { ¦", "gravity", "time_limit"),
    ("train { objective ¦ }", " ".join(catalog.OBJECTIVES), "block"),
    ("train { objective moments { ¦ } }", "order", "objective"),
    ("expect ¦", "route no_route routes", "block"),
    ("expect routes { ¦ }", "count avoid", ""),
    ("expect route { ¦ }", "via", "count"),
    ("block { shape: ¦ }", '"wedge" "ball"', '"teal"'),
    ('block { color: "te¦" }', "teal coral", "sin wedge"),
    ('block { spin { axis: "¦ } }', "x -z", "teal"),
    ("block { solid: ¦ }", "true false", '"wedge"'),
    ("let a = 1\nparam b = 2\nlet c = ¦\nlet d = 4", "a b pi uniform", "c d block"),
    ("for i in range(3) { let k = i }\nblock { up: ¦ }", "here", "i k"),
    ("for i in range(3) { let k = i\n  block { up: ¦", "i k", ""),
    ("for i in range(¦) { block }", "pi", "i"),
    ("let a = [¦ for n in range(3)]", "n", ""),
    ("assert true, ¦", "pi", "block"),
    ("if true { let a = 1 } else { block { up: ¦ } }", "pi", "a"),
    ("obstacle hop(gap) {\n  block pad\n  block { from: ¦ }\n}\nlet late = 1", "gap pad late", ""),
    ("obstacle hop(gap) { block pad }\nblock { from: ¦ }", "here", "gap pad"),
    ("spawn\nblock\nblock\ndoor { when: [¦] }\nbutton clé", "clé spawn", "block"),
    ('block "Étage"\nexpect route { avoid: "¦" }', "Étage", "teal"),
    ("fork lanes\nexpect route { avoid: lanes.¦ }", "lane join first position", "sin x"),
    ("fork lanes\nlet p = lanes.lane[i[0]].position.¦", "x y z", "top"),
    ("group ship { block deck }\nblock { on: ship.¦ }", "deck last", "ship"),
    ("group ship { block deck }\nblock { on: ¦ }", "ship", "deck"),
    ("let pad = (4, 1, 4)\nlet w = pad.¦", "x", "top"),
]


@pytest.mark.parametrize(("text", "offered", "absent"), CASES)
async def test_offers_what_fits(editor, text, offered, absent):
    labels = {item.label for item in await editor.complete(text)}
    assert set(offered.split()) - labels == set()
    assert set(absent.split()) & labels == set()
    assert not any(label.startswith("_") for label in labels)


@pytest.mark.parametrize(
    "text",
    [
        "# a comm¦ent",
        "block  # see ¦",
        "block { ahead: 4¦ }",
        "block { ahead: 4.¦ }",
        'block { color: "red"¦ }',
        "block ¦",
        "let ¦",
        "let na¦ = 1",
        "obstacle hop(¦) { }",
        'level "My ¦"',
    ],
)
async def test_offers_nothing_where_the_writer_is_free(editor, text):
    assert not await editor.complete(text)


@pytest.mark.parametrize(
    ("text", "label", "replaced", "written"),
    [
        ('block "🔥" { ah¦ }', "ahead", "ah", "ahead: "),
        ("block { a¦h: 4 }", "ahead", "a", "ahead"),
        ('block { color: "t¦e" }', "teal", "t", "teal"),
        ("block { color: te¦ }", '"teal"', "te", '"teal"'),
        ('block "Part 7"\r\nblock { on: Pa¦ }', '"Part 7"', "Pa", '"Part 7"'),
    ],
)
async def test_replaces_only_what_is_typed_before_the_cursor(
    editor, text, label, replaced, written
):
    [edit] = [item.text_edit for item in await editor.complete(text) if item.label == label]
    assert (marked(text.replace(CURSOR, ""), edit.range), edit.new_text) == (replaced, written)


async def test_offers_what_imports_define_even_unsaved_and_broken(editor):
    (editor.folder / "deep.obby").write_text('import "lib.obby"\nlet depth = 3')
    editor.send('import "deep.obby"\n# Hops.\nobstacle hop(gap) { block { ahead: }', "lib.obby")
    items = {item.label: item for item in await editor.complete('import "lib.obby"\n¦')}
    assert (items["hop"].detail, items["hop"].documentation.value) == ("obstacle hop(gap)", "Hops.")
    values = await editor.complete('import "lib.obby"\nlet a = ¦')
    assert "depth" in [item.label for item in values]


async def test_offers_files_to_import(editor):
    (editor.folder / "sub").mkdir()
    for name in ("level.obby", "lib.obby", "notes.txt", "sub/more.obby"):
        (editor.folder / name).touch()
    assert [item.label for item in await editor.complete('import "¦"')] == ["lib.obby", "sub/"]
    assert [item.label for item in await editor.complete('import "sub/¦')] == ["sub/more.obby"]


async def test_every_kind_offers_each_property_with_the_catalogs_words(editor):
    for name, kind in catalog.KINDS.items():
        items = [
            item
            for item in await editor.complete(f"{name} {{ ¦ }}")
            if item.kind == types.CompletionItemKind.Property
        ]
        docs = {item.label: item.documentation.value.replace("\\", "") for item in items}
        assert list(docs) == list(kind.form.properties)
        assert all(docs[key].startswith(each.doc) for key, each in kind.form.properties.items())
