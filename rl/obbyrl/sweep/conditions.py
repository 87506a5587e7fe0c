"""Telling runs apart by what they train, and not by what their folders are called."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from obbydsl.errors import ObbyError, cannot
from obbydsl.files import is_there
from obbydsl.scene import ObjectiveChoice, Scene
from obbyrl.objectives.registry import BUILT_IN, with_all_parameters
from obbyrl.runs import Run
from obbyrl.runs.checkpoints import Status, read_checkpoint
from obbyrl.runs.folder import MANIFEST
from obbyrl.runs.manifest import PolicyRecord

NOT_PLAYED: dict[str, Any] = {"train": True, "expectations": True, "parts": {"__all__": {"source"}}}


def scenes_digest(scenes: Iterable[Scene]) -> str:
    """Alike for levels that play alike, whatever their comments, `train` and `expect` say."""
    digest = hashlib.sha256()
    for scene in scenes:
        digest.update(scene.model_dump_json(exclude=NOT_PLAYED).encode())
    return digest.hexdigest()


def condition(policy: PolicyRecord, digests: Mapping[str, str]) -> str:
    """All that decides what a policy learns, but its seed. `digests` are its levels', by key."""
    levels = [(each.key, digests[each.key], each.objective.model_dump()) for each in policy.levels]
    text = json.dumps([other_settings(policy), levels], sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()


def saved_digests(run: Run, policy: PolicyRecord) -> dict[str, str]:
    return {level.key: scenes_digest(run.scenes(level)) for level in policy.levels}


def other_settings(policy: PolicyRecord) -> dict[str, object]:
    if policy.world_model:
        return policy.world_model.traits()
    return {name: value for name, value in policy.settings if name not in ("objective", "seed")}


def chosen_parameters(objective: ObjectiveChoice) -> dict[str, object]:
    """Those that are not the defaults. A plugin's defaults are not known without running it."""
    if objective.name not in BUILT_IN:
        return dict(objective.parameters)
    usual = with_all_parameters(ObjectiveChoice(name=objective.name), "objective").parameters
    return {name: value for name, value in objective.parameters.items() if value != usual.get(name)}


def assignment(name: str, value: object) -> str:
    """`NAME=VALUE`, as it would be typed."""
    match value:
        case str():
            return f"{name}={value}"
        case float() if value.is_integer():
            return f"{name}={value:.15g}"
        case int() if name == "steps" and value % 100_000 == 0:
            return f"{name}={value / 1e6:.10g}M"
    return f"{name}={json.dumps(value, separators=(',', ':'), default=str)}"


def newest_status(run: Run, policy: PolicyRecord) -> Status | None:
    newest = run.checkpoints(policy).newest()
    return read_checkpoint(newest).status if newest else None


def is_finished(policy: PolicyRecord, status: Status | None) -> bool:
    if status is None:
        return False
    if policy.world_model:
        return policy.world_model.is_finished(status.updates)
    return status.reached_target or status.steps >= policy.settings.steps


def run_folders(folder: Path) -> list[Path]:
    """The folder itself if it is a run, or else the runs in all the open folders under it."""
    try:
        if is_there(folder / MANIFEST):
            return [folder]
        inside = [path for path in sorted(folder.iterdir()) if path.is_dir()]
    except OSError as error:
        raise ObbyError(cannot("read", folder, error)) from error
    inside = [path for path in inside if os.access(path, os.R_OK | os.X_OK)]
    searched = [path for path in inside if not (path.name[0] == "." or path.is_symlink())]
    linked = [path for path in inside if path.is_symlink() and (path / MANIFEST).exists()]
    return [run for path in searched for run in run_folders(path)] + linked
