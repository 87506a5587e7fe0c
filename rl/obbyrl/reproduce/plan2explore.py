"""The runs of the Plan2Explore study: explorers first, and then their adaptations to each task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from obbydsl.lookup import BUNDLED
from obbydsl.sim.device import resolve_device
from obbyrl.levels import Family
from obbyrl.sweep import Trial
from obbyrl.sweep.trials import place_trials
from obbyrl.worldmodel.planning import adaptation_recipe, exploration_recipe, plan_world_model
from obbyrl.worldmodel.settings import Recipe
from obbyrl.worldmodel.starting import load_family

TASKS = {
    BUNDLED / "explore" / "crossroads.obby": ("goal", "lookout"),
    BUNDLED / "explore" / "wishbone.obby": ("goal", "beacon"),
}
SETTINGS = {"repeat": 4, "worlds": 64}
"""These decide how far random play gets, so the study keeps them whatever the defaults become."""


@dataclass(frozen=True)
class Size:
    steps: int | str
    """For each explorer, as are `updates`."""
    updates: int
    adaptation_updates: int
    shots: int
    seeds: Sequence[int]


FULL = Size(steps=1_000_000, updates=3000, adaptation_updates=2000, shots=150, seeds=(1, 2, 3))
QUICK = Size(steps=250_000, updates=1000, adaptation_updates=400, shots=50, seeds=(1,))


@dataclass(frozen=True)
class Plan:
    explorers: Sequence[Trial]
    zero_shots: Sequence[Trial]
    few_shots: Sequence[Trial]
    """Each goes on from a zero-shot run."""

    def stages(self) -> Iterator[list[Trial]]:
        """Each must finish before the next. Seeds vary slowest, as in any sweep."""
        for seed in dict.fromkeys(each.policy.settings.seed for each in self.explorers):
            for trials in (self.explorers, self.zero_shots, self.few_shots):
                yield [each for each in trials if each.policy.settings.seed == seed]


def plan_study(out: Path, size: Size = FULL) -> Plan:
    """Runs go in `out/LEVEL/CONDITION/seed-N`, as in any sweep."""
    levels = [(load_family(path), tasks) for path, tasks in TASKS.items()]
    tasks_of = {family.key: tasks for family, tasks in levels}
    explorers = _placed([each for level in levels for each in _explorers(*level, size)], out)
    adaptations = [
        each
        for explorer in explorers
        for each in _adaptations(explorer, tasks_of[explorer.policy.key], size)
    ]
    zero_shots = _placed(adaptations, out)
    curious = [each for each in zero_shots if recipe_of(each).method == "plan2explore"]
    return Plan(explorers, zero_shots, _placed([_few_shot(each, size) for each in curious], out))


def recipe_of(trial: Trial) -> Recipe:
    assert trial.policy.world_model is not None
    return trial.policy.world_model


def _explorers(family: Family, tasks: Sequence[str], size: Size) -> Iterator[Trial]:
    ways = [("plan2explore", None), ("random", None), *(("dreamer", task) for task in tasks)]
    for seed in size.seeds:
        settings = {**SETTINGS, "steps": size.steps, "updates": size.updates, "seed": seed}
        for method, task in ways:
            yield _trial(family, exploration_recipe(family.scenes[0], method, task, settings))


def _adaptations(explorer: Trial, tasks: Sequence[str], size: Size) -> Iterator[Trial]:
    """Every model is adapted zero-shot to each task: Dreamer's to its own too, so that it gets
    as many updates as its rivals."""
    (family,), explored = explorer.families, recipe_of(explorer)
    settings = {"updates": size.adaptation_updates}
    for task in tasks:
        recipe = adaptation_recipe(explored, family.scenes[0], task, 0, settings)
        yield _trial(family, recipe, explorer.folder)


def _few_shot(zero_shot: Trial, size: Size) -> Trial:
    (family,) = zero_shot.families
    recipe = adaptation_recipe(recipe_of(zero_shot), family.scenes[0], None, size.shots, {})
    return _trial(family, recipe, zero_shot.folder)


def _trial(family: Family, recipe: Recipe, source: Path | None = None) -> Trial:
    words = [recipe.method, recipe.task]
    if recipe.adaptation:
        words += [f"{recipe.adaptation.shots}-shot", recipe.adaptation.task]
    folder = Path(family.key, ",".join(filter(None, words)), f"seed-{recipe.settings.seed}")
    manifest = plan_world_model(family, recipe, {}, resolve_device("cpu"))
    return Trial(folder, manifest, [family], source)


def _placed(trials: Sequence[Trial], out: Path) -> list[Trial]:
    return place_trials(((trial.identity, trial) for trial in trials), out)
