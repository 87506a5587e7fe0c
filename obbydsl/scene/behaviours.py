"""What a part does besides moving. Any of these combine on one part."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from obbydsl.scene.base import MAX_PART_SPEED, MAX_SECONDS, Fraction, Frozen, Point, Seconds


class Checkpoint(Frozen):
    """Marks progress along the course. Checkpoints count in the order written."""

    respawn: bool = Field(
        default=False, description="After a death, go on from here instead of ending the episode."
    )


class Conveyor(Frozen):
    """Carries whatever stands on it."""

    velocity: Point = Field(description="The belt's velocity in the part's own frame, in studs/s.")

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        speed = math.hypot(*self.velocity)
        if speed > MAX_PART_SPEED:
            raise ValueError(
                f"this conveyor runs at {speed:g} studs/s, over the limit of {MAX_PART_SPEED:g}"
            )
        return self


class Bounce(Frozen):
    """Throws a character that touches it straight up."""

    height: float = Field(default=20.0, gt=0, le=1000, description="The rise, in studs.")


class SpeedPad(Frozen):
    """Changes the walking speed of a character that touches it."""

    speed: float = Field(default=32.0, gt=0, le=MAX_PART_SPEED, description="Studs per second.")
    duration: Seconds = Field(default=3.0, description="How long it lasts after the last touch.")


class JumpPad(Frozen):
    """Changes the jump height of a character that touches it."""

    height: float = Field(default=15.0, ge=0, le=1000, description="The jump's apex, in studs.")
    duration: Seconds = Field(default=3.0, description="How long it lasts after the last touch.")


class Ice(Frozen):
    """Makes a character that stands on it slow to start and slow to stop."""

    grip: float = Field(default=20.0, gt=0, le=1000, description="Acceleration, in studs/s².")


class Fade(Frozen):
    """Vanishes a moment after a touch, then comes back."""

    delay: Seconds = Field(default=1.0, description="Seconds from the touch until it vanishes.")
    gone: Seconds = Field(default=3.0, description="Seconds until it is back.")


class Blink(Frozen):
    """Vanishes and comes back on a fixed beat."""

    period: Seconds = Field(default=4.0, description="Seconds for a whole cycle.")
    share: Fraction = Field(default=0.5, description="The first share of a cycle: it is there.")
    phase: Fraction = Field(default=0.0, description="The share of a cycle done at the start.")


class Teleport(Frozen):
    """Sends a character that touches it to another part."""

    to: str = Field(description="The part to arrive on.")


class Button(Frozen):
    """Is pressed by the touch of the character or of a crate."""

    mode: Literal["latched", "held", "timed"] = Field(
        default="latched",
        description="Stays pressed for good, only while touched, or for `duration` after a touch.",
    )
    duration: float = Field(
        default=5.0, gt=0, le=MAX_SECONDS, description="Seconds that a timed button stays pressed."
    )


class Door(Frozen):
    """Is gone while its buttons are pressed."""

    when: tuple[str, ...] = Field(min_length=1, description="Buttons that must all be pressed.")
