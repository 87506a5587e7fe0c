"""How long an editor waits for `obby lsp`, timed at a real client over standard input and output.

python -m benchmarks.lsp [--edits N] [--lines N ...]
"""

import argparse
import asyncio
import gc
import statistics
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path

from tests.lsp_editor import CURSOR, Editor, connect

TARGET_SECONDS = 0.1
TARGET_LINES = 200
STAGE = """\
# Stage {n}
for i in range(3) {{
  block stone{n} {{ ahead: gap, right: uniform(-2, 2), color: hsv(20deg * i) }}
}}
stairs {{ count: 4 }}
block lift{n} {{
  ahead: 3, size: (6, 1, 6)
  move {{ by: (0, 4, 0), period: 4s }}
}}
checkpoint {{ ahead: 3, up: -4 }}
"""
UNBEATABLE = "spawn\nblock { ahead: 4 }\ngoal { ahead: 14 }\n"


def level(lines: int, edit: int) -> str:
    """A course whose first line changes with each edit, so that nothing can be reused."""
    stages = "".join(STAGE.format(n=n) for n in range(lines // STAGE.count("\n")))
    return f"param gap = {3 + edit / 1000}\nspawn\n{stages}goal {{ ahead: 3 }}\n"


async def timed(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


def report(what: str, seconds: list[float]) -> None:
    median, worst = statistics.median(seconds), max(seconds)
    print(f"  {what:44}median {median * 1000:7.1f} ms   slowest {worst * 1000:7.1f} ms")


async def edits(editor: Editor, lines: int, count: int) -> list[float]:
    """The wait after each edit. Every other one has a misspelt property in its last line."""
    seconds = []
    for edit in range(count):
        text = level(lines, edit) + "block { colr: 1 }" * (edit % 2)
        start = time.perf_counter()
        found = await editor.write(text)
        seconds.append(time.perf_counter() - start)
        assert len(found) == edit % 2, found
        await asyncio.sleep(0.02)
    return seconds


async def without_search(folder: Path, sizes: list[int], count: int) -> list[float]:
    start = time.perf_counter()
    async with connect("--no-search") as client:
        editor = Editor(client, folder)
        await editor.write(level(TARGET_LINES, 0))
        report("from launch to the first diagnostics", [time.perf_counter() - start])
        judged = await edits(editor, TARGET_LINES, count)
        report(f"diagnostics, {TARGET_LINES} lines", judged)
        for lines in sizes:
            report(f"diagnostics, {lines:,} lines", await edits(editor, lines, count // 10))
        for name, ask, end in (
            ("completion", editor.complete, f"block {{ color: {CURSOR}"),
            ("hover", editor.hover, f"block {{ on: {CURSOR}lift3 }}"),
        ):
            texts = [level(TARGET_LINES, edit) + end for edit in range(count // 5)]
            report(f"an edit and then {name}", [await timed(ask(text)) for text in texts])
    return judged


async def with_search(folder: Path, count: int) -> list[float]:
    async with connect() as client:
        editor = Editor(client, folder)
        for what, text in (
            ("first search, to a skip's mark", "spawn\ngoal { ahead: 2 }\nexpect no_route"),
            ("edit to a skip's mark", "spawn\ngoal { ahead: 3 }\nexpect no_route"),
            ("edit to an unreached goal's mark", UNBEATABLE),
        ):
            editor.send(text)
            report(what, [await timed(editor.diagnostics(until=bool))])
        # Edits stop the search of their own file, so another file keeps the search busy.
        await editor.write(UNBEATABLE + "expect no_route\n" * 1000, "busy.obby")
        await asyncio.sleep(1)
        judged = await edits(editor, TARGET_LINES, count)
        report(f"diagnostics, {TARGET_LINES} lines, during a search", judged)
    return judged


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=100)
    parser.add_argument("--lines", type=int, nargs="*", default=[2000])
    arguments = parser.parse_args()
    gc.freeze()  # The client's own pauses are not the server's.
    with tempfile.TemporaryDirectory() as folder:
        seconds = await without_search(Path(folder), arguments.lines, arguments.edits)
        seconds += await with_search(Path(folder), arguments.edits)
    late = sum(each > TARGET_SECONDS for each in seconds)
    print(f"{late} of {len(seconds)} edits of {TARGET_LINES} lines took over {TARGET_SECONDS} s.")


if __name__ == "__main__":
    asyncio.run(main())
