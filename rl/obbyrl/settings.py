"""Settings, from the weakest source to the strongest: defaults, the level, a file, then flags."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from obbydsl.errors import ObbyError, SettingError, UsageError, cannot
from obbydsl.scene import ObjectiveChoice, Training
from obbydsl.scene.training import CURRICULUM_STEPS
from obbyrl.levels import Family
from obbyrl.objectives.registry import parse_objective, with_all_parameters
from obbyrl.parsing import unknown, validate

MAX_FILE_BYTES = 1_000_000

Given = dict[str, Any]
"""The settings that one source gives, checked."""


def check_settings(values: Mapping[str, Any], where: str = SettingError.DIRECT) -> Given:
    values = dict(values)
    if "objective" in values and not isinstance(values["objective"], ObjectiveChoice):
        given = values["objective"]
        written = given if isinstance(given, Mapping) else str(given)
        values["objective"] = parse_objective(written, where)
    return _given_by(validate(Training, values, "setting", where))


@dataclass(frozen=True)
class Experiment:
    """A TOML file's settings: for all levels, and under `[levels.KEY]` for one."""

    common: Given = field(default_factory=dict)
    levels: dict[str, Given] = field(default_factory=dict)


def read_experiment(path: Path, families: Sequence[Family]) -> Experiment:
    table = read_toml(path)
    table.pop("sweep", None)  # It is for `obby sweep` alone.
    levels = table.pop("levels", {})
    if not isinstance(levels, dict) or not all(isinstance(own, dict) for own in levels.values()):
        raise UsageError(f"{path}: `levels` holds a table for each level, as in [levels.tower]")
    keys = [family.key for family in families]
    for key in levels:
        if key not in keys:
            raise UsageError(
                f"{path}: [levels]: among those to train, {unknown('level', key, keys)}"
            )
    own = {key: check_settings(levels[key], f"{path}: [levels.{key}]") for key in levels}
    return Experiment(check_settings(table, str(path)), own)


def settings_for(family: Family, experiment: Experiment, flags: Given) -> Given:
    """Everything that some source says about a level."""
    own = experiment.levels.get(family.key, {})
    first, *others = (
        _given_by(scene.train) | experiment.common | own | flags for scene in family.scenes
    )
    if any(other != first for other in others):
        raise ObbyError(f"the variants of `{family.name}` differ in their `train` blocks")
    return first


def objective_for(family: Family, given: Given) -> ObjectiveChoice:
    choice = given.get("objective", Training().objective)
    return with_all_parameters(choice, f"the level `{family.name}`")


def policy_settings(given: Mapping[str, Given]) -> Training:
    """All settings but the objective, for a policy over these levels. The most `steps` win."""
    merged: Given = {}
    for name, setting in Training.model_fields.items():
        values = {key: own[name] for key, own in given.items() if name in own}
        if name == "steps" and values:
            merged[name] = max(values.values())
        elif name != "objective":
            merged[name] = _agreed(name, values, setting.default)
    if merged["curriculum"] and not any("steps" in own for own in given.values()):
        merged["steps"] = CURRICULUM_STEPS
    return Training(**merged)


def _agreed(name: str, values: Mapping[str, Any], default: Any) -> Any:
    if len(set(values.values())) > 1:
        wishes = ", ".join(f"{value} in {key}" for key, value in values.items())
        raise UsageError(
            f"a shared policy has one `{name}`, but it is {wishes}; "
            f"settle it with --with {name}=VALUE"
        )
    return next(iter(values.values()), default)


def _given_by(settings: Training) -> Given:
    return {name: getattr(settings, name) for name in settings.model_fields_set}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise UsageError(f"{path} is over the limit of {MAX_FILE_BYTES:,} characters")
        return tomllib.loads(text)
    except OSError as error:
        raise UsageError(cannot("read", path, error)) from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text: save it with that encoding") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
