"""Checks of meaning on a level's finished parts."""

import math
from collections.abc import Iterator, Sequence

from obbydsl.diagnostics import Fault, Note, SourceFile, Span
from obbydsl.elaborate.placed import Draft
from obbydsl.elaborate.report import Report, users_span
from obbydsl.scene import Character, Part
from obbydsl.scene.base import MAX_BUTTONS, MAX_CRATES, MAX_FADING_PARTS, Vec3
from obbydsl.scene.geometry import add, dot, rotation_matrix, subtract, transform, transpose

_AXES: tuple[Vec3, ...] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_CYLINDER_SIDES = 32
_SLACK = 0.01
_NEEDED = {"spawn": "`spawn { size: (8, 1, 8) }`", "goal": "`goal { ahead: 4 }`"}
_COUNTED = (
    ("button", "buttons", MAX_BUTTONS),
    ("pushable", "crates", MAX_CRATES),
    ("fade", "fading parts", MAX_FADING_PARTS),
)


def check_roles(drafts: Sequence[Draft], file: SourceFile, report: Report) -> None:
    """There is one spawn and a goal, and not too many of anything."""
    spawns = [draft for draft in drafts if draft.fields.get("spawn")]
    missing = [role for role in _NEEDED if not any(draft.fields.get(role) for draft in drafts)]
    if missing and not report.errors:
        last = file.position(len(file.text.rstrip()))[0]
        line = 1 if "spawn" in missing else last
        start = file.offset(line, 1)
        span = Span(file, start, start + len(file.line_text(line)))
        help = f"add {' and '.join(_NEEDED[role] for role in missing)}"
        report.add(Fault(f"this level has no {' and no '.join(missing)}", span, help))
    if len(spawns) > 1:
        first = Note("the first is", spawns[0].head)
        help = "for a place to come back to, use `checkpoint { respawn: true }`"
        fault = Fault("a level can have only one spawn", spawns[1].head, help, first)
        report.add(fault, spawns[1].calls)
    for field, plural, limit in _COUNTED:
        having = [draft for draft in drafts if draft.fields.get(field)]
        if len(having) > limit:
            message = f"this level has {len(having):,} {plural}, over the limit of {limit:,}"
            report.add(Fault(message, having[limit].head), having[limit].calls)


def check_start(
    drafts: Sequence[Draft], parts: Sequence[Part], character: Character, report: Report
) -> None:
    """The character starts clear of walls and lava."""
    spawn, home = next(pair for pair in zip(parts, drafts, strict=True) if pair[0].spawn)
    x, _, z = spawn.position
    feet = max(corner[1] for corner in spawn.corners)
    centre = (x, feet + character.size[1] / 2, z)
    for part, draft in zip(parts, drafts, strict=True):
        fault = None
        if part.kill and (part is spawn or overlaps(part, centre, character.size, _SLACK)):
            fault = f"the character spawns touching `{part.name}`, which kills"
        elif part.solid and overlaps(part, centre, character.size, -_SLACK):
            fault = f"the character spawns inside `{part.name}`"
        if fault:
            help = f"it stands on the spawn's centre, and is {character.size[1]:g} studs tall"
            other = Note(f"`{part.name}` is made", users_span(draft.head, draft.calls))
            report.add(Fault(fault, home.head, help, other), home.calls)
            return


def overlaps(part: Part, centre: Vec3, size: Vec3, margin: float) -> bool:
    """Whether a part, as an episode starts, reaches within `margin` of an upright box."""
    offset = subtract(part.position, centre)
    if math.hypot(*offset) > (math.hypot(*part.size) + math.hypot(*size)) / 2 + _SLACK:
        return False
    is_away = part.blink and part.blink.phase >= part.blink.share
    if is_away or any(motion.phase for motion in part.motions):
        return False
    half = (size[0] / 2 + margin, size[1] / 2 + margin, size[2] / 2 + margin)
    if part.shape == "ball":
        outside = (max(abs(away) - reach, 0.0) for away, reach in zip(offset, half, strict=True))
        return math.hypot(*outside) < part.size[0] / 2
    matrix = rotation_matrix(part.rotation)
    outline, along = _prism(part)
    points = [add(offset, transform(matrix, point)) for point in outline]
    lengthwise = transpose(matrix)[along]
    reach_along = part.size[along] / 2
    for axis in _separating_axes(points, lengthwise):
        room = dot(half, (abs(axis[0]), abs(axis[1]), abs(axis[2])))
        room += reach_along * abs(dot(lengthwise, axis))
        shadows = [dot(point, axis) for point in points]
        if min(shadows) > room or max(shadows) < -room:
            return False
    return True


def _prism(part: Part) -> tuple[list[Vec3], int]:
    """A shape's middle cross-section in its own frame, and the axis that it is drawn out along."""
    x, y, z = (side / 2 for side in part.size)
    if part.shape == "wedge":
        return [(0.0, -y, -z), (0.0, -y, z), (0.0, y, z)], 0
    if part.shape == "cylinder":
        angles = (math.tau * side / _CYLINDER_SIDES for side in range(_CYLINDER_SIDES))
        return [(x * math.cos(angle), 0.0, z * math.sin(angle)) for angle in angles], 1
    return [(-x, 0.0, -z), (x, 0.0, -z), (x, 0.0, z), (-x, 0.0, z)], 1


def _separating_axes(points: list[Vec3], lengthwise: Vec3) -> Iterator[Vec3]:
    edges = [subtract(a, b) for a, b in zip(points, points[1:] + points[:1], strict=True)]
    yield from (*_AXES, lengthwise)
    yield from (_cross(edge, lengthwise) for edge in edges)
    yield from (_cross(edge, axis) for edge in (*edges, lengthwise) for axis in _AXES)


def _cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
