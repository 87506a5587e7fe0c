"""From a level or an explorer to the description of a run. Every fault shows before any writing."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast, get_args

from obbydsl.compile import ObservationLayout
from obbydsl.compile.sensors import shared_sensors
from obbydsl.errors import SettingError, UsageError
from obbydsl.scene import Camera, Scene, Training
from obbydsl.scene.base import TICKS_PER_SECOND
from obbyrl.hardware import choose_precision
from obbyrl.levels import Family
from obbyrl.parsing import unknown, validate
from obbyrl.planning import MAX_NUMBERS, new_manifest
from obbyrl.runs.manifest import LevelRecord, Manifest, PolicyRecord
from obbyrl.worldmodel.settings import (
    ADAPTATION_DEFAULTS,
    INHERITED,
    Adaptation,
    Method,
    Recipe,
    Settings,
)
from obbyrl.worldmodel.tasks import GOAL, parts_of

ACTIVATIONS_PER_UNIT = 16
"""About how many numbers an update keeps for each input and hidden unit of each row."""


def with_depth(family: Family) -> Family:
    """The level seen through its camera, or else the default one, and no rays."""
    (scene,) = family.scenes
    seen = scene.sensors.model_copy(update={"rays": 0, "camera": scene.sensors.camera or Camera()})
    return replace(family, scenes=(scene.model_copy(update={"sensors": seen}),))


def with_fixed_sensors(family: Family) -> Family:
    """With the number of `movers` that the simulator will give it."""
    (scene,) = family.scenes
    return replace(family, scenes=(scene.model_copy(update={"sensors": shared_sensors([scene])}),))


def exploration_recipe(
    scene: Scene, method: str, task: str | None, settings: Mapping[str, Any]
) -> Recipe:
    if method not in get_args(Method):
        raise UsageError(unknown("method", method, get_args(Method)))
    if method == "dreamer":
        parts_of(task := task or GOAL, scene)
    elif task is not None:
        raise UsageError(f"`{method}` explores with no task: name one afterwards, to `obby adapt`")
    checked = validate(Settings, settings, "setting", "settings")
    return Recipe(method=cast(Method, method), task=task, settings=checked)


def adaptation_recipe(
    explored: Recipe, scene: Scene, task: str | None, shots: int, settings: Mapping[str, Any]
) -> Recipe:
    """The explorer's settings hold where `settings` has none, but for `ADAPTATION_DEFAULTS`."""
    if earlier := explored.adaptation:
        if earlier.shots or not shots or settings or task not in (None, earlier.task):
            raise UsageError(
                "this run is an adaptation, so all that can be done is to add `shots` to a "
                "zero-shot one. For anything else, adapt the run that it came from"
            )
        task, settings = earlier.task, earlier.settings.model_dump(exclude=set(INHERITED))
    parts_of(task := task or GOAL, scene)
    for name in INHERITED:
        if name in settings:
            raise SettingError(SettingError.DIRECT, name, "it belongs to the run that is adapted")
    given = explored.settings.model_dump() | ADAPTATION_DEFAULTS | dict(settings)
    checked = validate(Settings, given, "setting", "settings")
    fields = {"task": task, "shots": shots, "settings": checked}
    adaptation = validate(Adaptation, fields, "setting", "settings")
    return explored.model_copy(update={"adaptation": adaptation})


def plan_world_model(
    family: Family, recipe: Recipe, params: Mapping[str, object], device: Any
) -> Manifest:
    settings, sensors = recipe.final_settings, family.scenes[0].sensors
    _check_size(recipe, family.scenes[0])
    level = LevelRecord(
        key=family.key,
        name=family.name,
        objective=recipe.objective(),
        source=next(iter(family.source_places().values()), None),
    )
    policy = PolicyRecord(
        key=family.key,
        settings=Training(steps=settings.steps, seed=settings.seed, precision=settings.precision),
        sensors=sensors,
        levels=(level,),
        precision=choose_precision(settings.precision, device),
        world_model=recipe,
    )
    return new_manifest([policy], params, device)


def _check_size(recipe: Recipe, scene: Scene) -> None:
    settings, senses = recipe.final_settings, ObservationLayout(scene.sensors).size
    shots = recipe.adaptation.shots if recipe.adaptation else 0
    longest = math.ceil(scene.time_limit * TICKS_PER_SECOND / scene.ticks_per_action)
    rows = settings.sequences * settings.sequence_length + settings.starts * settings.horizon
    units = senses + settings.model_width + settings.memory + settings.members * settings.width
    entries = (settings.steps + shots * longest) // settings.repeat + settings.worlds
    numbers = entries * senses + rows * units * ACTIVATIONS_PER_UNIT
    if numbers > MAX_NUMBERS:
        raise UsageError(
            f"the replay and an update would hold {numbers:,} numbers at once, over the limit of "
            f"{MAX_NUMBERS:,}: lower `steps`, `shots`, `sequences` or `starts`"
        )
