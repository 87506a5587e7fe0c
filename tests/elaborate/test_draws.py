"""A random value depends only on the variant and on what it is for."""

import pytest

from obbydsl import parse_level

VARIANTS = range(12)
WIDE = "size: (uniform(1, 9), 1, 4)"

# In each level, the text between « and » is the draw that is added. The parts named `kept` stay.
ADDED_DRAWS = {
    "another property": f"block kept {{ «ahead: uniform(1, 9),» {WIDE} }}",
    "another part": f"«block {{ {WIDE} }},» block kept {{ {WIDE} }}",
    "another item": "block kept { size: (uniform(1, 9), 1« + 0 * uniform(1, 9)», 4) }",
    "another function": "block kept { size: («0 * randint(1, 9) +» uniform(1, 9), 1, 4) }",
    "an argument": "block kept { size: (uniform(1, 9« + 0 * uniform(1, 9)»), 1, 4) }",
    "a condition": "block kept { size: (uniform(1, 9)« if chance(1) else 1», 1, 4) }",
    "an if among parts": "«if chance(0.5) { ball },» if chance(0.5) { block kept }",
    "an if among behaviours": "block kept { «if chance(0.5) { up: 0 },» if chance(0.5) { fade } }",
    "an earlier branch": "if false« or chance(0)» { ball } else if chance(0.5) { block kept }",
    "a loop": """
        «for i in range(randint(1, 5)) { ball }»
        for i in range(randint(1, 5)) { block kept }
    """,
    "an if in the loop": "for i in range(randint(1, 5)) { «if chance(0.5) { ball },» block kept }",
    "a let of the same name": """
        for i in range(2) { «let w = uniform(1, 9),» ball }
        for i in range(2) { let w = uniform(1, 9), block kept { size: (w, 1, 4) } }
    """,
    "a default": f"""
        obstacle one(«w = uniform(1, 9)») {{ block kept {{ {WIDE} }} }}
        one
    """,
}


def kept(text, variant, params=None):
    scene = parse_level(f"spawn\n{text}\ngoal", variant=variant, params=params)
    return tuple((part.name, part.size, part.fade) for part in scene.parts if "kept" in part.name)


@pytest.mark.parametrize("text", ADDED_DRAWS.values(), ids=ADDED_DRAWS)
def test_an_added_draw_changes_no_other(text):
    start, added, end = text.replace("»", "«").split("«")
    before = [kept(start + end, variant) for variant in VARIANTS]
    assert [kept(start + added + end, variant) for variant in VARIANTS] == before
    assert len(set(before)) > 1


def test_two_draws_in_one_value_are_independent():
    text = "block kept { size: (9 + uniform(0, 1) - uniform(0, 1), 1, 4) }"
    assert len({kept(text, variant) for variant in VARIANTS}) == len(VARIANTS)


def test_a_draw_given_by_set_is_the_one_that_the_file_would_make():
    text = "param w = VALUE\nblock kept { size: (w, 1, 4) }"
    for variant in range(3):
        overridden = kept(text.replace("VALUE", "4"), variant, {"w": "uniform(1, 9)"})
        assert overridden == kept(text.replace("VALUE", "uniform(1, 9)"), variant)
