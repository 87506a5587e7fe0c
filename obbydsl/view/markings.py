"""The marks that tell a part's behaviours at a glance, whatever colour it was given."""

from collections.abc import Callable, Iterator

import numpy as np

from obbydsl.scene import Part
from obbydsl.scene.geometry import rotation_matrix
from obbydsl.view import decals, solids
from obbydsl.view.decals import Face
from obbydsl.view.mesh import Finish, Piece
from obbydsl.view.palette import DARK, ROLE_COLORS, WHITE, Color, mix, rgba, with_opacity

Pieces = Iterator[Piece]
HALO_WIDTH = 1.6
LOW = 2.0
"""Lava up to this tall has a halo at its top, which then seems to lie on the floor."""
WIND = (0.0, 0.0, -0.5)
"""Flags fly along an axis of the world, which no default view looks along."""
GOAL_FLAG_HEIGHT = 8.0
CHECKPOINT_FLAG_HEIGHT = 6.0


def markings(part: Part, color: Color) -> Pieces:
    """In the part's own frame."""
    marks = [mark for role, mark in _MARKS.items() if getattr(part, role)]
    if not marks:
        return
    face = _marked_face(part)
    for mark in marks:
        yield from mark(part, face, with_opacity(color, 1.0))


def flag_corners(part: Part) -> solids.Points:
    """Of the cloth over a goal or a checkpoint, in the world's frame."""
    height = GOAL_FLAG_HEIGHT if part.goal else CHECKPOINT_FLAG_HEIGHT
    cloth = _cloth(part, _marked_face(part), height)
    return np.asarray(cloth @ np.transpose(rotation_matrix(part.rotation)) + part.position)


def _marked_face(part: Part) -> Face:
    face = decals.top(part)
    return face if part.solid else face._replace(centre=-face.centre)  # A region's is its floor.


def _fading(color: Color, opacity: float) -> list[Color]:
    """Corner colours that fade from a quad's first side to the opposite one."""
    return [with_opacity(color, share) for share in (opacity, opacity, 0.0, 0.0)]


def _is_low(part: Part, face: Face) -> bool:
    return bool(np.abs(face.normal) @ part.size <= LOW)


def _upright(face: Face, quads: solids.Quads) -> solids.Quads:
    """Stand a shape, whose Y is up, on the centre of a face."""
    return np.asarray(face.centre + quads @ np.array([face.axes[1], face.normal, face.axes[0]]))


def _cloth(part: Part, face: Face, height: float) -> solids.Points:
    """A triangle, as a quad whose last corner is the top of the pole."""
    corner = np.maximum(face.half - 0.5, 0.0) * (1, -1)
    wind = np.array(WIND) @ rotation_matrix(part.rotation)
    tip = face.point(corner, height * 0.82) + wind * height
    return np.array([face.point(corner, height * 0.62), tip, tip, face.point(corner, height)])


def _flag(part: Part, face: Face, color: Color, height: float) -> Pieces:
    cloth = _cloth(part, face, height)
    yield Piece(solids.beams(cloth[-1] - face.normal * height, cloth[-1], 0.22), DARK)
    yield Piece(np.array([cloth, cloth[::-1]]), color, Finish.GLOW)


def _beam_of_light(face: Face, color: Color, height: float) -> Piece:
    radius = min(face.radius * 0.7, 4.0)
    tube = solids.lathe([(radius, 0), (radius, height)])
    return Piece(_upright(face, tube), _fading(color, 0.5), Finish.HAZE)


def _spawn(part: Part, face: Face, color: Color) -> Pieces:
    radius = min(face.radius, 5.0)
    target = [decals.ring(radius * 0.55, radius * 0.7), decals.ring(0, radius * 0.25)]
    yield Piece(face.paint(np.concatenate(target)), mix(color, WHITE, 0.85))


def _goal(part: Part, face: Face, color: Color) -> Pieces:
    yield Piece(face.paint(decals.chequers(face.half * 0.75)), mix(color, WHITE, 0.85))
    yield from _flag(part, face, rgba(ROLE_COLORS["goal"]), GOAL_FLAG_HEIGHT)


def _kill(part: Part, face: Face, color: Color) -> Pieces:
    if part.shape == "block" and part.solid and _is_low(part, face):
        halo = decals.border(face.half, -HALO_WIDTH)[:, [1, 0, 3, 2]]
        yield Piece(face.paint(halo, coat=0), _fading(color, 0.4), Finish.HAZE)


def _checkpoint(part: Part, face: Face, color: Color) -> Pieces:
    radius = min(face.radius, 5.0)
    yield Piece(face.paint(decals.ring(radius * 0.45, radius * 0.7, 4)), mix(color, WHITE, 0.85))
    yield from _flag(part, face, rgba("#f5a800"), CHECKPOINT_FLAG_HEIGHT)


def _teleport(part: Part, face: Face, color: Color) -> Pieces:
    radius = min(face.radius, 5.0)
    rings = [decals.ring(radius * share, radius * (share + 0.1)) for share in (0.1, 0.35, 0.6)]
    yield Piece(face.paint(np.concatenate(rings)), mix(color, WHITE, 0.8), Finish.GLOW)
    yield _beam_of_light(face, color, 6.0)


