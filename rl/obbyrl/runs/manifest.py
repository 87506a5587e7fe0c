"""`run.json`: a run's description of itself."""

import platform
from datetime import datetime
from importlib.metadata import version
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from obbydsl.scene import ObjectiveChoice, Sensors, Training
from obbydsl.scene.base import Frozen
from obbyrl.worldmodel.settings import Recipe

FORMAT = 1

Key = Annotated[str, Field(pattern=r"^\w[\w-]*$")]
"""The name of a folder inside the run. It cannot lead out of it."""


class LevelRecord(Frozen):
    key: Key
    name: str
    objective: ObjectiveChoice
    source: str | None
    """The level's file, within its folder in the run."""

    @field_validator("source")
    @classmethod
    def _stays_inside(cls, source: str | None) -> str | None:
        if source and (PurePath(source).anchor or ".." in PurePath(source).parts):
            raise ValueError("it must lie inside the run")
        return source


class PolicyRecord(Frozen):
    key: Key
    settings: Training
    """Every setting, defaults too, but the objective: each level has its own."""
    sensors: Sensors
    levels: tuple[LevelRecord, ...] = Field(min_length=1)
    precision: Literal["fp32", "bf16"]
    """What training began with. Each checkpoint records its own."""
    world_model: Recipe | None = None
    """For a policy that learns in one. `settings` then repeats its steps, seed and precision."""


class Manifest(Frozen):
    version: Literal[1] = 1
    algorithm: Literal["ppo", "world_model"] = "ppo"
    created: datetime
    software: dict[str, str]
    device: str
    params: dict[str, Any]
    policies: tuple[PolicyRecord, ...] = Field(min_length=1)


def software_versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("obby", "torch", "warp-lang", "numpy")}
    return {**packages, "python": platform.python_version(), "platform": platform.platform()}


def device_description(device: Any) -> str:
    return f"{device} ({device.name})"
