"""One convex piece of a level."""

from typing import Literal, Self

from pydantic import Field, model_validator

from obbydsl.scene.base import (
    MAX_CRATE_SIZE,
    MAX_MOTIONS_PER_PART,
    MAX_PART_SPEED,
    Fraction,
    Frozen,
    Length,
    Point,
    Source,
    Vec3,
)
from obbydsl.scene.behaviours import (
    Blink,
    Bounce,
    Button,
    Checkpoint,
    Conveyor,
    Door,
    Fade,
    Ice,
    JumpPad,
    SpeedPad,
    Teleport,
)
from obbydsl.scene.geometry import corners
from obbydsl.scene.motion import Motion, top_speed

Shape = Literal["block", "cylinder", "ball", "wedge", "truss"]
"""A cylinder's axis is its own Y. A wedge's tall face is at its own +Z. A truss is a box."""


class Part(Frozen):
    """A shape at rest in the world's frame, with what it does. Units are studs and degrees."""

    name: str = Field(min_length=1, description="Unique within the scene.")
    shape: Shape = "block"
    position: Point = Field(description="The centre.")
    size: tuple[Length, Length, Length] = Field(description="The full extent along its own axes.")
    rotation: Vec3 = Field(default=(0.0, 0.0, 0.0), description="Angles (x, y, z) of Ry·Rx·Rz.")
    color: str | None = Field(
        default=None, pattern="^#[0-9a-f]{6}$", description="Without one, its role decides."
    )
    transparency: Fraction = Field(default=0.0, description="0 is opaque and 1 is invisible.")

    solid: bool = Field(default=True, description="If not, it is a region that can be entered.")
    spawn: bool = Field(default=False, description="The character starts on it.")
    goal: bool = Field(default=False, description="A touch wins.")
    kill: bool = Field(default=False, description="A touch kills.")
    pushable: bool = Field(default=False, description="A crate: it falls, and can be pushed.")
    gate: bool = Field(default=False, description="The order of gates passed defines a route.")

    motions: tuple[Motion, ...] = Field(default=(), max_length=MAX_MOTIONS_PER_PART)
    checkpoint: Checkpoint | None = None
    conveyor: Conveyor | None = None
    bounce: Bounce | None = None
    speed_pad: SpeedPad | None = None
    jump_pad: JumpPad | None = None
    ice: Ice | None = None
    fade: Fade | None = None
    blink: Blink | None = None
    teleport: Teleport | None = None
    button: Button | None = None
    door: Door | None = None

    source: Source | None = None

    @property
    def corners(self) -> list[Vec3]:
        """The corners of its own bounding box, at rest."""
        return corners(self.position, self.size, self.rotation)

    @property
    def top_speed(self) -> float:
        """An upper bound on the speed of any of its points, in studs per second."""
        return top_speed(self.corners, self.motions) if self.motions else 0.0

    @property
    def buttons_needed(self) -> tuple[str, ...]:
        """The names of the buttons that its motions and its door wait for."""
        names = tuple(name for motion in self.motions for name in motion.when)
        return names + self.door.when if self.door else names

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        x, y, z = self.size
        if self.shape == "ball" and not x == y == z:
            raise ValueError("a ball must have the same size along all three axes")
        if self.shape == "cylinder" and x != z:
            raise ValueError("a cylinder's size must be (diameter, height, diameter)")
        if self.motions and self.top_speed > MAX_PART_SPEED:
            raise ValueError(
                f"this part moves at up to {self.top_speed:.4g} studs/s, "
                f"over the limit of {MAX_PART_SPEED:g}"
            )
        if self.pushable:
            self._check_crate()
        return self

    def _check_crate(self) -> None:
        if self.shape != "block" or not self.solid or self.motions:
            raise ValueError("a crate must be a solid block with no motion of its own")
        if any(angle % 90 for angle in self.rotation):
            raise ValueError("a crate must be square to the world: turn it by right angles only")
        if min(self.size) < 1 or max(self.size) > MAX_CRATE_SIZE:
            raise ValueError(f"a crate's sides must be from 1 to {MAX_CRATE_SIZE:g} studs long")
