"""A level's settings for the character, the reward and the sensors."""

from typing import Annotated, Literal

from pydantic import Field

from obbydsl.scene.base import MAX_PART_SPEED, Frozen

BodyLength = Annotated[float, Field(ge=1, le=16)]
Pitch = Annotated[float, Field(ge=-90, le=90)]


class Character(Frozen):
    """The body and how it moves. The defaults are Roblox's."""

    size: tuple[BodyLength, BodyLength, BodyLength] = Field(
        default=(2.0, 5.2, 2.0), description="The upright box, which never turns."
    )
    gravity: float = Field(default=196.2, ge=1, le=2000, description="In studs/s².")
    walk_speed: float = Field(default=16.0, gt=0, le=MAX_PART_SPEED, description="In studs/s.")
    climb_speed: float = Field(
        default=12.0, gt=0, le=MAX_PART_SPEED, description="Up a truss, in studs/s."
    )
    jump_height: float = Field(default=7.2, ge=0, le=1000, description="A jump's apex, in studs.")
    step_height: float = Field(
        default=2.0, ge=0, le=8, description="The tallest ledge that it walks up, in studs."
    )
    max_slope: float = Field(
        default=60.0, ge=1, le=75, description="The steepest slope that it stands on, in degrees."
    )
    heading: float = Field(
        default=0.0, ge=-360, le=360, description="Degrees to the left of -Z that it first faces."
    )


class Reward(Frozen):
    """What a step pays."""

    shaping: Literal["progress", "sparse", "inverse_distance"] = Field(
        default="progress",
        description="Pay for each stud gained along the checkpoints, for nothing but the goal, "
        "or on each step for being near the goal.",
    )
    weight: float = Field(
        default=0.1,
        ge=0,
        le=1000,
        description="`progress` pays this per stud, `inverse_distance` this / (1 + distance).",
    )
    goal: float = Field(default=10.0, ge=-1e6, le=1e6, description="Paid at the goal.")
    death: float = Field(default=0.0, ge=-1e6, le=1e6, description="Paid at a death.")


class Camera(Frozen):
    """A small first-person depth image."""

    width: int = Field(default=16, ge=1, le=128, description="In pixels.")
    height: int = Field(default=16, ge=1, le=128, description="In pixels.")
    fov: float = Field(default=90.0, gt=0, lt=180, description="Vertical field of view, degrees.")
    pitch: Pitch = Field(default=-20.0, description="Degrees above the horizon that it looks.")


class Sensors(Frozen):
    """What the policy sees. Levels that share a batch must agree on all but `movers` and
    `buttons`."""

    rays: int = Field(default=16, ge=0, le=1024, description="The number of depth rays.")
    pitches: tuple[Pitch, ...] = Field(
        default=(-20.0, -50.0),
        min_length=1,
        max_length=64,
        description="Rays are shared among rings at these degrees above the horizon.",
    )
    range: float = Field(default=32.0, ge=1, le=512, description="How far rays see, in studs.")
    movers: int | None = Field(
        default=None,
        ge=0,
        le=8,
        description="How many of the nearest changing parts are tracked. By default 2 if the "
        "level has any, else 0.",
    )
    buttons: int | None = Field(
        default=None,
        ge=0,
        le=64,
        description="How many of the level's buttons are sensed, from the first. By default, all.",
    )
    camera: Camera | None = Field(default=None, description="Adds a depth image.")
