"""The two levels that fix the language's surface, against hand arithmetic."""

import pytest

from obbydsl import parse_level
from obbydsl.diagnostics import SourceFile
from obbydsl.load import Level
from source_mutations import examine_formatting

LIFT_OFF = """\
# Every block is `kind [name] { property: value, ... }`. Commas or line ends separate entries.
level "Lift Off" { time_limit: 30s }

param gap = 5                      # override with --set gap=7
let pad = (8, 1, 8)

obstacle stones(count, gap = 4) {
  for i in range(count) {
    block { ahead: gap, right: uniform(-2, 2), size: (4, 1, 4), color: "teal" }
  }
}

spawn { at: (0, 0, 0), size: pad }
stones { count: 5, gap: gap }
checkpoint { ahead: 4, size: pad }
block lift {
  ahead: 3, size: (6, 1, 6)
  move { by: (0, 16, 0), period: 4s }
}
goal { ahead: 3, up: 16, size: pad }
lava { at: (0, -6, -40), size: (60, 1, 120) }

expect route
expect no_route { avoid: lift }    # nobody skips the lift
train {
  objective moments { order: 4 }
}
"""
FORK = """\
spawn hub { size: (28, 1, 8) }
block west { from: hub, ahead: 5, right: -10, size: (4, 1, 16) }   # a fork
block east { from: hub, ahead: 5, right: 10, size: (4, 1, 16) }
block yard { ahead: 5, right: -10, size: (28, 1, 24) }             # both lanes land here
lava { on: yard, size: (20, 1, 1), spin { axis: "y", period: 3s } }
button key { on: yard, right: 12, size: (2, 0.5, 2) }
block { on: yard, ahead: 11, size: (28, 14, 1), move { by: (0, 14, 0), duration: 1s, when: key } }
block { ahead: 4, size: (6, 1, 6) }
goal { turn: 90deg, ahead: 4, size: (6, 1, 6) }
"""


@pytest.mark.parametrize(("params", "gap"), [({}, 5), ({"gap": "7"}, 7)])
def test_lift_off_is_placed_by_its_gaps(params, gap):
    spawn, *stones, checkpoint, lift, goal, lava = parse_level(LIFT_OFF, params=params).parts
    assert (spawn.position, lava.position) == ((0, 0, 0), (0, -6, -40))
    first = 4 + gap + 2
    assert [each.position[1:] for each in stones] == [(0, -first - (4 + gap) * i) for i in range(5)]
    sideways = [0, *(each.position[0] for each in stones)]
    assert all(0 < abs(sideways[i + 1] - sideways[i]) <= 2 for i in range(5))
    x, edge = sideways[-1], 4 + 5 * (gap + 4)
    assert checkpoint.position == (x, 0, -(edge + 4 + 4))
    assert lift.position == (x, 0, -(edge + 4 + 8 + 3 + 3))
    assert goal.position == (x, 16, -(edge + 4 + 8 + 3 + 6 + 3 + 4))


def test_lift_off_keeps_its_motion_settings_and_claims():
    scene = parse_level(LIFT_OFF)
    (move,) = scene.parts[7].motions
    assert (move.by, move.duration, move.repeat) == ((0, 16, 0), 4, "back_and_forth")
    assert (scene.name, scene.time_limit, scene.parts[1].color) == ("Lift Off", 30, "#008080")
    claims = [(each.kind, each.constraints.avoid) for each in scene.expectations]
    assert claims == [("route", ()), ("no_route", ("lift",))]
    assert scene.train.objective.model_dump() == {"name": "moments", "parameters": {"order": 4}}


def test_the_fork_is_placed_by_its_gaps():
    hub, west, east, yard, lava, key, wall, pad, goal = parse_level(FORK).parts
    assert hub.position == (0, 0, 0)
    assert (west.position, east.position) == ((-10, 0, -(4 + 5 + 8)), (10, 0, -17))
    assert yard.position == (0, 0, -(17 + 8 + 5 + 12))
    assert lava.position == (0, 0.5 + 0.5, -42)
    assert key.position == (12, 0.5 + 0.25, -42)
    assert wall.position == (0, 0.5 + 7, -(42 + 11))
    assert pad.position == (0, 0, -(42 + 12 + 4 + 3))
    assert (goal.position, goal.rotation) == ((-(3 + 4 + 3), 0, -61), (0, 90, 0))
    (spin,), (move,) = lava.motions, wall.motions
    assert (spin.axis, spin.pivot, spin.duration, spin.angle) == ((0, 1, 0), (0, 1, -42), 3, 360)
    assert (move.by, move.duration, move.repeat, move.when) == ((0, 14, 0), 1, "once", ("key",))


@pytest.mark.parametrize("text", [LIFT_OFF, FORK], ids=["lift off", "fork"])
def test_a_sample_has_no_warning_and_survives_formatting_and_braces_on_their_own_lines(text):
    outcome = Level(SourceFile("level.obby", text)).check()
    assert outcome.diagnostics == ()
    examine_formatting(text, outcome.scene)
    opened = text.partition("\n")[2] if text.startswith("#") else text
    opened = opened.replace(" {", "\n{\n").replace(" }", "\n}")
    assert parse_level(opened, name="level").without_sources() == outcome.scene.without_sources()
