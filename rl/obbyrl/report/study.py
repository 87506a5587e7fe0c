"""Everything that a report shows, measured from runs."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from obbydsl.errors import ObbyError
from obbydsl.scene import ObjectiveChoice
from obbyrl.evaluation.course import Course, task_of
from obbyrl.report import measures
from obbyrl.report.estimates import Estimate, estimate
from obbyrl.report.grouping import Group, find_runs, group_runs, label_groups
from obbyrl.report.seeds import Portrait, Sampling, Seed, Source, measure_seed, take_portrait

Courses = dict[Hashable, Course]
"""Runs that meet a level alike share one."""


@dataclass(frozen=True)
class Configuration:
    label: str
    objective: ObjectiveChoice
    traits: dict[str, Any]
    seeds: Sequence[Seed]
    portrait: Portrait
    """Of its first seed, so that no picture is picked for its looks."""
    ceilings: Mapping[str, float] = field(default_factory=dict)
    """The most that its level allows of some measures, by their keys."""

    def bounded(self, measure: measures.Measure) -> measures.Measure:
        """The measure, with the bounds that it has on this level."""
        low, high = measure.bounds
        return replace(measure, bounds=(low, self.ceilings.get(measure.key, high)))

    def values(self, measure: measures.Measure) -> list[float | None]:
        return [seed.figures[measure.key] for seed in self.seeds]

    def estimate(self, measure: measures.Measure) -> Estimate | None:
        return estimate(self.values(measure), self.bounded(measure).bounds)

    def as_json(self, shown: Sequence[measures.Measure] = measures.ALL) -> dict[str, Any]:
        estimates = {measure.key: self.estimate(measure) for measure in shown}
        runs = [
            {"folder": str(seed.source.run.folder), "seed": seed.source.seed}
            | {measure.key: seed.figures[measure.key] for measure in shown}
            for seed in self.seeds
        ]
        return {
            "label": self.label,
            "objective": self.objective.model_dump(),
            **{key: each and asdict(each) for key, each in estimates.items()},
            "runs": runs,
        }


@dataclass(frozen=True)
class Comparison:
    """The configurations that were trained on one level."""

    key: str
    name: str
    configurations: Sequence[Configuration]

    @property
    def budget(self) -> tuple[measures.Measure, ...]:
        """What its runs spent. A search's steps count, so they are shown if any run took some."""
        searched = any(any(each.values(measures.SEARCH_STEPS)) for each in self.configurations)
        return (measures.STEPS, measures.SEARCH_STEPS) if searched else (measures.STEPS,)


@dataclass(frozen=True)
class Study:
    levels: Sequence[Comparison]
    sampling: Sampling
    left_out: Sequence[str]
    """Why each run that is not shown is not."""

    def as_json(self) -> dict[str, Any]:
        levels = [
            {
                "key": level.key,
                "name": level.name,
                "configurations": [each.as_json() for each in level.configurations],
            }
            for level in self.levels
        ]
        return {"levels": levels, "left_out": list(self.left_out)}


def load_study(
    folders: Sequence[str | Path],
    *,
    episodes: int = 1000,
    dtw: str = "exact",
    seed: int = 0,
    device: Any = "auto",
    watcher: Callable[[int, int], None] = lambda done, total: None,
) -> Study:
    """Evaluate the runs in some folders. `watcher` hears how many of them are done."""
    sampling = Sampling(episodes, dtw, seed, device)
    left_out: list[str] = []
    grouped = group_runs(find_runs([Path(folder) for folder in folders]), left_out)
    done, total = 0, sum(len(group.sources) for groups in grouped.values() for group in groups)
    levels = []
    for (key, name), groups in grouped.items():
        configurations = []
        courses: Courses = {}
        for group, label in zip(groups, label_groups(groups), strict=True):
            if configuration := _measure(group, label, courses, sampling, left_out):
                configurations.append(configuration)
            watcher(done := done + len(group.sources), total)
        if configurations:
            levels.append(Comparison(key, name, configurations))
    if not levels:
        raise ObbyError("no run can be reported on: " + "; ".join(left_out))
    return Study(levels, sampling, left_out)


def _measure(
    group: Group, label: str, courses: Courses, sampling: Sampling, left_out: list[str]
) -> Configuration | None:
    seeds, portrait = [], None
    for _, source in sorted(group.sources.items()):
        try:
            course = _course_of(source, group.digest, courses)
            seed = measure_seed(source, course, sampling)
            portrait = portrait or take_portrait(source, course, sampling, left_out)
            seeds.append(seed)
        except ObbyError as error:
            left_out.append(str(error))
    if portrait is None:
        return None
    return Configuration(
        label, group.objective, group.traits, seeds, portrait, _ceilings(course, seeds)
    )


def _course_of(source: Source, digest: str, courses: Courses) -> Course:
    key = digest, source.policy.sensors, task_of(source.policy)
    if key not in courses:
        courses[key] = Course(source.policy, source.run.scenes(source.level))
    return courses[key]


def _ceilings(course: Course, seeds: Sequence[Seed]) -> dict[str, float]:
    ceilings: dict[str, float] = {each.key: course.most_steps for each in measures.OF_STEPS}
    with_routes = sum(seed.figures[measures.ROUTES.key] is not None for seed in seeds)
    if with_routes > 1 and course.most_routes:  # Only an interval is worth counting them for.
        ceilings |= {each.key: course.most_routes for each in measures.OF_ROUTES}
    return ceilings
