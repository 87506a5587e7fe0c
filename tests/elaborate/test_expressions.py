import pytest
from hypothesis import given
from hypothesis import strategies as st

from obbydsl import LevelError, parse_level


def shown(expression, variant=0):
    """An expression's value, as a failed assertion prints it."""
    with pytest.raises(LevelError) as caught:
        parse_level(f'spawn\nassert false, "" + ({expression})\ngoal', variant=variant)
    return caught.value.diagnostics[0].message


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-2 ** 2", "-4"),
        ("2 ** 3 ** 2", "512"),
        ("2 ** -1", "0.5"),
        ("10 - 4 - 3", "3"),
        ("1_000 + .5 + 1e1", "1010.5"),
        ("[7 // 2, -7 % 3]", "[3, 2]"),
        ("not 1 < 2 or 2 in [1, 2] and true", "true"),
        ("false and 1 / 0 > 1", "false"),
        ("1 if false else 2 if true else 3", "2"),
        ("[2s * 3 + 1, 6s / 2s, -90deg / 2]", "[7s, 3, -45deg]"),
        ("(1, 2, 3) * 2 - (1, 1, 1) / 2", "(1.5, 3.5, 5.5)"),
        ("-(1, 2, 3).y", "-2"),
        ("[i * i for i in range(5) if i != 2][-2]", "9"),
        ("range(1, 0, -0.25) + [9]", "[1, 0.75, 0.5, 0.25, 9]"),
        ("len(range(0, 0.9, 0.3))", "3"),
        ("[min(3, 1, 2), max([3, 1]), sum([1, 2]), clamp(9, 0, 4)]", "[1, 3, 3, 4]"),
        ("[round(2.5), round(-2.5), floor(-0.5), ceil(0.5), abs(-3s)]", "[3, -3, -1, 1, 3s]"),
        ("[sin(30deg), cos(90), tan(45), atan2(1, 1), acos(0)]", "[0.5, 0, 1, 45deg, 90deg]"),
        ("[sqrt(16), log(exp(2)), length((3, 4, 0)), asin(1)]", "[4, 2, 5, 90deg]"),
        ("lerp((0, 0, 0), (4, 8, 0), 0.25)", "(1, 2, 0)"),
        ("turned((0, 0, -1), 90deg)", "(-1, 0, 0)"),
        ("[rgb(255, 128, 0), hsv(120deg, 1, 1)]", '["#ff8000", "#00ff00"]'),
        ("[spawn.top, here.bottom, spawn.size.x, here.heading]", "[0.5, -0.5, 8, 0deg]"),
        ("1 +\n 2", "3"),
    ],
)
def test_values_match_hand_arithmetic(expression, expected):
    assert shown(expression) == expected


@given(
    st.recursive(
        st.integers(1, 9).map(str),
        lambda inner: (
            st.tuples(inner, st.sampled_from("+-*"), inner).map(" ".join)
            | inner.map("({})".format)
            | inner.map("-{}".format)
        ),
        max_leaves=10,
    )
)
def test_precedence_is_pythons(expression):
    assert float(shown(expression)) == eval(expression)


def sizes(text, variant=0):
    scene = parse_level(f"spawn\n{text}\ngoal", variant=variant)
    return {part.name: part.size for part in scene.parts}


def test_a_variant_never_changes():
    assert (
        shown("[uniform(0, 1), randint(1, 1000)]", variant=3) == "[0.369013981737, 819] (variant 3)"
    )


def test_adding_a_draw_reshuffles_no_other():
    before = sizes("""
        let w = uniform(1, 9)
        block
        for i in range(3) { block { size: (w, 1, uniform(1, 9)) } }
        block last { size: (uniform(1, 9), 1, 1) }
    """)
    after = sizes("""
        let other = uniform(1, 9)
        let w = uniform(1, 9)
        block { size: (uniform(1, 9), 1, uniform(1, 9)) }
        block new { ahead: uniform(1, 9) }
        for i in range(5) { block { up: uniform(0, 1), size: (w, uniform(1, 9), uniform(1, 9)) } }
        block last { size: (uniform(1, 9), 1, 1) }
    """)
    for name in ("block#2[0]", "block#2[2]", "last"):
        assert before[name][::2] == after[name][::2]


def test_each_turn_call_and_variant_has_its_own_draws():
    text = """
        obstacle one(w = uniform(1, 9)) { let h = uniform(1, 9), block { size: (w, h, 1) } }
        one, one
        for i in range(2) { let w = uniform(1, 9), block { size: (w, uniform(1, 9), 1) } }
        for i in range(2) { let w = uniform(1, 9), block { size: (w, uniform(1, 9), 1) } }
    """
    drawn = [x for v in (0, 1) for size in list(sizes(text, v).values())[1:-1] for x in size[:2]]
    assert len(set(drawn)) == len(drawn) == 24


def test_draws_follow_their_distributions():
    def mean(draw):
        return float(shown(f"sum([{draw} for i in range(4000)]) / 4000"))

    assert mean("uniform(2, 4)") == pytest.approx(3, abs=0.04)
    assert mean("randint(1, 6)") == pytest.approx(3.5, abs=0.1)
    assert mean("choice([0, 0, 0, 4])") == pytest.approx(1, abs=0.1)
    assert mean("(1 if chance(0.2) else 0)") == pytest.approx(0.2, abs=0.03)
    assert mean("shuffle([0, 1, 2])[0]") == pytest.approx(1, abs=0.05)
