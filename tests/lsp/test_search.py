import asyncio
import subprocess
import sys
from contextlib import aclosing

import pytest
import pytest_asyncio
from lsprotocol import types

from lsp_editor import connect, marked
from obbydsl import parse_level
from obbydsl.lsp.searcher import Searcher

pytestmark = pytest.mark.asyncio(loop_scope="session")

# A flat gap of 9 can be jumped, and one of 12 cannot.
TOO_FAR = 'spawn\nblock "é🔥" { ahead: 4 }\nblock far { ahead: 14 }\ngoal { ahead: 4 }\n'
SKIPPABLE = "spawn\nblock stone { ahead: 1 }\ngoal { ahead: 1 }\nexpect no_route { avoid: stone }\n"
ENDLESS = TOO_FAR + "expect no_route\n" * 1000


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def client():
    async with connect() as client:
        yield client


async def searched(editor, text, name="level.obby"):
    assert await editor.write(text, name) == [], "the check comes first, and finds nothing"
    return await editor.diagnostics(name)


async def test_an_unreached_goal_is_marked_and_the_mark_follows_a_new_layout(editor):
    [found] = await searched(editor, TOO_FAR)
    assert (marked(TOO_FAR, found.range), found.range.start.line) == ("goal", 3)
    assert found.severity == types.DiagnosticSeverity.Warning
    assert "no route found" in found.message
    places = [marked(TOO_FAR, each.location.range) for each in found.related_information]
    assert places == ['block "é🔥"', "block far"]

    [moved] = await editor.write(f"# A comment.\n{TOO_FAR}")
    assert (moved.message, moved.range.start.line) == (found.message, 4)
    assert await editor.write(TOO_FAR.replace("14", "4")) == []


async def test_only_the_failed_expectation_is_marked(editor):
    text = SKIPPABLE.replace("expect", "expect route\nexpect")
    [found] = await searched(editor, text)
    assert (marked(text, found.range), found.range.start.line) == ("expect no_route", 4)
    assert found.message.startswith("this expectation fails: found a route")


async def test_an_expectation_in_an_import_is_marked_at_the_import(editor):
    (editor.folder / "lib.obby").write_text("obstacle claim() {\n  expect no_route\n}")
    text = 'import "lib.obby"\nspawn\nblock\nclaim\ngoal'
    [found] = await searched(editor, text)
    assert marked(text, found.range) == '"lib.obby"'
    assert found.message.startswith("in lib.obby, line 2: ")


async def test_an_edit_drops_a_search_that_would_take_an_hour(editor):
    assert await editor.write(ENDLESS) == []
    await asyncio.sleep(1)
    [error] = await editor.write(ENDLESS + "spwan")
    assert error.severity == types.DiagnosticSeverity.Error
    [found] = await searched(editor, SKIPPABLE)
    assert found.range.start.line == 3


async def test_each_open_file_gets_its_own_answer(editor):
    editor.send("spawn\ngoal { ahead: 2 }", "fine.obby")
    editor.send(SKIPPABLE, "skippable.obby")
    marks = {}
    while not any(marks.values()):
        params = await editor.client.published.get()
        marks[params.uri] = len(params.diagnostics)
    assert (marks[editor.uri("fine.obby")], marks[editor.uri("skippable.obby")]) == (0, 1)


async def test_a_search_process_that_dies_is_replaced(tmp_path, monkeypatch):
    async def ask(text):
        async with aclosing(searcher.failures(parse_level(text).model_dump_json())) as failures:
            return [failure.expectation async for failure in failures]

    (tmp_path / "queue.py").write_text("raise SystemExit('a file beside the level was run')")
    monkeypatch.chdir(tmp_path)
    searcher = Searcher()
    doomed = asyncio.create_task(ask(ENDLESS))
    while searcher.process is None:
        await asyncio.sleep(0.01)
    searcher.process.kill()
    with pytest.raises(ChildProcessError):
        await doomed
    assert await ask(SKIPPABLE) == [0]

    searcher.process.stdin.close()
    assert await searcher.process.wait() == 0, "it ends by itself when its server is gone"


async def test_a_stray_print_cannot_reach_the_protocol():
    code = (
        "import os; from obbydsl.lsp.stdio import private_output; output = private_output();"
        "print('python'); os.write(1, b'native'); output.write(b'protocol'); output.flush()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout == b"protocol"
    assert b"python" in done.stderr and b"native" in done.stderr
