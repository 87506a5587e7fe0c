"""Says in plain words why the parser stopped, and knows the slips that people often make."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from obbydsl.diagnostics import Fault, Note, Span, did_you_mean
from obbydsl.syntax.tokens import CLOSERS, OPERATORS, Token

_STATEMENTS = ("let", "param", "obstacle", "import", "assert", "for", "if")
_STRAY_HELP = {
    **dict.fromkeys("'‘’“”`", 'put text in straight double quotes, as in `"red"`'),  # noqa: RUF001
    **dict.fromkeys("−–—", "write a minus sign as `-`"),  # noqa: RUF001
    ";": "separate entries with commas or line ends",
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`",
    "~": "write `!=` for `is not equal to`",
    "^": "write `**` for a power",
    "×": "write `*` to multiply",
    "?": "choose between two values with `a if condition else b`",
    "\x00": "save the file as UTF-8",
}
_FOREIGN_WORDS = {
    **dict.fromkeys(("var", "const", "local"), "name a value with `let name = value`"),
    **dict.fromkeys(("def", "function", "fn"), "define an obstacle with `obstacle name(...) { }`"),
    **dict.fromkeys(("while", "repeat"), "repeat with `for i in range(count) { }`"),
    **dict.fromkeys(("elif", "elseif"), "write `else if`"),
}
_SHAPES = {
    "for": "a loop is written `for i in range(5) { ... }`",
    "if": "a choice is written `if test { ... } else { ... }`",
    "obstacle": "an obstacle is written `obstacle name(count, gap = 4) { ... }`",
}
_ROBLOX_LIBRARIES = {
    "Vector3": "write a vector as `(x, y, z)`",
    "Color3": "write `rgb(red, green, blue)`",
    "CFrame": "place a part with `at` and `rotate`",
    "math": "call functions by their bare names, as in `sqrt(2)` or `uniform(1, 5)`",
}


@dataclass(frozen=True)
class Stumble:
    """The token that the parser could not take, and what it knew at that point."""

    token: Token
    before: list[Token]
    """The tokens of the same top-level entry."""
    expected: set[str]
    brackets: list[Token]

    def back(self, count: int) -> str:
        """The text of an earlier token."""
        return self.before[-count].text if count <= len(self.before) else "\n"

    @property
    def entry(self) -> list[Token]:
        """The tokens since the entry began, or for one with brackets, since its last comma."""
        for place in range(len(self.before), 0, -1):
            if self.before[place - 1].text in ("{", "}", ",", "\n"):
                return self.before[place:]
        return self.before

    @property
    def found(self) -> str:
        names = {"": "the end of the file", "\n": "the end of the line"}
        return names.get(self.token.text, f"`{self.token.text[:40]}`")

    @property
    def span(self) -> Span:
        if self.token.text.strip() or not self.before:
            return self.token.span
        file, _, end = self.before[-1].span
        return Span(file, end, end)


def explain(stumble: Stumble) -> Fault:
    for recognise in _SLIPS:
        if fault := recognise(stumble):
            return fault
    message = f"expected {_wanted(stumble)}, but found {stumble.found}"
    return Fault(message, stumble.span, _advice(stumble))


def _advice(stumble: Stumble) -> str | None:
    """How to write what the entry seems to be meant as."""
    text, entry = stumble.token.text, stumble.entry
    if text == "not":
        return "write `not item in list`"
    if text == "\n" and "NUMBER" in stumble.expected:
        return "start the value on this line; it can go on inside brackets or after an operator"
    if not entry and text in OPERATORS:
        return "to go on with the line before, put the operator at its end"
    if text in ("stud", "studs"):
        return "lengths are in studs already: write only the number"
    return _SHAPES.get(entry[0].text) if entry else None


def _wanted(stumble: Stumble) -> str:
    expected = stumble.expected
    if "NUMBER" in expected:
        return f"a value after `{stumble.back(1)}`"
    if "let" in expected:
        return "a property such as `size: (4, 1, 4)`" if stumble.brackets else "a part or statement"
    if stumble.back(1) == "import":
        return 'a file in quotes, as in `import "shapes.obby"`'
    if expected <= {"NAME", ")"} and "NAME" in expected:
        return f"a name after `{stumble.back(1)}`"
    if len(expected) == 1:
        return f"`{next(iter(expected))}`"
    if stumble.brackets and stumble.brackets[-1].text != "{":
        return f"`,` or `{CLOSERS[stumble.brackets[-1].text]}`"
    if stumble.entry and stumble.entry[0].text in ("for", "if", "else", "obstacle"):
        return "`{`"
    return "a comma or a new line"


def _stray_character(stumble: Stumble) -> Fault | None:
    token = stumble.token
    if token.type != "STRAY":
        return None
    if token.text.startswith('"'):
        return Fault('this text has no closing `"`', token.span)
    shown = f"`{token.text}`"
    if not token.text.isprintable():
        shown = f"U+{ord(token.text):04X} {unicodedata.name(token.text, '')}".strip()
    return Fault(f"unexpected character {shown}", token.span, _STRAY_HELP.get(token.text))


def _foreign_comment(stumble: Stumble) -> Fault | None:
    file, start, _ = stumble.token.span
    if file.text.startswith(("//", "/*", "--"), start):
        return Fault("a comment starts with `#`", Span(file, start, start + 2))
    return None


def _unquoted_colour(stumble: Stumble) -> Fault | None:
    if stumble.back(1) != ":":
        return None
    file, _, end = stumble.before[-1].span
    if match := re.compile(r" *(#[0-9a-fA-F]{3,6})\b").match(file.text, end):
        help = f'put a colour in quotes: `"{match[1]}"`'
        return Fault("`#` starts a comment here", Span(file, *match.span(1)), help)
    return None


def _unbalanced(stumble: Stumble) -> Fault | None:
    token = stumble.token
    if not stumble.brackets:
        closes = token.text in CLOSERS.values()
        return Fault(f"this `{token.text}` closes nothing", token.span) if closes else None
    opener = stumble.brackets[-1]
    closer = CLOSERS[opener.text]
    on_new_line = token.span.position[0] > stumble.before[-1].span.position[0]
    ran_on = opener.text != "{" and on_new_line and token.type != "NUMBER"
    if not token.text or (ran_on and token.text not in CLOSERS):
        return Fault(f"this `{opener.text}` is never closed", opener.span, f"add a `{closer}`")
    if token.text in CLOSERS.values() and token.text != closer:
        note = Note(f"the `{opener.text}` was opened", opener.span)
        return Fault(f"expected `{closer}`, but found `{token.text}`", token.span, None, note)
    return None


def _foreign_word(stumble: Stumble) -> Fault | None:
    entry = [*stumble.entry, stumble.token]
    first = entry[0]
    help = _FOREIGN_WORDS.get(first.text)
    if not help and len(entry) > 2 and first.type == entry[1].type == "NAME":
        help = did_you_mean(first.text, _STATEMENTS)
    return Fault(f"`{first.text}` is not a keyword", first.span, help) if help else None


def _equals_sign(stumble: Stumble) -> Fault | None:
    token, entry = stumble.token, stumble.entry
    if token.text == ":" and stumble.expected >= {"="}:
        return Fault("expected `=`, but found `:`", token.span)
    if token.text != "=" or not entry or stumble.expected == {"in"} or "NUMBER" in stumble.expected:
        return None
    if stumble.brackets and stumble.brackets[-1].text == "(":
        return Fault("a function takes its values in order, with no names", token.span)
    if entry[0].text in ("if", "else", "assert"):
        return Fault("`=` does not compare", token.span, "write `==`")
    if len(entry) > 1:
        return None
    name = entry[0].text
    help = f"write `{name}: ...` for a property, or `let {name} = ...` to name a value"
    return Fault(f"unexpected `=` after `{name}`", token.span, help)


def _after_a_word(stumble: Stumble) -> Fault | None:
    """A lone word has been read, which could start a property or a block."""
    token, entry = stumble.token, stumble.entry
    if len(entry) != 1 or ":" not in stumble.expected or token.text.isalpha():
        return None
    word = entry[0].text
    if token.span.file.text.startswith(("+=", "-=", "*=", "/="), token.span.start):
        help = "work it out from the loop's variable, as in `let gap = 4 + i`"
        return Fault("a value never changes", token.span, help)
    if token.text.startswith("(") and not stumble.brackets:
        help = f"write `{word} {{ name: value }}`"
        return Fault("the properties of a part or an obstacle go in braces", token.span, help)
    wanted = "`:`" if stumble.brackets else "a name or `{`"
    return Fault(f"expected {wanted} after `{word}`, but found {stumble.found}", token.span)


def _keyword_as_name(stumble: Stumble) -> Fault | None:
    token = stumble.token
    if token.text == "else" and stumble.back(1) != "else":
        return Fault("this `else` follows no `if`", token.span)
    is_keyword = token.text.isalpha() and token.type != "NAME"
    if is_keyword and "NAME" in stumble.expected and not {"NUMBER", "let"} & stumble.expected:
        return Fault(f"`{token.text}` is a keyword, so it cannot be a name", token.span)
    return None


def _after_a_value(stumble: Stumble) -> Fault | None:
    token, entry = stumble.token, stumble.entry
    if token.text in ("s", "deg") and entry and entry[-1].type == "NUMBER":
        help = f"write `{entry[-1].text}{token.text}`"
        return Fault("a unit follows its number with no space", token.span, help)
    if token.type == "COMPARISON" and any(each.type == "COMPARISON" for each in entry):
        return Fault("comparisons cannot be chained", token.span, "write `a < b and b < c`")
    if stumble.back(1) == "." and token.text.startswith("."):
        return Fault("`..` does not make a range", token.span, "write `range(start, stop)`")
    if token.type == "NUMBER" and stumble.back(1) == "," and stumble.brackets:
        help = "a vector needs brackets, as in `(4, 1, 4)`, and a decimal point is `.`"
        return Fault(f"expected a property, but found `{token.text}`", token.span, help)
    if token.text == "{" and stumble.back(1) == ":":
        help = f"write `{stumble.back(2)} {{ ... }}` for a block, or `(x, y, z)` for a vector"
        return Fault("expected a value after `:`, but found `{`", token.span, help)
    return None


def _roblox_constructor(stumble: Stumble) -> Fault | None:
    library = stumble.back(3)
    if stumble.back(2) != "." or library not in _ROBLOX_LIBRARIES:
        return None
    span = stumble.before[-3].span.to(stumble.before[-1].span)
    return Fault(f"there is no `{library}` in this language", span, _ROBLOX_LIBRARIES[library])


def _broken_word(stumble: Stumble) -> Fault | None:
    token, entry = stumble.token, stumble.entry
    if stumble.back(1) == "." and len(entry) > 1 and entry[-2].type == "NUMBER":
        return Fault("a decimal point needs a digit after it", entry[-2].span.to(entry[-1].span))
    if [each.type for each in entry] == ["NAME", "NAME"] and token.type in (
        "NAME",
        "MINUS",
        "NUMBER",
    ):
        help = 'join its words with `_`, or put it in quotes, as in `"my name"`'
        if entry[0].text == "expect":
            help = "write `expect route`, `expect no_route` or `expect routes`"
        return Fault("a name is one word", entry[1].span.to(token.span), help)
    return None


_SLIPS: tuple[Callable[[Stumble], Fault | None], ...] = (
    _stray_character,
    _foreign_comment,
    _unquoted_colour,
    _foreign_word,
    _roblox_constructor,
    _unbalanced,
    _equals_sign,
    _after_a_word,
    _keyword_as_name,
    _after_a_value,
    _broken_word,
)
