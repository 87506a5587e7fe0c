import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obbydsl import Part, Scene, find_levels, load_level, parse_level
from obbydsl.diagnostics import SourceFile
from obbydsl.formats.obby_text import to_obby
from obbydsl.lookup import BUNDLED, STANDARD_LIBRARY
from obbydsl.scene import Button, Door, Teleport, Training
from obbydsl.syntax.formatter import format_source
from roblox_samples import everything

LEVELS = [path for path in find_levels([BUNDLED]) if path.parent != STANDARD_LIBRARY]


def assert_survives(scene, **comments):
    text = to_obby(scene, **comments)
    assert parse_level(text).without_sources() == scene.without_sources()
    assert format_source(SourceFile("level", text)) == text


def test_the_text_is_what_a_person_would_write():
    text = """\
level "Small" { time_limit: 30s, character { jump_height: 9 } }

spawn { at: (0, 0, 0), size: (8, 1, 8) }
button key { at: (0, 0.75, -9), size: (2, 0.5, 2), mode: "held" }
lava { at: (0, 0, -20), size: (4, 1, 4), shape: "cylinder", spin { axis: "x", period: 3s } }
lava { at: (0, 0, -30), size: (4, 1, 4) }
block "the lift" {
  at: (0, 0, -40), size: (4, 1, 4), rotate: (0, 45, 0), color: "#008080"
  move { by: (0, 16, 0), duration: 2s, when: key }
  ice
}
goal { at: (0, 16, -50), size: (8, 1, 8) }

expect route { avoid: "the lift", via: waypoint(key, 2), within: 9s }

train { objective bonus { weight: 0.02 } }
"""
    assert to_obby(parse_level(text)) == text


def test_every_feature_survives():
    assert_survives(everything())


@pytest.mark.parametrize("path", LEVELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_bundled_level_survives(path):
    assert_survives(load_level(path))


def test_training_settings_that_were_given_stay_given():
    scene = everything().model_copy(update={"train": Training(seed=0)})
    assert parse_level(to_obby(scene)).train.model_fields_set == {"seed"}


TRICKY = ["goal", "block", "block#2", "spawn", "for", "here", "pi", "min", "a.b", "a[0]", '"', "é"]
names = st.lists(
    st.sampled_from(TRICKY) | st.text(min_size=1, max_size=6), min_size=4, max_size=4, unique=True
)


@settings(max_examples=60)
@given(names, st.text(min_size=1, max_size=20))
def test_names_and_comments_stay_text(names, words):
    def block(number, **fields):
        return Part(name=names[number], position=(0, 0, -9.5 * number), size=(1, 1e-7, 1), **fields)

    parts = [
        block(0, spawn=True),
        block(1, button=Button(), teleport=Teleport(to=names[0])),
        block(2, door=Door(when=(names[1],)), teleport=Teleport(to=names[3])),
        block(3, goal=True),
    ]
    assert_survives(Scene(name=words, parts=parts), comment=words, remarks={names[1]: words})
