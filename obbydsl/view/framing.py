"""Where to put the camera so that the course, and not the sea around it, fills the picture."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from obbydsl.scene import Move, Scene
from obbydsl.view.markings import flag_corners
from obbydsl.view.mesh import at_rest
from obbydsl.view.solids import BOX, UP, Points, across

FIELD_OF_VIEW = 30.0
"""Degrees, from the top of the picture to its bottom."""
BACKDROP_WIDTH = 48.0
"""A part that is wider than this in two directions may be a sea or a baseplate."""
HEADROOM = 8.0
"""Studs over the spawn and the goals, for the character."""
FILL = 0.9
ALTERNATIVES = ((56, 0), (-56, 0), (56, 20), (124, 0), (-124, 0), (-56, 20), (56, 36))
"""Degrees round from behind the course, and higher up, in order of preference."""
RELUCTANCE = 0.02
"""Each alternative has to show this much more of the parts than the one before."""
SAMPLE = 200


class Angles(NamedTuple):
    """Where a camera stands, in degrees. At azimuth 0 it looks along -Z, and at 90 along -X."""

    azimuth: float
    elevation: float

    @property
    def outward(self) -> Points:
        """The direction from what is looked at to the camera."""
        azimuth, elevation = np.radians(self)
        level = np.array([np.sin(azimuth), 0.0, np.cos(azimuth)])
        return np.asarray(level * np.cos(elevation) + UP * np.sin(elevation))


class Viewpoint(NamedTuple):
    eye: Points
    target: Points
    field_of_view: float = FIELD_OF_VIEW


def course_points(scene: Scene, paths: Sequence[Points] = ()) -> Points:
    """The points that a picture has to show."""
    rest = at_rest(scene)
    sizes = np.array([part.size for part in scene.parts])
    unit_corners = BOX[:2].reshape(-1, 3)
    corners = (unit_corners * sizes[:, None]) @ rest.rotations.transpose(0, 2, 1)
    corners += rest.positions[:, None]
    ends = np.array([part.spawn or part.goal for part in scene.parts])
    wide = (np.median(sizes, axis=1) > BACKDROP_WIDTH) & ~ends

    points = [*corners[~wide], rest.positions[ends] + UP * HEADROOM]
    for part, box in itertools.compress(zip(scene.parts, corners, strict=True), ~wide):
        points += [box + move.by for move in part.motions if isinstance(move, Move)]
        if part.goal or part.checkpoint:
            points.append(flag_corners(part))
    course = np.concatenate(points)
    low, high = course.min(axis=0), course.max(axis=0)
    margin = 0.2 * np.linalg.norm(high - low)
    near = ((corners >= low - margin) & (corners <= high + margin)).all(axis=(1, 2))
    trodden = [np.maximum(path, (-np.inf, low[1], -np.inf)) for path in paths]  # Not their falls.
    trodden = [np.clip(path, low - margin, high + margin) for path in trodden]
    return np.concatenate([course, *corners[wide & near], *trodden])


def best_angles(scene: Scene, points: Points) -> Angles:
    """From the side and a little behind, so that the course runs from left to right.

    If that hides too many parts behind others, from another side or from higher up.
    """
    _, axes = np.linalg.eigh(np.cov(points[:, ::2].T))
    goal = next(part for part in scene.parts if part.goal)
    journey = np.subtract(goal.position, scene.spawn.position)[::2]
    x, z = axes[:, -1] if axes[:, -1] @ journey >= 0 else -axes[:, -1]
    behind = round(np.degrees(np.arctan2(-x, -z)) / 90) * 90  # Square to most parts' edges.
    extent = np.ptp(points, axis=0)
    tallness = extent[1] / np.linalg.norm(extent)
    elevation = float(np.interp(tallness, (0.2, 0.8), (36.0, 20.0)))
    choices = [Angles(behind + swing, elevation + rise) for swing, rise in ALTERNATIVES]
    costs = [_hidden_share(scene, angles) + RELUCTANCE * n for n, angles in enumerate(choices)]
    return choices[int(np.argmin(costs))]


def _hidden_share(scene: Scene, angles: Angles) -> float:
    """Of a sample of the parts, those whose middle is hidden by another's box from far away."""
    sample = scene.model_copy(update={"parts": scene.parts[:: -(-len(scene.parts) // SAMPLE)]})
    centres, rotations, _ = at_rest(sample)
    half = np.array([part.size for part in sample.parts]) / 2
    tops = centres + UP * (np.abs(rotations[:, 1]) * half).sum(axis=1, keepdims=True)
    starts = (tops + UP * 0.5 - centres[:, None]) @ rotations  # (boxes, tops, 3)
    ray = (angles.outward @ rotations + 1e-9)[:, None]
    margin = half[:, None] / np.abs(ray)
    enters, leaves = (-starts / ray - margin).max(axis=2), (-starts / ray + margin).min(axis=2)
    opaque = np.array([part.solid and part.transparency < 0.5 for part in sample.parts])
    return float(((enters > 0) & (enters < leaves))[opaque].any(axis=0).mean())


def overview(points: Points, angles: Angles, aspect: float) -> Viewpoint:
    """The nearest viewpoint in a direction from which all the points are in the picture."""
    outward = angles.outward
    right = across(outward) if abs(outward[1]) < 0.99 else Angles(angles.azimuth + 90, 0).outward
    axes = np.array([right, np.cross(outward, right), outward])
    local = points @ axes.T
    slopes = np.tan(np.radians(FIELD_OF_VIEW / 2)) * FILL * np.array([aspect, 1.0])
    # Each pair of opposite sides of the view's pyramid is pushed up against the points.
    upper = (local[:, :2] + local[:, 2:] * slopes).max(axis=0)
    lower = (local[:, :2] - local[:, 2:] * slopes).min(axis=0)
    depth = ((upper - lower) / (2 * slopes)).max()
    eye = np.append((upper + lower) / 2, depth) @ axes
    middle = (local[:, 2].min() + local[:, 2].max()) / 2
    return Viewpoint(eye, eye - outward * (depth - middle))


def following(feet: ArrayLike, angles: Angles, height: float) -> Viewpoint:
    """Close to a character of some height."""
    target = np.asarray(feet, dtype=float) + UP * height * 0.8
    return Viewpoint(target + angles.outward * height * 6, target, 55.0)
