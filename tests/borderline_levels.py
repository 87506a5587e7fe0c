"""Levels that arithmetic rules out, each with a twin that is barely possible.

A jump lasts 2 * sqrt(2 * 7.2 / 196.2) = 0.542 s and covers 8.67 studs. The body is 2 wide and may
hang over both edges, so the widest flat gap is 10.67. Landings are plain blocks, because a goal
can also be touched from the side while falling past it.
"""

PAD = "size: (8, 1, 8)"


def gap(width, constraints=""):
    return f"""
        spawn {{ {PAD} }}
        block landing {{ ahead: {width}, size: (8, 1, 16) }}
        goal {{ {PAD} }}
        expect route {{ {constraints} }}
    """


def wall(height):
    """The wall is too wide and too thick to jump around."""
    return f"""
        spawn {{ {PAD} }}
        block wall {{ up: {height}, size: (60, {height} + 10, 14) }}
        goal {{ up: -{height}, {PAD} }}
    """


def room(slot):
    """The goal is in a closed box, with a slot this wide in the wall that faces the spawn."""
    side = (14 - slot) / 2
    return f"""
        spawn {{ at: (0, 0, 0), {PAD} }}
        block floor {{ at: (0, 0, -19), size: (30, 1, 30) }}
        for x in [-1, 1] {{
          block {{ at: (x * {slot / 2 + side / 2}, 4.5, -12), size: ({side}, 8, 0.2) }}
          block {{ at: (x * 7, 4.5, -19), size: (0.2, 8, 14) }}
        }}
        block {{ at: (0, 4.5, -26), size: (14, 8, 0.2) }}
        block roof {{ at: (0, 8.6, -19), size: (14, 0.2, 14) }}
        goal {{ at: (3, 1, -21), size: (2, 1, 2) }}
    """


TWINS = {
    "a gap of 12, and of 10.6": (gap(12), gap(10.6)),
    "a gap of 10.8, and of 10.65": (gap(10.8), gap(10.65)),
    "a wall of 10, and of 7.1": (wall(10), wall(7.1)),
    "a wall of 7.3, and of 7.15": (wall(7.3), wall(7.15)),
    "a sealed room, and a slot of 2.1": (room(0), room(2.1)),
    "with no jump, a gap of 3, and of 1.95": (gap(3, "jumps: 0"), gap(1.95, "jumps: 0")),
}
"""The one that is ruled out, and its twin."""
