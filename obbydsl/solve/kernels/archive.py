"""The archive: the best state yet seen in each cell, and the moves that lead to it."""

import warp as wp

from obbydsl.compile.layout import NONE
from obbydsl.sim.kernels.state import Character
from obbydsl.solve.kernels.rules import Progress

BUCKETS = 1 << 19

# The entries of `Archive.counts`.
CELLS = 0
PLACES = 1
LINKS = 2
NEWS = 3
WINS = 4
ROUNDS = 5
ROUND_STEPS = 6  # How many steps the latest round took.
GUIDE_LENGTH = 7  # While a route is being shortened, how many points it has; otherwise 0.
GUIDE_AT = 8
GUIDE_LEAD = 9
GUIDE_WAITS = 10
FIRSTS = 11
NOTES = 12
LEADS = 13
LEAD_STUDS = 14  # How much of the course the latest lead has left.
LEAD_ROUND = 15  # When it was found.
COUNTS = 16


@wp.struct
class Cell:
    """States that are alike. It shares its index with the best of them in `Archive.characters`."""

    key: wp.uint64
    cost: wp.int64
    progress: Progress
    next_in_bucket: int
    next_in_place: int  # A place's cells form a ring.
    place: int  # NONE for a win, from which nothing goes on.
    link: int  # The last step of the way here, or NONE at the spawn.
    visits: int
    first_note: int
    note_count: int


@wp.struct
class Note:
    """A slot of an archived world's memory that is not zero."""

    slot: int
    value: float


@wp.struct
class Place:
    """Cells that are close together, at any time. Effort is shared out among places."""

    key: wp.uint64
    next_in_bucket: int
    cursor: int  # In its ring of cells.
    best: int
    visits: int


@wp.struct
class Link:
    """One step of a way from the spawn. Links never change, so a better state breaks no way."""

    parent: int
    move: int
    cell: int  # Where the step ended, or NONE if that was in the air.


@wp.struct
class GuidePoint:
    """A cell that a way passes, and when."""

    cell: int
    tick: int


@wp.struct
class Archive:
    counts: wp.array[int]
    cells: wp.array[Cell]
    characters: wp.array[Character]
    notes: wp.array[Note]
    places: wp.array[Place]
    links: wp.array[Link]
    cell_buckets: wp.array[int]
    place_buckets: wp.array[int]
    news: wp.array[int]  # Places, in the order in which they were found or much improved.
    firsts: wp.array[int]  # Those that were the first at their spot, with whatever history.
    leads: wp.array[int]  # Those that were nearer to the goal than any before them.
    spots: wp.array[wp.bool]  # By bucket, the spots that have a place.
    wins: wp.array[int]  # Cells.
    guide: wp.array[GuidePoint]  # The way that is being shortened.


@wp.func
def bucket_of(key: wp.uint64) -> int:
    return int(key & wp.uint64(BUCKETS - 1))


@wp.func(inline=True)
def find_cell(archive: Archive, key: wp.uint64) -> int:
    cell = archive.cell_buckets[bucket_of(key)]
    while cell != NONE and archive.cells[cell].key != key:
        cell = archive.cells[cell].next_in_bucket
    return cell


@wp.func(inline=True)
def find_place(archive: Archive, key: wp.uint64) -> int:
    place = archive.place_buckets[bucket_of(key)]
    while place != NONE and archive.places[place].key != key:
        place = archive.places[place].next_in_bucket
    return place


@wp.func(inline=True)
def take_next(archive: Archive, count: int) -> int:
    """The next free index of a table. The host has made sure that there is room."""
    index = archive.counts[count]
    archive.counts[count] = index + 1
    return index
