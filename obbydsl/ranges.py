"""Ranges of whole numbers, as people type them."""

import re

MAX_VARIANTS = 100_000
"""The most that a range of variants may name."""


def parse_range(text: str) -> range:
    """`A`, or `A..B` with B included. It is empty if the text is neither."""
    match = re.fullmatch(r"\s*(\d{1,18})\s*(?:\.\.\s*(\d{1,18})\s*)?", text)
    return range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
