"""Mistakes that people make, each beside its message in mistakes.txt.

After changing a message, run these with OBBY_UPDATE_SNAPSHOTS=1 and read the file's diff.
"""

import os
import re
from pathlib import Path

import pytest

from obbydsl.diagnostics import SourceFile
from obbydsl.load import Level

SNAPSHOTS = Path(__file__).with_name("mistakes.txt")
CASE = re.compile(r"^=== (.*?)\n(.*?)\n---\n(.*?)\n*(?=^=== |\Z)", re.MULTILINE | re.DOTALL)


def message(source):
    diagnostics = Level(SourceFile("level.obby", source)).check().diagnostics
    return "\n\n".join(each.render() for each in diagnostics)


CASES = CASE.findall(SNAPSHOTS.read_text(encoding="utf-8"))
if os.environ.get("OBBY_UPDATE_SNAPSHOTS"):
    rows = (f"=== {title}\n{source}\n---\n{message(source)}\n" for title, source, _ in CASES)
    SNAPSHOTS.write_text("\n".join(rows), encoding="utf-8")


@pytest.mark.parametrize(("title", "source", "expected"), CASES, ids=[case[0] for case in CASES])
def test_the_message_matches_its_snapshot(title, source, expected):
    assert expected.startswith(("error: ", "warning: "))
    assert message(source) == expected


def test_no_message_leaks_a_token_name_or_a_validation_dump():
    assert len(CASES) >= 60
    for _, _, expected in CASES:
        assert not re.search(
            r"NEWLINE|NUMBER|STRING|[LR]PAR|ANON|\$END|pydantic|Input should", expected
        )
