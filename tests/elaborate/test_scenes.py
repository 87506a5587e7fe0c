"""All that the IR can say can be written, and what makes no sense is refused."""

import pytest

from obbydsl import LevelError, Part, parse_level
from obbydsl.scene import Scene
from source_mutations import RUNAWAYS

EVERYTHING = """
level "All" {
  time_limit: 9s, ticks_per_action: 2
  character { size: (2, 5, 2), heading: 180deg }
  reward { shaping: "sparse" }
  sensors { pitches: [0, -30deg], camera }
}
spawn
crate box { ahead: 4 }
gate way
button key { mode: "timed", duration: 2s }
wedge all {
  rotate: (0, 180deg, 0), color: "Rebecca Purple", transparency: 0.5, solid: false, goal: true, kill
  move { by: (0, 2, 0), duration: 1s, easing: "smooth", phase: 0.5, when: key }
  checkpoint { respawn: true }, conveyor { velocity: (0, 0, 4) }, bounce { height: 9 }
  speed_pad, jump_pad, ice, fade, blink { share: 0.25 }, teleport { to: spawn }
  button, door { when: [key, all] }
}
expect routes { count: 2, avoid: box, via: [way, waypoint(key, 3)], jumps: 0, within: 5s }
train { steps: 1e6, objective moments { order: 3 } }
"""


def test_every_field_of_a_part_can_be_set():
    scene = parse_level(EVERYTHING)
    used = {name for part in scene.parts for name in part.model_dump(exclude_defaults=True)}
    assert used == set(Part.model_fields)
    part = scene.parts[-1]
    assert (part.color, part.bounce.height, part.door.when) == ("#663399", 9, ("key", "all"))
    assert (scene.parts[3].button.mode, scene.parts[3].button.duration) == ("timed", 2)


def test_settings_and_expectations_reach_the_scene():
    scene = parse_level(EVERYTHING)
    assert (scene.name, scene.time_limit, scene.ticks_per_action) == ("All", 9, 2)
    assert (scene.character.heading, scene.reward.shaping) == (180, "sparse")
    assert (scene.sensors.pitches, scene.sensors.camera.width) == ((0, -30), 16)
    assert scene.expectations[0].model_dump(exclude={"source"}) == {
        "kind": "routes",
        "count": 2,
        "constraints": {
            "avoid": ("box",),
            "via": ({"part": "way", "jumps": None}, {"part": "key", "jumps": 3}),
            "jumps": 0,
            "within": 5,
        },
    }
    assert scene.train.model_dump(exclude_unset=True) == {
        "steps": 1_000_000,
        "objective": {"name": "moments", "parameters": {"order": 3}},
    }
    assert Scene.model_validate_json(scene.model_dump_json()) == scene


def test_a_plugins_objective_keeps_its_parameters():
    scene = parse_level(
        'spawn, goal, train { objective mine { a: 2, b: "x", c: [1, 2], d: true } }'
    )
    assert scene.train.objective.parameters == {"a": 2, "b": "x", "c": (1, 2), "d": True}


@pytest.mark.parametrize(
    ("part", "is_refused"),
    [
        ("block { at: (0, 6.1, 0) }", True),
        ("block { at: (0, 6.2, 0) }", False),
        ("block { at: (3, 3, 0) }", False),
        ("lava { at: (3, 3, 0) }", True),
        ("lava { at: (3.1, 3, 0) }", False),
        ("lava { at: (0, -0.1, 0), size: (50, 1, 50) }", False),
        ("region { at: (0, 3, 0) }", False),
        ("block { at: (2.8, 3, 2.8) }", True),
        ("block { at: (2.8, 3, 2.8), rotate: (0, 45, 0) }", False),
        ("block { at: (3.7, 3, 0), rotate: (0, 45, 0) }", True),
        ("cylinder { at: (2.5, 3, 2.5) }", False),
        ("cylinder { at: (2.3, 3, 2.3) }", True),
        ("ball { at: (2.5, 3, 2.5) }", False),
        ("ball { at: (2.3, 3, 2.3) }", True),
        ("wedge { at: (0, 0.5, 1.1), size: (4, 8, 8) }", False),
        ("wedge { at: (0, 0.5, 0.9), size: (4, 8, 8) }", True),
    ],
)
def test_the_character_must_start_clear_of_walls_and_lava(part, is_refused):
    text = f"spawn\ngoal {{ ahead: 9 }}\n{part}"
    if is_refused:
        with pytest.raises(LevelError, match="the character spawns"):
            parse_level(text)
    else:
        assert len(parse_level(text).parts) == 3


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_refused_by_naming_the_limit(name, monkeypatch):
    monkeypatch.setattr("obbydsl.elaborate.build.MAX_STEPS", 250_000)
    monkeypatch.setattr("obbydsl.elaborate.references.MAX_PARTS", 2000)
    with pytest.raises(LevelError, match="the limit of"):
        parse_level(RUNAWAYS[name])


def test_the_deepest_level_allowed_fits_pythons_stack():
    deep = "(" * 58 + "-" * 38 + "1" + " + 0)" * 58
    scene = parse_level(f"""
        obstacle down(n) {{
          group {{ if n > 0 {{ down {{ n: n - 1 }} }} else {{ block {{ up: {deep} }} }} }}
        }}
        spawn, down {{ n: 19 }}, goal
    """)
    assert scene.parts[1].position[1] == 1


def test_the_longest_chain_of_calls_fits_pythons_stack():
    chain = "".join(f"obstacle o{n}() {{ o{n + 1} }}\n" for n in range(61))
    calls = "abs(" * 60 + "-" * 38 + "1" + ")" * 60
    scene = parse_level(f"{chain}obstacle o61() {{ block {{ up: {calls} }} }}\nspawn, o0, goal")
    assert scene.parts[1].position[1] == 1
