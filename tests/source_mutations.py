"""Seeded damage to real levels, and the sources that test the language's limits."""

import random
import re
from pathlib import Path

from obbydsl.diagnostics import LevelError, SourceFile
from obbydsl.load import Level
from obbydsl.syntax.formatter import format_source

ROOT = Path(__file__).parent.parent
PIECES = re.compile(r'"[^"\n]*"|[\w.]+|\s+|.')
ODD_VALUES = (
    "0", "-1", "0.001", "1e17", "1e-320", "3s", "0s", "720deg", "true", '""', '"x"', "[]", "[[]]",
    "(0, 0, 0)", "(1, 2)", "(1e9, 1, 1)", "here", "spawn", "goal", "[spawn, goal]", "goal[0]",
    "goal.first", "spawn.position", "range(3)", "waypoint(goal, 1)", "choice([here, 1])",
)  # fmt: skip
ODD_PIECES = (*'{}()[],:=#"\\\n\t\r\0;.-*/%<é\u2028\ufeff', "**", "else", "if", "group", "not")


def documented_levels():
    """Every `obby` block of the README and the manual, by where it stands."""
    blocks = {}
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = page.read_text(encoding="utf-8")
        for match in re.finditer(r"^```obby\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            blocks[f"{page.name}:{text.count(chr(10), 0, match.start()) + 1}"] = match[1]
    return blocks


def mutated_sources(count, seed=0):
    """Levels with up to three slips each. Most keep their syntax, to reach the later stages."""
    rng = random.Random(seed)
    pages = documented_levels()
    texts = [text for place, text in pages.items() if place.startswith("language.md")]
    originals = [PIECES.findall(text) for text in texts]
    words = sorted({piece for pieces in originals for piece in pieces if piece[0].isalpha()})
    lines = [
        line for text in texts for line in text.split("\n") if line.count("{") == line.count("}")
    ]
    for _ in range(count):
        pieces = list(rng.choice(originals))
        for _ in range(rng.choice((1, 1, 2, 3))):
            _mutate(pieces, rng, words, lines)
        yield "".join(pieces)


def _mutate(pieces, rng, words, lines):
    def one(test):
        return rng.choice([i for i, piece in enumerate(pieces) if test(piece)] or [0])

    how = rng.random()
    if how < 0.35:
        pieces[one(lambda piece: piece[:1].isdigit())] = rng.choice(ODD_VALUES)
    elif how < 0.55:
        pieces[one(lambda piece: piece[:1].isalpha())] = rng.choice((*words, *ODD_VALUES))
    elif how < 0.75:
        pieces[one(lambda piece: "\n" in piece)] = f"\n{rng.choice(lines)}\n"
    elif how < 0.85:
        pieces[one(bool)] = ""
    else:
        pieces.insert(one(bool), rng.choice(ODD_PIECES))


def examine(source):
    """Whether a source gives a scene. Otherwise it must give an error that can be shown."""
    outcome = Level(SourceFile("level.obby", source)).check()
    for diagnostic in outcome.diagnostics:
        assert diagnostic.render() and diagnostic.to_json()
    has_error = any(each.severity == "error" for each in outcome.diagnostics)
    assert not (outcome.scene and has_error)
    assert outcome.scene or has_error or Level(SourceFile("", source)).program.main.is_library
    return outcome.scene


def examine_formatting(source, scene):
    """Formatting is idempotent, and keeps the scene."""
    try:
        tidy = format_source(SourceFile("level.obby", source))
    except LevelError:
        assert scene is None
        return
    assert format_source(SourceFile("level.obby", tidy)) == tidy
    after = examine(tidy)
    assert (after and after.without_sources()) == (scene and scene.without_sources())


def _doubling(first, step):
    return f"let v0 = {first}\n" + "".join(
        f"let v{n + 1} = {step.format(v=f'v{n}')}\n" for n in range(99)
    )


RUNAWAYS = {
    "recursion": "obstacle again() { again }\nagain",
    "branching recursion": "obstacle t(n) { if n > 0 { t { n: n - 1 }, t { n: n - 1 } } }\n"
    "t { n: 30 }",
    "a billion turns": "for i in range(1000000000) { block }",
    "a billion turns, nested": "let r = range(1000)\nfor i in r { for j in r { for k in r { } } }",
    "endless arithmetic": "let r = range(9999)\n"
    "for i in r { for j in r { let x = sin(i * j) + uniform(0, 1) } }",
    "endless lists": "for i in range(9999) { let r = shuffle(range(99999)) }",
    "a huge power": "let x = 9 ** 9 ** 9 ** 9",
    "deep brackets": "let x = " + "(" * 100_000 + "1" + ")" * 100_000,
    "deep blocks": "group {\n" * 100_000 + "}\n" * 100_000,
    "a long sum": "let x = 1" + " + 1" * 100_000,
    "many signs": "let x = " + "-" * 100_000 + "1",
    "a doubling list": _doubling("[1]", "[{v}, {v}]"),
    "a deepening list": _doubling("[1]", "[{v}]"),
    "doubling text": _doubling('"a"', "{v} + {v}"),
    "much text": f'let s = "{"a" * 9000}"\nlet all = [s + i for i in range(99999)]',
    "too many parts": "for i in range(1000) { for j in range(1000) { block { ahead: 1 } } }",
    "too many moving parts": "for i in range(1000) { for j in range(1000) {\n"
    "block { at: (i, 0, j), color: \"red\", spin { period: 9s } } } }",
}  # fmt: skip
