from obbydsl.diagnostics import SourceFile
from obbydsl.syntax import tree
from obbydsl.syntax.parser import parse


def module(text):
    return parse(SourceFile("a.obby", text))


def test_entries_around_a_syntax_error_are_kept():
    parsed = module("let a = 1\nobstacle b() {\n  block { up 1 }\n}\nlet c = 2")
    assert [entry.name.text for entry in parsed.body] == ["a", "c"]
    assert [each.span.position for each in parsed.diagnostics] == [(3, 14)]


def test_a_brace_or_an_else_may_stand_on_its_own_line():
    (entry,) = module(
        "if true\n{\n  block a  # note\n\n  {\n    up: 1\n  }\n}\nelse\n{ ball }"
    ).body
    assert entry.branches[0][1][0].body[0].span.text == "up: 1"
    assert entry.otherwise[0].kind.text == "ball"


def test_a_keyword_needs_a_word_boundary():
    assert module("for i inrange(3) { block }").diagnostics
    assert module("let inner = format + iffy").body[0].value.right.text == "iffy"


def test_the_comment_above_an_obstacle_is_its_documentation():
    (obstacle,) = module("# Other.\n\n# One.\n# Two.\nobstacle a(b, c = (1, 2, 3) * 2) {}").body
    assert tree.comment_above(obstacle.span) == "One.\nTwo."
    assert obstacle.signature == "a(b, c = (1, 2, 3) * 2)"
