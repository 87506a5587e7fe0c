"""As much of Luau's syntax as it takes to find a script's variables and simple expressions."""

import ast
import re
import warnings
from functools import lru_cache

from obbydsl.formats.roblox.instances import text

PATH = r"(?<![\w.:])[A-Za-z_]\w*+(?:\.\w++|:\w++\([^()\n]*+\)|\[[^\[\]\n]*+\])*"
"""A pattern for an expression that leads to an object."""

_MAX_EXPRESSION = 240
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_COMMENT = re.compile(rf"({_STRING})|--\[(=*+)\[.*?(?:\]\2\]|\Z)|--[^\n]*", re.DOTALL)
_ASSIGNED = re.compile(r"(?:^|\blocal )\s?(\w++)(?: ?:[^=\n(]*+)? ?=(?!=)([^\n;]*)", re.MULTILINE)
_LOOP = re.compile(r"\bfor \w++ ?, ?(\w++)(?: ?: ?\w++)? in ?(?:next, ?)?([^\n]{1,200}?)\s?\bdo\b")
_FUNCTION = re.compile(r"\bfunction (\w++) ?\( ?(\w++)")


@lru_cache(maxsize=256)
def code_of(source: bytes) -> str:
    """A script without its comments, with single spaces, and with each list on one line."""
    code = _COMMENT.sub(lambda match: match[1] or "", text(source))
    code = re.sub(r"(?<=[({,])\s++|(?<!\s)\s++(?=[)}])", "", code)
    return "\n".join(" ".join(words) for line in code.splitlines() if (words := line.split()))


@lru_cache(maxsize=256)
def definitions_in(code: str) -> dict[str, str]:
    """What each variable first stands for. A function's first parameter is what it is given."""
    definitions = {}
    for function, parameter in _FUNCTION.findall(code):
        call = re.search(rf"(?<!function )\b{function}\(({PATH})", code)
        if call and call[1] != parameter:
            definitions[parameter] = call[1]
    return definitions | dict(reversed(_ASSIGNED.findall(code))) | dict(_LOOP.findall(code))


@lru_cache(maxsize=4096)
def tree_of(expression: str) -> ast.expr | None:
    """Simple Luau expressions have Python's syntax once `:` is `.`. They are only parsed."""
    if len(expression) > _MAX_EXPRESSION:
        return None
    # What follows an expression on its line is cut off, as is a type that it is cast to.
    bare = re.split(r"::|;|\b(?:end|then|local)\b|(?<=[\w)]) (?!or\b)(?<!\bor )\w", expression)[0]
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(re.sub(r":(?=\w+\()", ".", bare).strip(), mode="eval").body
        except SyntaxError, ValueError:
            return None


def loop_variables(code: str) -> list[str]:
    return [variable for variable, _ in _LOOP.findall(code)]
