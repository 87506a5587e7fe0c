"""A rough syntax tree of any text, however half-typed.

The parser drops an entry that has an error, and that is just the entry being typed. A sketch has
the parser's kinds of entry, but leaves each expression as a bare span.
"""

import json
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import lru_cache

from obbydsl.diagnostics import SourceFile, Span
from obbydsl.syntax import tree
from obbydsl.syntax.limits import MAX_NESTING
from obbydsl.syntax.parser import scan
from obbydsl.syntax.tokens import OPERATORS, Token

_NESTING = {"(": 1, "[": 1, ")": -1, "]": -1}


class Sketch:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.tokens = [token for token in scan(file) if token.type != "NEWLINE"]
        self.body = _Sketcher([each for each in self.tokens if each.type != "COMMENT"]).read()

    def token_at(self, offset: int) -> Token | None:
        """The token that a cursor is in or beside. Between two, a word comes first."""
        end = bisect_right(self.tokens, offset, key=_start)
        near = [token for token in self.tokens[max(end - 2, 0) : end] if token.span.end >= offset]
        return max(near, key=lambda token: (is_word(token), token.type == "STRING"), default=None)

    def tokens_in(self, start: int, end: int) -> list[Token]:
        first, last = (bisect_left(self.tokens, offset, key=_start) for offset in (start, end))
        return [token for token in self.tokens[first:last] if token.type != "COMMENT"]

    def entries_around(self, offset: int) -> list[tree.Entry]:
        """The entries that hold a character, outermost first."""
        found: list[tree.Entry] = []
        body = self.body
        while entry := next((e for e in body if e.span.start <= offset < e.span.end), None):
            found.append(entry)
            body = body_of(entry)
        return found


@lru_cache(maxsize=32)
def sketch_of(name: str, text: str) -> Sketch:
    return Sketch(SourceFile(name, text))


def body_of(entry: tree.Entry) -> tree.Body:
    return tuple(inner for body in tree.bodies(entry) for inner in body)


def is_word(token: Token) -> bool:
    return token.type == "NAME" or (token.type != "STRAY" and token.text.isalpha())


def name_of(token: Token) -> tree.Name:
    """A word, or what a pair of quotes holds."""
    try:
        text = json.loads(token.text, strict=False) if token.type == "STRING" else token.text
    except ValueError:
        text = token.text[1:-1]
    return tree.Name(token.span, 1, text)


@dataclass
class _Braces:
    head: list[Token]
    """The entry's tokens, up to and with its `{`."""
    entries: list[tree.Entry] = field(default_factory=list)


class _Sketcher:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.open = [_Braces([])]
        self.head: list[Token] = []
        self.brackets: list[Token] = []
        self.closed_brackets = _closed_brackets(tokens)
        texts = [token.text for token in tokens]
        self.lacks_a_brace = texts.count("{") > texts.count("}")

    def read(self) -> tree.Body:
        end = 0
        for token, following in zip(self.tokens, [*self.tokens[1:], None], strict=False):
            if len(self.open) > MAX_NESTING:
                break
            if "\n" in token.span.file.text[end : token.span.start] and token.text != "{":
                self._begin_line(token, end)
            if following and following.text == ":":
                self._end_entry()
            self._take(token)
            end = token.span.end
        self._end_entry()
        while len(self.open) > 1:
            self._close(end)
        return tuple(self.open[0].entries)

    def _begin_line(self, first: Token, end: int) -> None:
        in_brackets = bool(self.brackets) and self.brackets[-1] in self.closed_brackets
        if in_brackets or (self.head and self.head[-1].text in OPERATORS):
            return
        self._end_entry()
        # Where a `}` is missing, indentation tells which.
        reach = _indent(first) + (first.text == "}")
        while self.lacks_a_brace and self.open[-1].head and _indent(self.open[-1].head[0]) >= reach:
            self._close(end)

    def _take(self, token: Token) -> None:
        text = token.text
        if text == "{":
            self.open.append(_Braces([*self.head, token]))
            self.head, self.brackets = [], []
        elif text == "}":
            self._end_entry()
            if len(self.open) > 1:
                self._close(token.span.end)
        elif text == "," and not self.brackets and not self._awaits_message():
            self._end_entry()
        else:
            self.head.append(token)
            if _NESTING.get(text) == 1:
                self.brackets.append(token)
            elif text in _NESTING:
                del self.brackets[-1:]

    def _awaits_message(self) -> bool:
        return bool(self.head) and self.head[0].text == "assert"

    def _end_entry(self) -> None:
        if self.head:
            span = self.head[0].span.to(self.head[-1].span)
            self.open[-1].entries.append(_entry(span, self.head, ()))
        self.head, self.brackets = [], []

    def _close(self, end: int) -> None:
        braces = self.open.pop()
        span = braces.head[0].span._replace(end=end)
        self.open[-1].entries.append(_entry(span, braces.head[:-1], tuple(braces.entries)))


def _entry(span: Span, head: list[Token], body: tree.Body) -> tree.Entry:
    """The entry that some tokens begin. One that is none yet is an `If`, which only holds."""
    first = head[0] if head else None
    second = head[1] if head[1:] else None
    name = name_of(second) if second and second.type in ("NAME", "STRING") else None
    if first and first.type == "NAME":
        if second and second.text == ":":
            return tree.Property(span, name_of(first), _expression(head[2:], span))
        return tree.Block(span, name_of(first), name, body)
    value = _expression(head[3:], span)
    match first and name and (first.text, name):
        case ("let", name):
            return tree.Let(span, name, value)
        case ("param", name):
            return tree.Param(span, name, value)
        case ("import", name):
            return tree.Import(span, name)
        case ("for", name):
            return tree.For(span, name, value, body)
        case ("obstacle", name):
            return tree.Obstacle(span, name, _parameters(head[2:]), body)
    return tree.If(span, (), body)


def _expression(tokens: list[Token], entry: Span) -> tree.Expression:
    span = tokens[0].span.to(tokens[-1].span) if tokens else entry._replace(start=entry.end)
    return tree.Expression(span, 1)


def _parameters(tokens: list[Token]) -> tuple[tree.Parameter, ...]:
    items: list[list[Token]] = []
    depth = 0
    for token in tokens:
        depth += _NESTING.get(token.text, 0)
        if depth == 1 and token.text in ("(", ","):
            items.append([])
        elif depth > 0 and items:
            items[-1].append(token)
    return tuple(
        tree.Parameter(name_of(item[0]), _expression(item[2:], item[0].span) if item[2:] else None)
        for item in items
        if item and item[0].type == "NAME"
    )


def _closed_brackets(tokens: list[Token]) -> set[Token]:
    """Each `(` and `[` that is closed before anything that no expression can hold."""
    closed: set[Token] = set()
    waiting: list[Token] = []
    for token in tokens:
        if _NESTING.get(token.text) == 1:
            waiting.append(token)
        elif token.text in _NESTING and waiting:
            closed.add(waiting.pop())
        elif token.text in ("{", "}", ":"):
            waiting.clear()
    return closed


def _indent(token: Token) -> int:
    line = token.span.file.line_text(token.span.position[0]).expandtabs(2)
    return len(line) - len(line.lstrip())


def _start(token: Token) -> int:
    return token.span.start
