"""Compiles levels into one set of tables, and works out which kernel they need."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from obbydsl.compile import layout
from obbydsl.compile.level import compile_level
from obbydsl.compile.parts import SHAPES
from obbydsl.compile.sensors import ObservationLayout, changes, compile_sight, shared_sensors
from obbydsl.compile.table import Tables
from obbydsl.errors import UsageError
from obbydsl.scene import Part, Scene
from obbydsl.syntax.collection import collector_paused

MAX_MARKS = 64


@dataclass(frozen=True)
class CompiledLevels:
    """Levels that are ready to be simulated together, on any device."""

    scenes: tuple[Scene, ...]
    tables: Tables
    sight: Any
    observation: ObservationLayout
    features: int
    memory_size: int
    """How many numbers a world keeps for its buttons, clocks, fades and crates."""

    @cached_property
    def fingerprint(self) -> str:
        """Equal for batches whose saved worlds fit each other: the same parts in the same order."""
        digest = hashlib.sha256(str(self.memory_size).encode())
        for column in ("centre", "half", "rotation", "shape"):
            digest.update(self.tables.forms.rows()[column].tobytes())
        for column in ("part_count", "checkpoint_count"):
            digest.update(self.tables.levels.rows()[column].tobytes())
        return digest.hexdigest()

    def upload(self, device: Any) -> Any:
        """The `layout.Model` that kernels read."""
        model = layout.Model()
        for name, table in self.tables.by_name().items():
            setattr(model, name, table.upload(device))
        model.sight = self.sight
        return model


def feature_names(features: int) -> list[str]:
    return ["boxes"] + [name for bit, name in layout.FEATURE_NAMES.items() if features & bit]


def _features(part: Part) -> int:
    """These depend on no number, so that editing a number never builds a kernel."""
    return (
        layout.SHAPES * (part.shape in SHAPES)
        | layout.DYNAMICS * (changes(part) or part.button is not None)
        | layout.CRATES * part.pushable
    )


@collector_paused()
def compile_levels(
    scenes: Sequence[Scene],
    *,
    marks: Sequence[Collection[str]] = (),
    broad_phase: bool = True,
) -> CompiledLevels:
    """Compile levels to share a batch.

    Touching a part that is named in `marks[i]` sets bit i of the character's `touched`. Without
    `broad_phase`, kernels test every part: that gives the same results, slowly.
    """
    if not scenes:
        raise UsageError("there is no level to compile")
    if len(marks) > MAX_MARKS:
        raise UsageError(f"{len(marks)} sets of parts are watched, over the limit of {MAX_MARKS}")
    tables = Tables()
    observation = ObservationLayout(shared_sensors(scenes))
    sight = compile_sight(observation, tables.packets)
    levels = [compile_level(scene, tables, sight, marks, broad_phase) for scene in scenes]
    features = 0
    for scene in scenes:
        for part in scene.parts:
            features |= _features(part)
    memory_size = max(int(level["memory_size"]) for level in levels)
    return CompiledLevels(tuple(scenes), tables, sight, observation, features, memory_size)
