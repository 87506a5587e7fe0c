"""How far things may move in one substep. The kernels obey these, and the grids rely on them.

Each is a share of the body's margin: its narrowest half-width, but at most WIDEST. What is not
swept stays under that half-width, so a push always leads out on the side that the body came from.
"""

WIDEST = 1.0

TOUCH = 0.02
"""Surfaces this close, in studs, are in contact."""

MAX_STRIDE = 1.0
"""A swept move: walking, or falling."""

MAX_PART_TRAVEL = 0.4
"""A moving part's own travel."""

MAX_CARRY = 0.56
"""Being carried. A part that goes farther has jumped back to its start, and left its rider."""

MAX_PUSH = 0.5
"""One push out of a part."""

REACH = 2.5 * MAX_STRIDE
"""A bound on all the swept moves of a substep together, along any axis, besides a step up."""

CRATE_STEP_HEIGHT = 1.0
"""In studs: enough to get onto a button that lies on the floor."""

EYE_HEIGHT = 0.8
"""Above the body's centre, as a share of half its height."""
