"""Lays out a file in the standard way. It keeps comments, and the writer's choice of lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from obbydsl.diagnostics import LevelError, SourceFile
from obbydsl.syntax.collection import collector_paused
from obbydsl.syntax.parser import parse, scan
from obbydsl.syntax.tokens import CLOSERS, OPERATORS, Token

_INDENT = "  "
_MAX_COMMENT_COLUMN = 80
_LAYOUT = ("NEWLINE", "COMMENT")
_VALUES = ("NAME", "NUMBER", "STRING", "VECTOR")


@dataclass
class _Line:
    indent: int
    code: str
    comment: str


@collector_paused()
def format_source(file: SourceFile) -> str:
    """The tidy text of a file. One with syntax errors raises a `LevelError`."""
    if diagnostics := parse(file).diagnostics:
        raise LevelError(diagnostics)
    tokens = _without_spare_commas(_with_braces_opened_out(_with_braces_pulled_up(scan(file))))
    lines = _without_spare_blanks(list(_lines(tokens)))
    return "".join(f"{text}\n" for text in _with_comments_aligned(lines))


def _with_braces_pulled_up(tokens: Iterator[Token]) -> list[Token]:
    """`{` and `else` go on the line before, and comments that were in the way follow."""
    result: list[Token] = []
    held: list[Token] = []
    for token in tokens:
        if token.type in _LAYOUT:
            held.append(token)
            continue
        has_comment = any(each.type == "COMMENT" for each in held)
        if token.text == "{":
            result += [token, *held] if has_comment else [token]
        else:
            result += [token] if token.text == "else" and not has_comment else [*held, token]
        held = []
    return result + held


def _with_braces_opened_out(tokens: list[Token]) -> list[Token]:
    """Braces that span lines get a line end after `{` and before `}`."""
    opened: list[tuple[int, int]] = []
    breaks: set[int] = set()
    line = 0
    for place, token in enumerate(tokens):
        line += token.type == "NEWLINE"
        if token.text == "{":
            opened.append((place, line))
        elif token.text == "}":
            start, first_line = opened.pop()
            if line > first_line:
                breaks |= {start + 1, place}
    result: list[Token] = []
    for place, token in enumerate(tokens):
        if place in breaks and token.type not in _LAYOUT and result[-1].type != "NEWLINE":
            result.append(Token("NEWLINE", "\n", token.span))
        result.append(token)
    return result


def _without_spare_commas(tokens: list[Token]) -> list[Token]:
    """A comma between entries stays only if it separates two on one line."""
    result: list[Token] = []
    brackets = ["{"]
    for place, token in enumerate(tokens):
        if token.text in CLOSERS:
            brackets.append(token.text)
        elif token.text in CLOSERS.values():
            brackets.pop()
        elif token.text == "," and brackets[-1] == "{":
            before = result[-1].text if result else "\n"
            after = tokens[place + 1].text if place + 1 < len(tokens) else "\n"
            if before in "{\n" or after[0] in ",}#\n":
                continue
        result.append(token)
    return result


def _lines(tokens: list[Token]) -> Iterator[_Line]:
    indents = [-1]  # That of the line on which each open bracket stands.
    words: list[str] = []
    indent, comment = 0, ""
    previous: Token | None = None
    after_sign = False
    for token in tokens:
        if token.type == "NEWLINE":
            yield _Line(indent if words else indents[-1] + 1, "".join(words), comment)
            words, comment = [], ""
        elif token.type == "COMMENT":
            comment = token.text.rstrip()
        else:
            closes = token.text in CLOSERS.values()
            if not words:
                runs_on = previous is not None and previous.text in OPERATORS
                indent = indents[-1] + (not closes) + runs_on
            elif previous and not after_sign and _spaced(previous, token):
                words.append(" ")
            words.append(_spelling(token))
            if closes:
                indents.pop()
            elif token.text in CLOSERS:
                indents.append(indent)
            after_sign = token.text in ("-", "+") and not (previous and _ends_value(previous))
            previous = token
    yield _Line(indent if words else 0, "".join(words), comment)


def _spelling(token: Token) -> str:
    return token.text.replace(" ", "").replace(",", ", ") if token.type == "VECTOR" else token.text


def _ends_value(token: Token) -> bool:
    return token.type in _VALUES or token.text in (")", "]", "true", "false")


def _spaced(left: Token, right: Token) -> bool:
    if left.text in ("(", "[", ".") or right.text in (")", "]", ",", ":", "."):
        return False
    if right.text[0] == "(":
        return left.type != "NAME"
    if right.text == "[":
        return not _ends_value(left)
    return (left.text, right.text) != ("{", "}")


def _without_spare_blanks(lines: list[_Line]) -> list[_Line]:
    """At most one blank line in a row, and none at either end of a file or of a bracket."""
    result: list[_Line] = []
    after_blank = False
    for line in lines:
        if not (line.code or line.comment):
            after_blank = True
            continue
        at_start = not result or result[-1].code.endswith(tuple(CLOSERS))
        if after_blank and not at_start and not line.code.startswith(tuple(CLOSERS.values())):
            result.append(_Line(0, "", ""))
        result.append(line)
        after_blank = False
    return result


def _with_comments_aligned(lines: list[_Line]) -> Iterator[str]:
    for trailing, run in groupby(lines, key=lambda line: bool(line.code and line.comment)):
        rows = [(_INDENT * line.indent + line.code, line.comment) for line in run]
        width = min(max(len(code) for code, _ in rows), _MAX_COMMENT_COLUMN)
        for code, comment in rows:
            yield f"{code:{width}}  {comment}" if trailing else code + comment
