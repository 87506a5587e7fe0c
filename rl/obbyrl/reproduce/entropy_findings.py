"""What the entropy study's runs show, by the paper's measures and by the usual report's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

from obbydsl.errors import ObbyError
from obbyrl.evaluation.actors import Actor
from obbyrl.evaluation.course import Course
from obbyrl.evaluation.dtw import dtw_distance, mean_pairwise
from obbyrl.evaluation.episodes import Player
from obbyrl.report import Study, load_study, measures
from obbyrl.report.estimates import Estimate, estimate_ratio
from obbyrl.report.measures import Measure
from obbyrl.report.seeds import Path3D, Sampling, Seed, Source, early_policies
from obbyrl.report.study import Comparison, Configuration
from obbyrl.reproduce.entropy import Arm, Condition
from obbyrl.reproduce.entropy_paper import PATHS, RATIO, Entry
from obbyrl.sweep.dispatch import state_of

FIRST_TRY = 64
"""Episodes. At most checkpoints these give enough successes or none, so no more are played."""
RELIABLE = 0.9

PAPER_DTW = Measure("checkpoint_dtw", "DTW over checkpoints", ",.0f")
LAST_DTW = replace(measures.DTW, title="DTW of the last policy")
CHECKPOINTS = Measure("checkpoints", "Checkpoints counted", ".1f", (0, 10))
LOSSES = tuple(Measure(f"moment_loss_{j}", f"M{j} loss", ".3f") for j in (1, 2, 3, 4))
OWN_MEASURES = (PAPER_DTW, CHECKPOINTS, *LOSSES)
CONTESTS = (
    (PAPER_DTW, 0),
    (PAPER_DTW, RELIABLE),
    (LAST_DTW, RELIABLE),
    (measures.ROUTES, RELIABLE),
)
"""Each one's measure, and the success rate that it asks for. The first is the paper's."""


@dataclass(frozen=True)
class Finding:
    arm: Arm
    entry: Entry
    configuration: Configuration
    """Its seeds also have the figures of `OWN_MEASURES`."""

    def mean(self, measure: Measure) -> float | None:
        found = self.configuration.estimate(measure)
        return found.mean if found else None

    def as_json(self) -> dict[str, Any]:
        shown = self.configuration.as_json((*OWN_MEASURES, *measures.ALL))
        return {"form": self.arm.form, "paper": asdict(self.entry), **shown}


@dataclass(frozen=True)
class Contest:
    """An arm's best `moments` against its best bonus, by one measure."""

    arm: Arm
    measure: Measure
    least_success: float
    """Configurations with a lower mean success rate do not enter."""
    moments: Finding | None
    bonus: Finding | None

    @property
    def ratio(self) -> Estimate | None:
        if not (self.moments and self.bonus):
            return None
        rivals = (self.moments.configuration, self.bonus.configuration)
        return estimate_ratio(*(each.values(self.measure) for each in rivals))

    def as_json(self) -> dict[str, Any]:
        return {
            "form": self.arm.form,
            "measure": self.measure.key,
            "least_success": self.least_success,
            "moments": self.moments and self.moments.entry.name,
            "bonus": self.bonus and self.bonus.entry.name,
            "ratio": self.ratio and asdict(self.ratio),
        }


@dataclass(frozen=True)
class Findings:
    study: Study
    """The usual report's, with the paper's names for the configurations."""
    entries: Sequence[Finding]

    @property
    def arms(self) -> list[Arm]:
        return list({each.arm.form: each.arm for each in self.entries}.values())

    def of(self, arm: Arm) -> list[Finding]:
        return [each for each in self.entries if each.arm == arm]

    @property
    def contests(self) -> list[Contest]:
        return [contest(arm, self.of(arm), *rule) for arm in self.arms for rule in CONTESTS]

    def as_json(self) -> dict[str, Any]:
        return {
            "paper_ratio": RATIO,
            "contests": [each.as_json() for each in self.contests],
            "configurations": [each.as_json() for each in self.entries],
            "left_out": list(self.study.left_out),
        }


