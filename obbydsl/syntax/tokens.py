"""Splits text into the grammar's terminals. It never fails: an odd character is a token too."""

import re
from collections.abc import Iterable, Iterator

from lark.lexer import PatternStr, TerminalDef

from obbydsl.diagnostics import SourceFile, Span

CLOSERS = {"(": ")", "[": "]", "{": "}"}
OPERATORS = frozenset(
    ("+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", "<=", ">", ">=", "and", "or")
)


class Token:
    __slots__ = ("span", "text", "type")

    def __init__(self, type: str, text: str, span: Span) -> None:
        self.type = type
        """The name of a terminal of the grammar, or `STRAY`."""
        self.text = text
        self.span = span


class Scanner:
    """One regular expression for all terminals, several times quicker than Lark's own lexer."""

    def __init__(self, terminals: Iterable[TerminalDef]) -> None:
        self.fixed: dict[str, str] = {}
        """The terminals that have one spelling, such as `for` and `{`, by that spelling."""
        patterns = {}
        for terminal in terminals:
            if isinstance(terminal.pattern, PatternStr):
                self.fixed[terminal.pattern.value] = terminal.name
            else:
                patterns[terminal.name] = terminal.pattern.to_regexp()
        space = patterns.pop("SPACE")
        marks = sorted((text for text in self.fixed if not text.isalpha()), key=len, reverse=True)
        patterns["MARK"] = "|".join(map(re.escape, marks))
        patterns["STRAY"] = r'"[^\n]*|\S'
        choices = "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())
        self._pattern = re.compile(f"(?>{space})?(?:{choices}|$)")

    def scan(self, file: SourceFile, start: int = 0) -> Iterator[Token]:
        """Every token but spaces, with comments and line ends."""
        fixed = self.fixed
        for match in self._pattern.finditer(file.text, start):
            if kind := match.lastgroup:
                text = match[kind]
                yield Token(fixed.get(text, kind), text, Span(file, *match.span(kind)))


def significant(tokens: Iterable[Token], brackets: list[Token]) -> Iterator[Token]:
    """Drop comments, and line ends that separate nothing.

    `brackets` holds the brackets that are open before the token that was yielded last.
    """
    line_end = None
    last = ""
    for token in tokens:
        kind, text = token.type, token.text
        if kind == "NEWLINE":
            in_brackets = bool(brackets) and brackets[-1].text != "{"
            if not (line_end or in_brackets or last in OPERATORS):
                line_end = token
        elif kind != "COMMENT":
            if line_end and text != "{" and text != "else":
                yield line_end
            yield token
            line_end, last = None, text
            if text in CLOSERS:
                brackets.append(token)
            elif brackets and text == CLOSERS[brackets[-1].text]:
                brackets.pop()
