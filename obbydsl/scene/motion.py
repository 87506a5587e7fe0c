"""Closed-form motions. A part applies its motions in order: its own first, then its groups'."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from obbydsl.scene.base import Fraction, Frozen, Point, Seconds, Vec3
from obbydsl.scene.geometry import scale

Repeat = Literal["back_and_forth", "loop", "once"]
Easing = Literal["linear", "smooth"]


class Timed(Frozen):
    """How a motion's progress, from 0 to 1, follows its clock.

    With u = clock / duration + phase, progress is frac(u) for `loop`, 1 - |1 - 2 frac(u)| for
    `back_and_forth` and min(u, 1) for `once`. `smooth` then maps p to (1 - cos(pi p)) / 2.

    The clock is the episode's, unless `when` names buttons. It then runs only while all of them
    are pressed. At other times it stands still, or for `once` runs back to 0.
    """

    duration: Seconds = Field(description="Seconds for a whole cycle, or for a one-way trip.")
    repeat: Repeat = Field(description="What happens at the end of the trip.")
    phase: Fraction = Field(default=0.0, description="The share of a cycle done at the start.")
    easing: Easing = Field(default="linear", description="Steady, or slowing at both ends.")
    when: tuple[str, ...] = Field(default=(), description="Buttons that must all be pressed.")

    @property
    def top_rate(self) -> float:
        """The fastest change of progress, per second."""
        trips = 2.0 if self.repeat == "back_and_forth" else 1.0
        peak = math.pi / 2 if self.easing == "smooth" else 1.0
        return trips * peak / self.duration


class Move(Timed):
    """Travels along a straight line."""

    kind: Literal["move"] = "move"
    by: Point = Field(description="The whole trip, in studs.")
    repeat: Repeat = "back_and_forth"


class Spin(Timed):
    """Turns about an axis, counter-clockwise as seen from the axis's tip."""

    kind: Literal["spin"] = "spin"
    axis: Point = Field(default=(0.0, 1.0, 0.0), description="The direction of the axis.")
    pivot: Point = Field(description="A point on the axis.")
    angle: float = Field(default=360.0, ge=-3600, le=3600, description="Degrees in one trip.")
    repeat: Repeat = "loop"

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if math.hypot(*self.axis) < 1e-9:
            raise ValueError("a spin's axis needs a direction, but it is (0, 0, 0)")
        return self

    @property
    def unit_axis(self) -> Vec3:
        return scale(self.axis, 1.0 / math.hypot(*self.axis))

    def radius(self, *points: Vec3) -> float:
        """The distance from the axis of the farthest of some points."""
        # Written out, since every spinning part of a scene is checked with this when it is read.
        (ax, ay, az), (px, py, pz) = self.unit_axis, self.pivot
        farthest = 0.0
        for x, y, z in points:
            x, y, z = x - px, y - py, z - pz
            along = x * ax + y * ay + z * az
            farthest = max(farthest, math.hypot(x - ax * along, y - ay * along, z - az * along))
        return farthest


Motion = Annotated[Move | Spin, Field(discriminator="kind")]


def top_speed(corners: Sequence[Vec3], motions: Sequence[Move | Spin]) -> float:
    """An upper bound, in studs per second, on the speed of any point of a moving box."""
    speed = 0.0
    wander = 0.0  # How far the motions so far can take a point from where it rests.
    for motion in motions:
        if isinstance(motion, Move):
            path = math.hypot(*motion.by)
            wander += path
        else:
            radius = motion.radius(*corners) + wander
            path = radius * math.radians(abs(motion.angle))
            wander += min(path, 2 * radius)
        speed += path * motion.top_rate
    return speed
