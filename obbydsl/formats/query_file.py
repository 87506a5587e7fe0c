"""The shape of a query's JSON. Keys that the benchmark's own simulator ignores are ignored."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from obbydsl.errors import ObbyError
from obbydsl.scene.base import Vec3

TRANSLATIONS = ("PersistentTranslate", "TouchTranslate")
ROTATIONS = ("PersistentRotate", "TouchRotate")
NEEDED_FIELDS = {
    **dict.fromkeys(TRANSLATIONS, ("start_position", "end_position", "time")),
    **dict.fromkeys(ROTATIONS, ("angular", "axis")),
    "Waypoint": ("index",),
    "Trampoline": ("velocity",),
    "Conveyor": ("velocity",),
}
ORIGIN = (0.0, 0.0, 0.0)


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class Behaviour(_Entry):
    """The fields of every kind of behaviour together."""

    name: str
    conditions: list[str] = []
    index: int = 0
    jumps: int | None = None
    damage: float = 100.0
    velocity: Vec3 = ORIGIN
    start_position: Vec3 = ORIGIN
    end_position: Vec3 = ORIGIN
    base_position: Vec3 | None = None
    base_orientation: Vec3 = ORIGIN
    time: float = 1.0
    reverses: bool = False
    loop: int = -1
    direction: int = 1
    angular: float = 0.0
    axis: Literal["right", "up", "forward"] = "up"

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        for field in NEEDED_FIELDS.get(self.name, ()):
            if field not in self.model_fields_set:
                raise ValueError(f"{self.name} needs `{field}`")
        return self


class State(_Entry):
    name: str = "None"
    value: bool = False


class QueryPart(_Entry):
    type: str = "Block"
    position: Vec3
    size: Vec3
    orientation: Vec3 = ORIGIN
    state: State = Field(default_factory=State)
    behaviors: list[Behaviour] = []

    def has(self, *names: str) -> bool:
        return any(behaviour.name in names for behaviour in self.behaviors)


class Query(_Entry):
    level_json: dict[str, QueryPart]
    max_traj_jumps: int | None = Field(default=None, ge=0)
    max_traj_steps: int | None = Field(default=None, ge=1)


def parse_query(text: str, path: Path) -> Query:
    try:
        return Query.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        words = problem["msg"].removeprefix("Value error, ")
        where = f"at {place}: " if place else ""
        raise ObbyError(f"{path} is not a solvability query: {where}{words}") from None
