"""Sorting runs into levels and configurations, and naming those by what sets them apart."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from obbydsl.errors import ObbyError, UsageError
from obbydsl.lookup import is_folder
from obbydsl.scene import ObjectiveChoice, Training
from obbyrl.objectives.registry import BUILT_IN
from obbyrl.report.seeds import Source
from obbyrl.runs import Run
from obbyrl.runs.manifest import PolicyRecord
from obbyrl.sweep.conditions import (
    assignment,
    chosen_parameters,
    condition,
    is_finished,
    newest_status,
    other_settings,
    run_folders,
    saved_digests,
)

LevelName = tuple[str, str]
"""A level's key and its name."""

MOST_SETTINGS_IN_FULL = 3
"""Where more vary, as in an ablation, a label leaves out those that are at their defaults."""


@dataclass
class Group:
    """Runs on one level that differ only in their seeds."""

    objective: ObjectiveChoice
    traits: dict[str, Any]
    """Its settings, params and the like."""
    digest: str
    finished: bool
    kind: str
    """Only the settings of runs of one kind can be compared."""
    sources: dict[int, Source] = field(default_factory=dict)


def find_runs(folders: Sequence[Path]) -> list[Path]:
    found: dict[Path, Path] = {}
    for folder in folders:
        if not (inside := run_folders(folder) if is_folder(folder) else []):
            raise UsageError(f"{folder} is not a run, nor a folder that holds runs")
        for run in inside:
            found.setdefault(run.resolve(), run)
    return list(found.values())


def group_runs(folders: Sequence[Path], left_out: list[str]) -> dict[LevelName, list[Group]]:
    """Unfinished runs are grouped apart. Why any is of no use is added to `left_out`."""
    levels: dict[LevelName, dict[tuple[str, bool], Group]] = defaultdict(dict)
    for folder in folders:
        try:
            for source, key, alone in _singles(Run.open(folder), left_out):
                groups = levels[source.level.key, source.level.name]
                group = groups.setdefault((key, alone.finished), alone)
                first = group.sources.setdefault(source.seed, source)
                if first is not source:
                    left_out.append(f"{folder}: `{source.level.key}` repeats {first.run.folder}")
        except ObbyError as error:
            left_out.append(str(error))
    return {name: sorted(groups.values(), key=_order) for name, groups in levels.items()}


def _singles(run: Run, left_out: list[str]) -> Iterator[tuple[Source, str, Group]]:
    for policy in run.manifest.policies:
        if (status := newest_status(run, policy)) is None:
            left_out.append(f"{run.folder}: `{policy.key}` has no checkpoint yet")
            continue
        digests = saved_digests(run, policy)
        for level in policy.levels:
            variants = [scene.variant for scene in run.scenes(level)]
            traits = {
                **{f"param {name}": value for name, value in run.manifest.params.items()},
                **other_settings(policy),
                "variants": "..".join(map(str, sorted({min(variants), max(variants)}))),
                "levels": len(policy.levels),
            }
            finished = is_finished(policy, status)
            group = Group(level.objective, traits, digests[level.key], finished, _kind(policy))
            yield Source(run, policy, level), condition(policy, digests), group


def _kind(policy: PolicyRecord) -> str:
    if policy.world_model is None:
        return "ppo"
    return "adaptation" if policy.world_model.adaptation else "explorer"


def label_groups(groups: Sequence[Group]) -> list[str]:
    """Each one's objective, and its values of whatever differs among them."""
    varied = _varied([group.traits for group in groups])
    layouts = list(dict.fromkeys(group.digest for group in groups))
    is_explained = any(map(_is_of_the_level, varied))
    labels: list[str] = []
    for group in groups:
        own = _varied([other.traits for other in groups if other.kind == group.kind])
        shown = [name for name in varied if name in own or _is_of_the_level(name)]
        traits = [(name, group.traits[name]) for name in shown if name in group.traits]
        if group.kind == "ppo" and len(own) > MOST_SETTINGS_IN_FULL:
            defaults = list(Training())
            traits = [trait for trait in traits if trait not in defaults]
        words = [_objective_label(group, groups), *(assignment(*trait) for trait in traits)]
        if len(layouts) > 1 and not is_explained:
            words.append(f"layout {layouts.index(group.digest) + 1}")
        labels.append(
            ", ".join(words).replace(", param ", ", ") + " (unfinished)" * (not group.finished)
        )
    return [
        f"{label} #{labels[: place + 1].count(label)}" if labels.count(label) > 1 else label
        for place, label in enumerate(labels)
    ]


def _is_of_the_level(trait: str) -> bool:
    return trait == "variants" or trait.startswith("param ")


def _objective_label(group: Group, groups: Sequence[Group]) -> str:
    name, parameters = group.objective.name, group.objective.parameters
    kin = [other.objective.parameters for other in groups if other.objective.name == name]
    numbers = [key for key in _varied(kin) if not isinstance(parameters.get(key), str)]
    shown = {*numbers, *chosen_parameters(group.objective)}
    words = [assignment(key, value) for key, value in parameters.items() if key in shown]
    return f"{name} {', '.join(words)}".strip()


def _varied(tables: Sequence[Mapping[str, Any]]) -> list[str]:
    names = dict.fromkeys(name for table in tables for name in table)
    return [name for name in names if any(each.get(name) != tables[0].get(name) for each in tables)]


def _order(group: Group) -> tuple[Any, ...]:
    name, built_in = group.objective.name, list(BUILT_IN)
    family = built_in.index(name) if name in built_in else len(built_in)
    parameters = sorted(
        group.objective.parameters.items(), key=lambda each: type(each[1]) is not str
    )
    values = [(key, _sortable(value)) for key, value in [*parameters, *group.traits.items()]]
    return not group.finished, family, name, values


def _sortable(value: Any) -> tuple[float, str]:
    try:
        return float(value), ""
    except TypeError, ValueError:
        return 0.0, str(value)
