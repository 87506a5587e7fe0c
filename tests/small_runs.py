"""Levels and settings that train in a fraction of a second."""

from obbydsl import parse_level

STROLL = """
level "Stroll" { time_limit: 2s }
spawn { size: (12, 1, 12) }
goal { ahead: 0, size: (12, 1, 4) }
"""
SMALL = {"worlds": 64, "horizon": 8, "minibatches": 2, "width": 16}
ROLLOUT = 64 * 8


def stroll(extra=""):
    return parse_level(STROLL + extra)
