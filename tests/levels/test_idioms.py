"""Common layouts are short to write from plain parts, and need no coordinates."""

import re

import pytest

from obbydsl import parse_level
from obbydsl.solve import check_expectations

FORK = """
spawn hub { size: (36, 1, 8) }
block west { from: hub, ahead: 5, right: -16, size: (4, 1, 16) }
block middle { from: hub, ahead: 5, size: (1, 1, 16) }
block east { from: hub, ahead: 5, right: 16, size: (4, 1, 16), ice }
block yard { from: [west, middle, east], ahead: 5, size: (36, 1, 8) }
goal { ahead: 4 }

expect route { avoid: [middle, east] }
expect route { avoid: [west, east] }
expect route { avoid: [west, middle] }
expect no_route { avoid: [west, middle, east] }
"""

TOWER = """
spawn
for i in range(24) {
  cylinder step { turn: 30deg, ahead: 3, up: 2, size: (5, 1, 5) }
}
goal { ahead: 3, up: 2 }

expect route
expect no_route { jumps: 6 }  # The goal is 50 up, and six jumps climb 43.2 at most.
"""

DOOR = """
spawn
block room { ahead: 4, size: (24, 1, 24) }
button key { on: room, right: -9, mode: "timed", duration: 4s }
door { on: room, ahead: 11.5, size: (32, 14, 1), when: key }
goal

expect route
expect no_route { avoid: key }
"""


@pytest.mark.parametrize("text", [FORK, TOWER, DOOR], ids=["fork", "tower", "door"])
def test_it_takes_under_25_lines_and_works(text):
    assert len(text.splitlines()) < 25
    assert not re.search(r"\bat:", text)
    findings = check_expectations(parse_level(text), steps=1_000_000)
    assert [each.message for each in findings if not each.passed] == []