def contest(
    arm: Arm, findings: Sequence[Finding], measure: Measure, least_success: float
) -> Contest:
    def best(matches_moments: bool) -> Finding | None:
        kin = [each for each in findings if bool(each.entry.order) == matches_moments]
        able = [each for each in kin if (each.mean(measures.SUCCESS) or 0) >= least_success]
        measured = [each for each in able if each.mean(measure) is not None]
        return max(measured, key=lambda each: each.mean(measure) or 0, default=None)

    return Contest(arm, measure, least_success, best(True), best(False))


def measure_study(
    conditions: Sequence[Condition],
    sampling: Sampling,
    watcher: Callable[[int, int], None] = lambda done, total: None,
) -> Findings:
    """Evaluate the finished runs. Others in the same folder play no part."""
    left_out: list[str] = []
    entries = []
    done, total = 0, sum(len(condition.trials) for condition in conditions)
    for condition in conditions:
        try:
            entries.append(_measure(condition, sampling, left_out))
        except ObbyError as error:
            left_out.append(f"{_label(condition)}: {error}")
        watcher(done := done + len(condition.trials), total)
    if not entries:
        raise ObbyError("no run can be reported on: " + "; ".join(left_out))
    level = entries[0].configuration.seeds[0].source.level
    comparison = Comparison(level.key, level.name, [each.configuration for each in entries])
    return Findings(Study([comparison], sampling, list(dict.fromkeys(left_out))), entries)


def _measure(condition: Condition, sampling: Sampling, left_out: list[str]) -> Finding:
    folders = [trial.folder for trial in condition.trials if state_of(trial) == "finished"]
    left_out += [
        f"{trial.folder} is not finished"
        for trial in condition.trials
        if trial.folder not in folders
    ]
    study = load_study(folders, **asdict(sampling))
    left_out += study.left_out
    (usual,) = study.levels[0].configurations
    seeds = [_with_own_figures(seed, sampling, left_out) for seed in usual.seeds]
    return Finding(
        condition.arm, condition.entry, replace(usual, label=_label(condition), seeds=seeds)
    )


def _label(condition: Condition) -> str:
    return f"{condition.entry.name}, {condition.arm.form} arm"


def _with_own_figures(seed: Seed, sampling: Sampling, left_out: list[str]) -> Seed:
    distances = checkpoint_distances(seed.source, sampling, left_out)
    figures = {PAPER_DTW.key: fmean(distances) if distances else None}
    figures[CHECKPOINTS.key] = len(distances)
    moments = zip(LOSSES, (measures.ENTROPY, *measures.MOMENTS), strict=True)
    for power, (loss, moment) in enumerate(moments, start=1):
        figures[loss.key] = ((seed.figures[moment.key] or 0) - math.factorial(power)) ** 2
    return replace(seed, figures=seed.figures | figures)


def checkpoint_distances(source: Source, sampling: Sampling, left_out: list[str]) -> list[float]:
    """The mean pairwise DTW of 25 successful episodes, at each checkpoint that gives so many."""
    course = Course(source.policy, source.run.scenes(source.level))
    distance = dtw_distance(sampling.dtw)
    tries = sorted({min(FIRST_TRY, sampling.episodes), sampling.episodes})
    players = [course.player(episodes, sampling.device) for episodes in tries]
    distances = []
    for policy, _, seed in early_policies(source, sampling, left_out):
        paths = _winning_paths(players, policy, seed)
        distances.append(mean_pairwise(paths, distance))
    return [each for each in distances if each is not None]


def _winning_paths(players: Sequence[Player], policy: Actor, seed: int) -> list[Path3D]:
    """As many as the paper takes, or else none."""
    for player in players:
        paths = [episode.positions for episode in player.play(policy, seed) if episode.won]
        if len(paths) >= PATHS:
            return paths[:PATHS]
        if not paths:
            break
    return []
