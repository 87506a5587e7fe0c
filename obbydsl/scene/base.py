"""The frozen base model, the value types and the limits that all of the IR shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

TICKS_PER_SECOND = 60
TERMINAL_VELOCITY = 240.0
"""The fastest fall, in studs per second."""

MAX_PART_SPEED = 120.0
"""The fastest that any point of a part may move, in studs per second."""

MAX_COORDINATE = 1_000_000.0
MAX_SIZE = 10_000.0
MAX_SECONDS = 3600.0
MAX_PARTS = 100_000
MAX_MOTIONS_PER_PART = 4
MAX_BUTTONS = 64
MAX_CRATES = 16
MAX_CRATE_SIZE = 16.0
MAX_FADING_PARTS = 4096

Vec3 = tuple[float, float, float]

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Length = Annotated[float, Field(gt=0, le=MAX_SIZE)]
Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Frozen(BaseModel):
    """An immutable record that refuses unknown fields, infinities and NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Source(Frozen):
    """Where something was written. Lines and columns count from 1."""

    file: str
    line: int = Field(ge=1)
    column: int = Field(ge=1)
