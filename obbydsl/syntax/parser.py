"""Text to tree, going on after a syntax error so that one run reports several."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, UnexpectedToken

from obbydsl.diagnostics import MAX_DIAGNOSTICS, Diagnostic, Fault, SourceFile, Span
from obbydsl.syntax import tree
from obbydsl.syntax.builder import TreeBuilder
from obbydsl.syntax.collection import collector_paused
from obbydsl.syntax.limits import MAX_NESTING
from obbydsl.syntax.mistakes import Stumble, explain
from obbydsl.syntax.tokens import Scanner, Token, significant

_UNINDENTED_WORD = re.compile(r"^(?!else\b)[^\W\d]", re.MULTILINE)


@cache
def _lark() -> Lark:
    grammar = files("obbydsl.grammar").joinpath("obby.lark").read_text(encoding="utf-8")
    return Lark(
        grammar,
        parser="lalr",
        lexer="basic",
        transformer=TreeBuilder(),
        keep_all_tokens=True,
        maybe_placeholders=False,
    )


@cache
def _scanner() -> Scanner:
    return Scanner(_lark().terminals)


def scan(file: SourceFile) -> Iterator[Token]:
    """A file's tokens, with its comments and line ends."""
    return _scanner().scan(file)


def keywords() -> list[str]:
    """The words that cannot be names."""
    return sorted(text for text in _scanner().fixed if text.isalpha())


@collector_paused()
def parse(file: SourceFile) -> tree.Module:
    """Parse a file. After an error, it goes on from the next line that is not indented."""
    reader = _Reader(file)
    diagnostics: list[Diagnostic] = []
    start = 0
    while len(diagnostics) < MAX_DIAGNOSTICS:
        try:
            reader.read(start)
            break
        except Fault as fault:
            # A brace that was opened in the text that an earlier error skipped is no new error.
            if not (diagnostics and reader.token.text == "}" and not reader.brackets):
                diagnostics.append(fault.diagnostic)
        resume = _UNINDENTED_WORD.search(file.text, max(reader.token.span.start, start + 1))
        if not resume:
            break
        start = resume.start()
    return tree.Module(file, tuple(reader.entries), tuple(diagnostics))


class _Reader:
    """Feeds Lark one top-level entry at a time, so that an error loses only that entry."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.entries: list[tree.Entry] = []
        self.brackets: list[Token] = []
        self.token = Token("$END", "", Span(file, 0, 0))

    def read(self, start: int) -> None:
        brackets = self.brackets = []
        seen: list[Token] = []
        feed = _fresh_parser()
        try:
            for token in significant(_scanner().scan(self.file, start), brackets):
                self.token = token
                if len(brackets) > MAX_NESTING:
                    message = f"brackets nest deeper than the limit of {MAX_NESTING}"
                    raise Fault(message, brackets[-1].span)
                if brackets or token.type != "NEWLINE":
                    feed(token)
                    seen.append(token)
                else:
                    self.entries += feed(Token("$END", "\n", token.span), True)
                    feed, seen = _fresh_parser(), []
            end = len(self.file.text)
            self.token = Token("$END", "", Span(self.file, end, end))
            self.entries += feed(self.token, True)
        except UnexpectedToken as error:
            spellings = {name: text for text, name in _scanner().fixed.items()}
            expected = {spellings.get(name, name) for name in error.expected}
            raise explain(Stumble(self.token, seen, expected, brackets)) from None


def _fresh_parser() -> Any:
    return _lark().parse_interactive().parser_state.feed_token
