"""Starting a run, and going on with one."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from obbydsl.errors import UsageError
from obbyrl.guiding import with_guides
from obbyrl.hardware import learner_device
from obbyrl.levels import Targets, load_families
from obbyrl.objectives import create_objective
from obbyrl.planning import plan_run
from obbyrl.ppo.learner import PPOLearner
from obbyrl.runs import Run
from obbyrl.runs.folder import check_vacant, unused_folder
from obbyrl.session import Session, Watcher
from obbyrl.settings import Experiment, check_settings, read_experiment
from obbyrl.worldmodel.learner import WorldModelLearner


def create_run(
    levels: Targets,
    out: str | Path | None = None,
    *,
    params: Mapping[str, object] | None = None,
    variants: Iterable[int] = (0,),
    shared: bool = False,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    device: Any = "auto",
    threads: int | None = None,
) -> Run:
    """Check everything, find the curriculum's routes, and write a run's folder with nothing
    trained yet. See `train`."""
    flags = check_settings(settings or {}, "settings")
    families = load_families(levels, params, variants)
    experiment = Experiment() if config is None else read_experiment(Path(config), families)
    device = learner_device(device)
    manifest = plan_run(families, experiment, flags, params or {}, shared, device)
    name = families[0].key if len(families) == 1 else "suite"
    if out is not None:
        check_vacant(Path(out))  # Before a search that may be long.
    guided = with_guides(families, manifest, threads)
    return Run.create(unused_folder(name) if out is None else Path(out), manifest, guided)


def resume(
    run: Run | str | Path,
    *,
    steps: int | None = None,
    device: Any = "auto",
    threads: int | None = None,
    watcher: Watcher = lambda progress: None,
) -> Run:
    """Train whatever is left of a run. On the CPU, it ends just as an unbroken one would.

    `steps` raises the run's length, and stretches its schedules to match.
    """
    run = run if isinstance(run, Run) else Run.open(run)
    for policy in run.manifest.policies:
        for level in () if policy.world_model else policy.levels:
            create_objective(level.objective, f"the level `{level.name}`")
    device = learner_device(device)  # A run cannot shrink again, so refuse before it grows.
    with run.locked():
        if steps is not None:
            run = _lengthened(run, check_settings({"steps": steps}, "settings")["steps"])
            run.write_manifest()
        for policy in run.manifest.policies:
            learner = (
                WorldModelLearner(run, policy, policy.world_model, device)
                if policy.world_model
                else PPOLearner(run, policy, device, threads)
            )
            Session(run, policy, learner).run(watcher)
    return run


def _lengthened(run: Run, steps: int) -> Run:
    policies = []
    for policy in run.manifest.policies:
        if steps < policy.settings.steps:
            raise UsageError(
                f"a run can only grow: `{policy.key}` has {policy.settings.steps:,} steps"
            )
        settings = policy.settings.model_copy(update={"steps": steps})
        recipe = policy.world_model and policy.world_model.lengthened(steps)
        policies.append(policy.model_copy(update={"settings": settings, "world_model": recipe}))
    return Run(run.folder, run.manifest.model_copy(update={"policies": tuple(policies)}))


def train(
    levels: Targets,
    out: str | Path | None = None,
    *,
    params: Mapping[str, object] | None = None,
    variants: Iterable[int] = (0,),
    shared: bool = False,
    config: str | Path | None = None,
    device: Any = "auto",
    threads: int | None = None,
    watcher: Watcher = lambda progress: None,
    **settings: Any,
) -> Run:
    """Train on levels, folders, suites or scenes, into the folder `out` (by default, in `runs/`).

    Each level gets a policy for all its `variants`, unless one is `shared`. Other keywords are
    the settings of a `train` block, which override the level's and those of the TOML file
    `config`; `objective` may be text such as `"moments:order=2"`. `watcher` is called after each
    rollout.
    """
    run = create_run(
        levels,
        out,
        params=params,
        variants=variants,
        shared=shared,
        config=config,
        settings=settings,
        device=device,
        threads=threads,
    )
    return resume(run, device=device, threads=threads, watcher=watcher)
