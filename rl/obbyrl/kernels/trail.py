"""Paying for progress along a route, which is laid out as a trail of evenly spaced marks."""

import warp as wp

from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.state import RUNNING, WON, Character, footing_position

RADIUS = 6.0
"""In studs. A character that is farther from every mark is off the trail."""

LOOKAHEAD = 16
"""In marks. Where a route doubles back, its later part must not count yet."""


@wp.struct
class Marks:
    """All ways' trails, end to end."""

    positions: wp.array[wp.vec3]
    pressed: wp.array[wp.uint64]  # The buttons that were down when the route came by.
    last: wp.array[int]  # The last mark of the same trail.
    of_start: wp.array[int]  # (starts,) The mark at which each start lies.
    pay: float  # For each mark.


@wp.func(inline=True)
def nearest_mark(marks: Marks, reached: int, character: Character) -> int:
    position = character.origin + footing_position(character)
    nearest = int(reached)
    least = float(RADIUS * RADIUS)
    for mark in range(reached, wp.min(reached + LOOKAHEAD, marks.last[reached]) + 1):
        distance = wp.length_sq(marks.positions[mark] - position)
        if distance < least and (marks.pressed[mark] & character.pressed) == marks.pressed[mark]:
            nearest = mark
            least = distance
    return nearest


@specialised_kernel
def follow_trail(
    marks: Marks,
    characters: wp.array[Character],  # (worlds,) like the rest. After a step and its resets.
    next_starts: wp.array[int],
    outcomes: wp.array[int],
    progress: wp.array[wp.vec3i],  # The farthest marks reached and paid for, and the deaths.
    rewards: wp.array[float],
) -> None:
    world = wp.tid()
    reached = progress[world][0]
    paid = progress[world][1]
    character = characters[world]
    if outcomes[world] != RUNNING:
        if outcomes[world] == WON:  # Any way to the goal earns as much as the route.
            rewards[world] = rewards[world] + marks.pay * float(marks.last[paid] - paid)
        first = marks.of_start[next_starts[world]]
        progress[world] = wp.vec3i(first, first, character.deaths)
        return

    if character.deaths != progress[world][2]:  # It has respawned, and did not land out there.
        reached = paid
    reached = nearest_mark(marks, reached, character)
    if character.found_footing != 0:  # A leap to its death earns nothing.
        rewards[world] = rewards[world] + marks.pay * float(reached - paid)
        paid = reached
    progress[world] = wp.vec3i(reached, paid, character.deaths)
