"""Lowers one level into the tables of a batch."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from obbydsl.compile import layout
from obbydsl.compile.behaviours import BehaviourCompiler, launch_speed
from obbydsl.compile.broad_phase import add_grids
from obbydsl.compile.parts import PartArrays, compile_parts
from obbydsl.compile.table import Tables, fill
from obbydsl.scene import Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.scene.geometry import sin_cos

ABYSS_DEPTH = 10.0
"""A body is lost when its top is this many studs under the lowest point of any part."""

SMALLEST_LEVEL_HALF_SIZE = 16.0
SHAPINGS = {
    "progress": layout.PROGRESS,
    "sparse": layout.SPARSE,
    "inverse_distance": layout.INVERSE_DISTANCE,
}


def compile_level(
    scene: Scene, tables: Tables, sight: Any, marks: Sequence[Collection[str]], broad_phase: bool
) -> Any:
    """Add a level to the tables, and return its row."""
    level = tables.levels.grow(1)[0]
    fill(
        level,
        first_part=len(tables.forms),
        part_count=len(scene.parts),
        spawn=len(tables.forms) + [part.spawn for part in scene.parts].index(True),
        first_clock=len(tables.clocks),
        first_crate=len(tables.crates),
    )
    behaviours = BehaviourCompiler(scene, tables, marks)
    parts = compile_parts(scene, tables, behaviours)
    fill(
        level,
        clock_count=len(tables.clocks) - level["first_clock"],
        crate_count=len(tables.crates) - level["first_crate"],
        coasting_ticks=0 if parts.having(layout.CRATE).any() else scene.ticks_per_action,
        button_count=behaviours.button_count,
        memory_size=behaviours.memory_size,
    )
    _add_character(scene, level, tables)
    _add_episode(scene, level, parts)
    _add_targets(level, parts, tables)

    add_grids(scene, level, parts, sight, broad_phase, tables)
    return level


def _add_character(scene: Scene, level: Any, tables: Tables) -> None:
    character = scene.character
    slope = math.radians(character.max_slope)
    fill(
        level,
        half=np.array(character.size) / 2,
        gravity=character.gravity / TICKS_PER_SECOND**2,
        walk_speed=character.walk_speed / TICKS_PER_SECOND,
        climb_speed=character.climb_speed / TICKS_PER_SECOND,
        jump_speed=launch_speed(character.jump_height, scene),
        step_height=character.step_height,
        slope_cosine=math.cos(slope) - 1e-4,  # A slope of exactly the limit survives rounding.
        slope_tangent=math.tan(slope),
    )
    angles = character.heading + np.arange(layout.HEADINGS) * 360 / layout.HEADINGS
    tables.compass.extend([(-sine, -cosine) for sine, cosine in map(sin_cos, angles)])


def _add_episode(scene: Scene, level: Any, parts: PartArrays) -> None:
    # A sea of lava or a baseplate would squeeze the course itself into a corner of [-1, 1].
    course = parts.centre[~parts.having(layout.KILL) | parts.having(layout.GOAL)]
    low, high = course.min(axis=0), course.max(axis=0)
    fill(
        level,
        ticks_per_action=scene.ticks_per_action,
        tick_limit=scene.most_ticks,
        abyss=parts.low[:, 1].min() - ABYSS_DEPTH,
        shaping=SHAPINGS[scene.reward.shaping],
        shaping_weight=scene.reward.weight,
        goal_reward=scene.reward.goal,
        death_reward=scene.reward.death,
        centre=(low + high) / 2,
        scale=1 / ((high - low) / 2 + SMALLEST_LEVEL_HALF_SIZE),
    )


def _add_targets(level: Any, parts: PartArrays, tables: Tables) -> None:
    checkpoints = np.flatnonzero(parts.having(layout.CHECKPOINT))
    goals = np.flatnonzero(parts.having(layout.GOAL))
    fill(
        level,
        first_target=len(tables.targets),
        checkpoint_count=len(checkpoints),
        goal_count=len(goals),
    )
    beyond = np.zeros(len(checkpoints) + len(goals))
    onward = goals
    length = 0.0
    for stage in reversed(range(len(checkpoints) if len(goals) else 0)):
        gaps = np.abs(parts.centre[onward] - parts.centre[checkpoints[stage]])
        gaps = np.maximum(gaps - parts.extent[onward], 0)
        # From a checkpoint's far side at worst, so that touching it is never a setback.
        length += np.linalg.norm(gaps + parts.extent[checkpoints[stage]], axis=1).min()
        beyond[stage] = length
        onward = checkpoints[stage : stage + 1]
    numbers = np.concatenate([checkpoints, goals])
    fill(tables.targets.grow(len(beyond)), part=level["first_part"] + numbers, beyond=beyond)
