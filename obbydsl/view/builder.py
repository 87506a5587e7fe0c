"""The scene builder: from a level, or its character, to a `Mesh`."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obbydsl.scene import Character, Part, Scene
from obbydsl.scene.geometry import rotation_matrix
from obbydsl.syntax.collection import collector_paused
from obbydsl.view import solids
from obbydsl.view.hints import motion_hints, teleport_hint
from obbydsl.view.markings import markings
from obbydsl.view.mesh import WORLD, Finish, Mesh, Piece, Placement
from obbydsl.view.palette import INK, Color, color_of, key_colors, rgba, role_of

PROUD = 0.03
"""A part with a role is drawn this much larger, so that it shows where it is flush with a floor."""

MOST_HINTED_PARTS = 1000
"""With more moving parts, their dashes would be a haze that takes most of the time to draw."""

_AVATAR = (
    # Centre, size and colour, in a box of size 1 that stands on the origin and faces -Z.
    ((-0.17, 0.18, 0.0), (0.3, 0.36, 0.4), "#27304a"),
    ((0.17, 0.18, 0.0), (0.3, 0.36, 0.4), "#27304a"),
    ((0.0, 0.555, 0.0), (0.66, 0.39, 0.46), "#7b3ff2"),
    ((-0.44, 0.56, 0.0), (0.22, 0.36, 0.34), "#ffd447"),
    ((0.44, 0.56, 0.0), (0.22, 0.36, 0.34), "#ffd447"),
    ((0.0, 0.875, 0.0), (0.6, 0.25, 0.6), "#ffd447"),
    ((0.0, 0.9, -0.3), (0.46, 0.06, 0.06), "#27304a"),
)


@collector_paused()
def build_mesh(scene: Scene) -> Mesh:
    keys = key_colors(scene)
    numbers = scene.part_numbers()
    has_hints = sum(bool(part.motions) for part in scene.parts) <= MOST_HINTED_PARTS
    owned: list[tuple[int, Piece]] = []
    for number, part in enumerate(scene.parts):
        color = color_of(part, keys)
        owned.append((number, _body(part, color)))
        owned.extend((number, piece) for piece in markings(part, color))
        if has_hints:
            owned.extend((WORLD, piece) for piece in motion_hints(part, color))
        if part.teleport:
            target = scene.parts[numbers[part.teleport.to]]
            owned.append((WORLD, teleport_hint(part, target, color)))
    return Mesh.of(owned)


def changing_parts(scene: Scene) -> NDArray[np.int64]:
    """The places in `scene.parts` of those that can move or vanish."""
    return np.flatnonzero([_can_change(part) for part in scene.parts])


def avatar_mesh(character: Character) -> Mesh:
    """A blocky figure the size of the character's box. `avatar_pose` places it."""
    return Mesh.of([(0, piece) for piece in _limbs(character)])


def shadow_mesh(character: Character) -> Mesh:
    """A soft spot for the floor under the figure, by which a player judges a landing."""
    radius = max(character.size[0], character.size[2]) * 0.6
    dark, clear = rgba(INK, 0.4), rgba(INK, 0.0)
    core = Piece(solids.lathe([(radius * 0.7, 0.15), (0, 0.15)]), dark, Finish.HAZE)
    rim = solids.lathe([(radius * 1.2, 0.15), (radius * 0.7, 0.15)])
    return Mesh.of([(0, core), (0, Piece(rim, [clear, clear, dark, dark], Finish.HAZE))])


def avatar_pose(feet: ArrayLike | None, heading: float) -> Placement:
    """Without `feet`, the figure is absent."""
    position = np.zeros(3) if feet is None else np.asarray(feet, dtype=float)
    rotation = rotation_matrix((0.0, float(heading), 0.0))
    return Placement(position[None], np.array([rotation]), np.array([feet is not None]))


def _limbs(character: Character) -> Iterator[Piece]:
    for centre, size, color in _AVATAR:
        yield Piece(solids.box(centre, size) * character.size, rgba(color))


def _can_change(part: Part) -> bool:
    return bool(part.motions or part.pushable or part.fade or part.blink or part.door)


def _body(part: Part, color: Color) -> Piece:
    finish = Finish.MATTE
    if color[3] < 1:
        finish = Finish.GLASS
    elif part.kill:
        finish = Finish.GLOW if part.color else Finish.LAVA
    if part.shape == "truss":
        return Piece(solids.lattice(part.size), color, finish)
    size = np.array(part.size) + (PROUD if role_of(part) else 0.0)
    has_edges = part.shape in ("block", "wedge")
    return Piece(solids.UNIT_SHAPES[part.shape] * size, color, finish, has_edges)
