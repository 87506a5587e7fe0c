"""One file format for a saved solution, a recorded play or an agent's episodes.

The simulator is deterministic, so a scene and a list of actions are the whole episode.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self, SupportsInt

from pydantic import Field, ValidationError

from obbydsl.errors import ObbyError
from obbydsl.files import write_text
from obbydsl.lookup import read_source
from obbydsl.scene import Scene
from obbydsl.scene.base import MAX_SECONDS, TICKS_PER_SECOND, Frozen

MAX_RECORDING_BYTES = 200_000_000
MAX_ACTIONS = int(MAX_SECONDS * TICKS_PER_SECOND)
MAX_TAKES = 4096

Switch = Annotated[int, Field(ge=0, le=1)]
Action = tuple[Switch, Annotated[int, Field(ge=0, le=7)], Annotated[int, Field(ge=0, le=2)], Switch]
"""Move, direction, turn and jump, as the simulator takes them."""

Ending = Literal["running", "won", "killed", "fell", "crushed", "timed_out"]
"""The name of a `sim.Outcome`, in lower case."""


class Take(Frozen):
    """The actions of one episode, from the spawn on."""

    label: str = Field(max_length=200, pattern=r"^\P{Cc}*$")
    actions: tuple[Action, ...] = Field(max_length=MAX_ACTIONS)
    outcome: Ending | None = Field(
        default=None, description="How it stood after the last action. A replay checks this."
    )

    @classmethod
    def of(
        cls, label: str, actions: Iterable[Iterable[SupportsInt]], outcome: Ending | None = None
    ) -> Self:
        """A take from an array of shape (steps, 4), or from any rows of four numbers."""
        rows = [[int(choice) for choice in action] for action in actions]
        return cls.model_validate({"label": label, "actions": rows, "outcome": outcome})


class Recording(Frozen):
    """A scene, with one or more episodes in it. It needs no other file to be played."""

    format: Literal["obby-recording"] = "obby-recording"
    version: Literal[1] = 1
    scene: Scene
    takes: tuple[Take, ...] = Field(min_length=1, max_length=MAX_TAKES)

    def save(self, path: str | Path) -> None:
        write_text(Path(path), self.model_dump_json(exclude_none=True) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        text = read_source(Path(path), max_bytes=MAX_RECORDING_BYTES).text
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise ObbyError(f"{path} {_explain(error)}") from None


def _explain(error: ValidationError) -> str:
    faults = {".".join(map(str, fault["loc"])): fault for fault in error.errors()}
    if "takes" in faults and faults["takes"]["type"] == "missing":
        return "is not a recording: it has no `takes`"
    for place in ("version", "scene.version"):
        if place in faults and isinstance(faults[place]["input"], int):
            return f"has {place} {faults[place]['input']!r:.20}, which needs a newer obby"
    place, fault = next(iter(faults.items()))
    where = f"at {place}: " if place else ""
    has_codes = place.endswith(".label") and fault["type"] == "string_pattern_mismatch"
    problem = "it holds control codes" if has_codes else fault["msg"]
    return f"is not a valid recording: {where}{problem}"
