"""From a grid to its runs and their folders. Every fault shows before any writing."""

import itertools
import logging
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from obbydsl.errors import ObbyError, UsageError
from obbydsl.load import open_level
from obbydsl.sim.device import resolve_device
from obbyrl.guiding import with_guides
from obbyrl.levels import Family, load_families
from obbyrl.planning import plan_run
from obbyrl.runs import Run
from obbyrl.runs.folder import is_vacant
from obbyrl.runs.manifest import Manifest, PolicyRecord
from obbyrl.settings import Experiment, check_settings, read_experiment
from obbyrl.sweep.conditions import (
    assignment,
    chosen_parameters,
    condition,
    run_folders,
    saved_digests,
    scenes_digest,
)
from obbyrl.sweep.grid import Grid, check_run_count, combinations
from obbyrl.worldmodel.storage import legacy

MAX_NAME_LENGTH = 100

Identity = tuple[str, int]
"""A run's condition and its seed."""

logger = logging.getLogger("obby")


@dataclass(frozen=True)
class Trial:
    """One run of a sweep, which may not be on disk yet."""

    folder: Path
    manifest: Manifest
    families: Sequence[Family]
    source: Path | None = None
    """The run that it adapts, which must have finished before this one is opened."""

    @property
    def policy(self) -> PolicyRecord:
        return self.manifest.policies[0]

    @property
    def identity(self) -> Identity:
        digests = {family.key: scenes_digest(family.scenes) for family in self.families}
        return condition(self.policy, digests), self.policy.settings.seed

    def open(self) -> Run:
        if is_vacant(self.folder):
            inherited = legacy(Run.open(self.source)) if self.source else None
            families = with_guides(self.families, self.manifest)
            return Run.create(self.folder, self.manifest, families, inherited)
        run = Run.open(self.folder)
        if _saved_identity(run) != self.identity:
            raise ObbyError(f"{self.folder} holds a run with other levels or settings")
        return run


def plan_sweep(grid: Grid, out: Path) -> list[Trial]:
    """Each distinct run, in `out/LEVEL/CONDITION/seed-N` unless `out` already holds its like.

    Seeds vary slowest, so that a sweep that is cut short has tried everything once.
    """
    if not grid.levels:
        raise UsageError("name a level or a suite to sweep over")
    return place_trials(_trials(grid), out)


def place_trials(planned: Iterable[tuple[Identity, Trial]], out: Path) -> list[Trial]:
    """Move each distinct trial from the folder that it prefers to one of its own, within `out`."""
    wanted: dict[Identity, Trial] = {}
    for identity, trial in planned:
        wanted.setdefault(identity, trial)
    folders = _Folders(out)
    trials = [replace(each, folder=folders.find(key, each.folder)) for key, each in wanted.items()]
    return sorted(trials, key=lambda trial: trial.policy.settings.seed)


def _trials(grid: Grid) -> Iterator[tuple[Identity, Trial]]:
    choices = [check_settings(each) for each in combinations(grid.settings)]
    varied = [name for name, values in grid.settings.items() if len(values) > 1]
    device = resolve_device("cpu")
    for params in combinations(grid.params):
        families = load_families(grid.levels, params, grid.variants)
        groups = [families] if grid.shared else [[family] for family in families]
        check_run_count(len(groups) * len(choices) * math.prod(map(len, grid.params.values())))
        experiment = read_experiment(grid.config, families) if grid.config else Experiment()
        digests = {family.key: scenes_digest(family.scenes) for family in families}
        for group in groups:
            own = _own_params(group, params)
            for flags in choices:
                manifest = plan_run(group, experiment, flags, own, grid.shared, device)
                (policy,) = manifest.policies
                trial = Trial(_preferred_folder(policy, varied, own), manifest, group)
                yield (condition(policy, digests), policy.settings.seed), trial


def _own_params(families: Sequence[Family], params: Mapping[str, Any]) -> dict[str, Any]:
    files = [next(iter(family.sources)) for family in families] if params else []
    return {name: value for file in files for name, value in open_level(file).own(params).items()}


def _preferred_folder(policy: PolicyRecord, varied: list[str], params: Mapping[str, Any]) -> Path:
    objective = policy.levels[0].objective
    settings = [(name, getattr(policy.settings, name)) for name in varied]
    values = [*chosen_parameters(objective).items(), *settings, *params.items()]
    words = [assignment(*each) for each in values if each[0] not in ("objective", "seed")]
    name = re.sub(r"[^A-Za-z0-9_=,.-]+", "_", ",".join([objective.name, *words]))
    return Path(policy.key, name[:MAX_NAME_LENGTH].strip("."), f"seed-{policy.settings.seed}")


class _Folders:
    """Gives each condition a folder of its own, and each run the one that it already has."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._runs = dict(_saved_runs(out))
        self._homes = {key: folder.parent for (key, _), folder in self._runs.items()}
        self._given: set[Path] = set()
        self._taken = {str(home).lower() for home in self._homes.values()}

    def find(self, identity: Identity, preferred: Path) -> Path:
        if identity in self._runs:
            return self._runs[identity]
        key, _ = identity
        if key not in self._homes:
            homes = _numbered(self._out / preferred.parent)
            self._homes[key] = next(home for home in homes if str(home).lower() not in self._taken)
            self._taken.add(str(self._homes[key]).lower())
        folders = _numbered(self._homes[key] / preferred.name)
        folder = next(each for each in folders if each not in self._given and is_vacant(each))
        self._given.add(folder)
        return folder


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    for number in itertools.count(2):
        yield path.with_name(f"{path.name}+{number}")


def _saved_identity(run: Run) -> Identity | None:
    policy, *others = run.manifest.policies
    return None if others else (condition(policy, saved_digests(run, policy)), policy.settings.seed)


def _saved_runs(out: Path) -> Iterator[tuple[Identity, Path]]:
    folders = run_folders(out) if os.path.lexists(out) else []
    if folders == [out]:
        raise UsageError(f"{out} is a run: a sweep needs a folder of its own")
    for folder in folders:
        try:
            if identity := _saved_identity(Run.open(folder)):
                yield identity, folder
        except ObbyError as error:
            logger.warning("Passing over a run: %s", error)
