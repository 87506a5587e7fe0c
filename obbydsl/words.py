"""Putting counts, lists and other people's text into a sentence."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """`1 jump` or `2 jumps`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Iterable[str], last: str = "or") -> str:
    """`a, b or c`."""
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def printable(text: str) -> str:
    """With spaces for control codes, which a terminal would obey and a font cannot draw."""
    return "".join(each if each.isprintable() else " " for each in text)
