"""Starting a run that explores a level, and one that adapts such a run to a task."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from obbydsl.errors import UsageError
from obbyrl.hardware import learner_device
from obbyrl.levels import Family, Target, folder_name, load_families
from obbyrl.runs import Run
from obbyrl.runs.folder import unused_folder
from obbyrl.session import Watcher
from obbyrl.training import resume
from obbyrl.worldmodel.planning import (
    adaptation_recipe,
    exploration_recipe,
    plan_world_model,
    with_depth,
    with_fixed_sensors,
)
from obbyrl.worldmodel.storage import legacy, world_model_of


def load_family(
    level: Target, params: Mapping[str, object] | None = None, variant: int = 0, depth: bool = False
) -> Family:
    family, *others = load_families(level, params, [variant])
    if others:
        raise UsageError(f"`{level}` is a suite, but a world model learns one level")
    return with_fixed_sensors(with_depth(family) if depth else family)


def create_exploration(
    level: Target,
    out: str | Path | None = None,
    *,
    method: str = "plan2explore",
    task: str | None = None,
    depth: bool = False,
    params: Mapping[str, object] | None = None,
    variant: int = 0,
    settings: Mapping[str, Any] | None = None,
    device: Any = "auto",
) -> Run:
    """Check everything, and write a run's folder with nothing trained yet. See `explore`."""
    family = load_family(level, params, variant, depth)
    recipe = exploration_recipe(family.scenes[0], method, task, settings or {})
    device = learner_device(device)
    manifest = plan_world_model(family, recipe, params or {}, device)
    folder = unused_folder(f"{family.key}-{method}") if out is None else Path(out)
    return Run.create(folder, manifest, [family])


def create_adaptation(
    run: Run | str | Path,
    task: str | None = None,
    out: str | Path | None = None,
    *,
    shots: int = 0,
    settings: Mapping[str, Any] | None = None,
    device: Any = "auto",
) -> Run:
    """Check everything, and write a run's folder with nothing trained yet. See `adapt`."""
    run = run if isinstance(run, Run) else Run.open(run)
    policy, explored = world_model_of(run)
    family = run.family(policy.levels[0])
    recipe = adaptation_recipe(explored, family.scenes[0], task, shots, settings or {})
    device = learner_device(device)
    manifest = plan_world_model(family, recipe, run.manifest.params, device)
    name = f"{family.key}-{folder_name(recipe.final_task or '')}" + f"-{shots}-shot" * bool(shots)
    folder = unused_folder(name) if out is None else Path(out)
    return Run.create(folder, manifest, [family], legacy(run))


def explore(
    level: Target,
    out: str | Path | None = None,
    *,
    method: str = "plan2explore",
    task: str | None = None,
    depth: bool = False,
    params: Mapping[str, object] | None = None,
    variant: int = 0,
    device: Any = "auto",
    watcher: Watcher = lambda progress: None,
    **settings: Any,
) -> Run:
    """Learn a world model of a level, into the folder `out` (by default, in `runs/`).

    `method` is `plan2explore`, `random`, or `dreamer`, which alone takes a `task`. With `depth`,
    a depth image replaces the rays. Other keywords are fields of `worldmodel.settings.Settings`.
    """
    run = create_exploration(
        level,
        out,
        method=method,
        task=task,
        depth=depth,
        params=params,
        variant=variant,
        settings=settings,
        device=device,
    )
    return resume(run, device=device, watcher=watcher)


def adapt(
    run: Run | str | Path,
    task: str | None = None,
    out: str | Path | None = None,
    *,
    shots: int = 0,
    device: Any = "auto",
    watcher: Watcher = lambda progress: None,
    **settings: Any,
) -> Run:
    """Learn to reach a named part, or by default the goal, in the world model of a finished run.

    The simulator is not stepped, but for the `shots` episodes that are asked for. A zero-shot run
    can be given too, with `shots` alone: it goes on as if they had been asked for at first.
    """
    created = create_adaptation(run, task, out, shots=shots, settings=settings, device=device)
    return resume(created, device=device, watcher=watcher)