def _button(part: Part, face: Face, color: Color) -> Pieces:
    radius = min(face.radius, 3.0)
    yield Piece(face.paint(decals.ring(0, radius * 0.88)), WHITE)
    dome = solids.lathe(np.array([(0.66, 0), (0.66, 0.2), (0.5, 0.32), (0, 0.38)]) * radius)
    yield Piece(_upright(face, dome), color)


def _door(part: Part, face: Face, color: Color) -> Pieces:
    if part.shape != "block":
        return
    for sign in (1, -1):
        leaf = decals.side(part, int(np.argmin(part.size)), sign)
        radius = min(leaf.radius, 5.0)
        panel = decals.border(leaf.half - radius * 0.12, radius * 0.08)
        lock = [decals.ring(radius * 0.3, radius * 0.42), decals.ring(0, radius * 0.16)]
        yield Piece(leaf.paint(np.concatenate([panel, *lock])), mix(color, WHITE, 0.8))


def _crate(part: Part, face: Face, color: Color) -> Pieces:
    for axis in range(3):
        for sign in (1, -1):
            wall = decals.side(part, axis, sign)
            plank = wall.radius * 0.24
            corners = decals.rectangle(wall.half - plank)
            cross = decals.strokes(corners[:2], corners[2:], plank)
            planks = np.concatenate([decals.border(wall.half, plank), cross])
            yield Piece(wall.paint(planks), mix(color, rgba("#5a3410"), 0.55))


def _bounce(part: Part, face: Face, color: Color) -> Pieces:
    radius = min(face.radius, 5.0)
    yield Piece(face.paint(decals.ring(0, radius * 0.8)), mix(color, DARK, 0.55))
    for step in range(3):
        wide = radius * (0.7 - 0.16 * step)
        hoop = solids.lathe([(wide, 0), (wide, 0.14), (wide * 0.84, 0.14)])
        yield Piece(_upright(face, hoop + solids.UP * 0.8 * step), mix(color, WHITE, 0.6))


def _conveyor(part: Part, face: Face, color: Color) -> Pieces:
    assert part.conveyor
    flow = solids.unit(face.axes @ part.conveyor.velocity)
    size = min(face.radius * 0.62, 2.4)
    arrows = decals.tiled(decals.chevron(flow, size), face.half, size * (3 - 1.4 * np.abs(flow)))
    yield Piece(face.paint(arrows), rgba("#ffd23f"), Finish.GLOW)


def _speed_pad(part: Part, face: Face, color: Color) -> Pieces:
    upper = [(-0.1, -0.15), (0.12, 0.15), (0.25, 0.8), (-0.45, -0.15)]
    bolt = np.array([upper, np.negative(upper)]) * min(face.radius, 5.0)
    yield Piece(face.paint(bolt), WHITE)


def _jump_pad(part: Part, face: Face, color: Color) -> Pieces:
    radius = min(face.radius, 3.0)
    yield Piece(face.paint(decals.ring(radius * 0.6, radius * 0.78)), WHITE)
    arrow = np.array([(0.14, 0), (0.14, 0.5), (0.38, 0.5), (0, 1.1)]) * radius
    yield Piece(_upright(face, solids.lathe(arrow, 12)), with_opacity(WHITE, 0.85), Finish.HAZE)


def _ice(part: Part, face: Face, color: Color) -> Pieces:
    size = min(face.radius * 0.55, 1.6)
    angles = np.radians([0, 60, 120])
    tips = np.column_stack([np.cos(angles), np.sin(angles)]) * size
    flakes = decals.tiled(decals.strokes(-tips, tips, size * 0.18), face.half, size * 3.2)
    yield Piece(face.paint(flakes), WHITE, Finish.GLOW)


def _fade(part: Part, face: Face, color: Color) -> Pieces:
    bends = np.array([(0.4, 0.12), (-0.05, 0.5), (-0.45, 0.05), (-0.2, -0.45), (0.35, -0.4)])
    ends = np.array([(0.92, 0.55), (0.25, 0.94), (-0.92, 0.45), (-0.75, -0.9), (0.5, -0.94)])
    starts, stops = np.concatenate([bends * 0, bends]), np.concatenate([bends, ends])
    cracks = decals.strokes(starts * face.half, stops * face.half, min(face.radius * 0.08, 0.3))
    yield Piece(face.paint(cracks), mix(color, rgba("#5a3410"), 0.6))


def _blink(part: Part, face: Face, color: Color) -> Pieces:
    radius = min(face.radius, 4.0) * 0.65
    dial = [decals.ring(radius * 0.82, radius), decals.ring(0, radius * 0.66)[:16]]
    yield Piece(face.paint(np.concatenate(dial)), mix(color, rgba("#4b2bb0"), 0.7))


_MARKS: dict[str, Callable[[Part, Face, Color], Pieces]] = {
    "spawn": _spawn,
    "goal": _goal,
    "kill": _kill,
    "checkpoint": _checkpoint,
    "teleport": _teleport,
    "button": _button,
    "door": _door,
    "pushable": _crate,
    "bounce": _bounce,
    "conveyor": _conveyor,
    "speed_pad": _speed_pad,
    "jump_pad": _jump_pad,
    "ice": _ice,
    "fade": _fade,
    "blink": _blink,
}
