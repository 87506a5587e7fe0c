"""Where a search has been, and where it got stuck."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obbydsl.compile.bounds import swept_box
from obbydsl.scene import Part, Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.solve.route import feet_of, support_of
from obbydsl.solve.search import Search

MOST_PARTS_IN_CHAIN = 3000
SHORTEST_HOP = 1.0
"""In studs. It makes a chain of few parts cheaper than one of many that touch."""

OUT_OF_TIME = 0.9
"""A search that first got to its farthest part after this share of the time ran out of it."""


@dataclass(frozen=True)
class Reach:
    """What the search got to. A search that succeeds stops there, so more may be reachable."""

    points: NDArray[np.float32]
    """(n, 3) positions of the feet, one for each spot where the character stood or climbed."""
    parts: tuple[str, ...]
    """The parts that it stood on, climbed, bounced off or was teleported by, in scene order."""


@dataclass(frozen=True)
class DeadEnd:
    """The hop that the search did not make, on the likeliest way to its next waypoint or goal."""

    farthest: Part
    missed: Part
    hint: str | None = None
    """A limit that may be to blame."""

    def __str__(self) -> str:
        text = f"got as far as {mention(self.farthest)}, but not to {mention(self.missed)}"
        return f"{text}; {self.hint}" if self.hint else text


def mention(part: Part) -> str:
    """A part's name, with its line if it has one."""
    return f"`{part.name}` (line {part.source.line})" if part.source else f"`{part.name}`"


def reach_of(search: Search) -> Reach:
    scene = search.book.scene
    characters = search.archive.characters
    support = support_of(characters)
    points = feet_of(characters, scene)[support >= 0]
    bins = np.floor(points).astype(np.int64) @ np.array([1 << 42, 1 << 21, 1])
    reached = np.flatnonzero(_reached(search, support))
    firsts = np.sort(np.unique(bins, return_index=True)[1])
    return Reach(points[firsts], tuple(scene.parts[part].name for part in reached))


def find_dead_end(search: Search) -> DeadEnd:
    scene, constraints = search.book.scene, search.book.constraints
    legs = search.archive.cells["progress"]["leg"]
    leg = int(legs.max())
    on_leg = legs == leg
    support = np.where(on_leg, search.archive.cells["progress"]["footing"], -1)
    if leg < len(constraints.via):
        targets = np.array([part.name == constraints.via[leg].part for part in scene.parts])
    else:
        targets = np.array([part.goal for part in scene.parts])

    avoided = set(constraints.avoid)
    usable = np.array([_can_carry(part) and part.name not in avoided for part in scene.parts])
    reached = _reached(search, support)
    farthest, missed = _broken_hop(scene, reached, usable, targets)
    hint = _hint(search, search.archive.characters[support == farthest], leg)
    return DeadEnd(scene.parts[farthest], scene.parts[missed], hint)


def _reached(search: Search, support: NDArray[np.int32]) -> NDArray[np.bool_]:
    felt = set(search.felt)
    parts = search.book.scene.parts
    reached = np.array([part.name in felt and bool(part.bounce or part.teleport) for part in parts])
    reached[support[support >= 0]] = True
    return reached


def _can_carry(part: Part) -> bool:
    """Whether a route could go on from it."""
    helps = part.solid or part.bounce or part.teleport
    return bool(helps) and not (part.kill or part.goal)


def _broken_hop(
    scene: Scene, reached: NDArray[np.bool_], usable: NDArray[np.bool_], targets: NDArray[np.bool_]
) -> tuple[int, int]:
    """Go back from the targets by the easiest hops (Dijkstra), to a part that was reached."""
    boxes = np.array([swept_box(part) for part in scene.parts])
    low, high = boxes.transpose(1, 2, 0).copy()  # A row for each axis: NumPy likes long rows.
    senders: dict[str, list[int]] = {}
    for number, part in enumerate(scene.parts):
        if part.teleport:
            senders.setdefault(part.teleport.to, []).append(number)

    waiting = usable | reached | targets
    cost = np.where(targets, 0.0, np.inf)
    onward = np.full(len(cost), targets.argmax())
    for _ in range(MOST_PARTS_IN_CHAIN):
        here = int(np.where(waiting, cost, np.inf).argmin())
        if (reached[here] and not targets[here]) or not waiting[here]:
            break
        waiting[here] = False
        hops = _hop_lengths(scene.parts[here], here, low, high)
        hops[senders.get(scene.parts[here].name, [])] = SHORTEST_HOP
        through = cost[here] + hops**4  # So steep that the worst hop of a chain decides.
        onward[through < cost] = here
        cost = np.minimum(cost, through)
    candidates = np.flatnonzero(reached & ~targets if (reached & ~targets).any() else reached)
    farthest = int(candidates[cost[candidates].argmin()])
    return farthest, int(onward[farthest])


def _hop_lengths(
    part: Part, number: int, low: NDArray[np.float64], high: NDArray[np.float64]
) -> NDArray[np.float64]:
    """How far it is from the top of each part to the top of this one. A drop counts for little."""
    x, _, z = np.maximum(np.maximum(low - high[:, [number]], low[:, [number]] - high), 0)
    top = low[1, number] + part.size[1] if part.motions else high[1, number]
    if part.goal or part.shape in ("truss", "wedge") or not part.solid:
        top = low[1, number]
    rise = top - high[1]
    lengths: NDArray[np.float64] = np.hypot(x, z) + np.maximum(rise, -0.2 * rise)
    return lengths + SHORTEST_HOP


def _hint(search: Search, arrivals: NDArray[Any], leg: int) -> str | None:
    book = search.book
    if book.scene.spawn.name in book.constraints.avoid:
        return "the spawn itself is to be avoided"
    if not search.can_go_on and len(search.archive) > 1:
        return "the search stopped early, with its memory full"
    if len(arrivals) == 0:
        return None
    if arrivals["tick"].min() >= min(OUT_OF_TIME * book.deadline, book.deadline - TICKS_PER_SECOND):
        return f"by then the {book.deadline / TICKS_PER_SECOND:g} s allowed were nearly up"
    if arrivals["jumps"].min() >= book.jump_caps[leg]:
        return "it had no jump left there"
    return None
