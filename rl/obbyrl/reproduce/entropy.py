"""The runs of the entropy study: the paper's 13 configurations, for each form of `moments`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from obbydsl.lookup import BUNDLED
from obbyrl.reproduce.entropy_paper import ENTRIES, Entry
from obbyrl.sweep import Grid, Trial, plan_sweep

LEVEL = BUNDLED / "starter" / "lava_field.obby"


@dataclass(frozen=True)
class Size:
    steps: int | str
    """For each run."""
    seeds: Sequence[int]


FULL = Size(steps=8_000_000, seeds=range(5))
QUICK = Size(steps=2_000_000, seeds=range(2))


@dataclass(frozen=True)
class Arm:
    """A form of the loss, and the PPO settings that it shares with the bonuses that it rivals."""

    form: str
    settings: Mapping[str, Any]

    def objective(self, entry: Entry) -> dict[str, Any]:
        if not entry.order:
            return {"name": "bonus", "weight": entry.weight}
        return {"name": "moments", "weight": entry.weight, "order": entry.order, "form": self.form}


ARMS = (Arm("relative", {}), Arm("literal", {"learning_rate": 0.001}))


@dataclass(frozen=True)
class Condition:
    """An entry of the paper's table in one arm, with a run for each seed."""

    arm: Arm
    entry: Entry
    trials: Sequence[Trial]


def plan_study(out: Path, size: Size = FULL) -> list[Condition]:
    """Each arm is a sweep in `out/FORM`."""
    conditions = []
    for arm in ARMS:
        axes = {name: [value] for name, value in {**arm.settings, "steps": size.steps}.items()}
        axes |= {"seed": list(size.seeds), "objective": list(map(arm.objective, ENTRIES))}
        trials = plan_sweep(Grid([LEVEL], axes), out / arm.form)
        for entry in ENTRIES:
            own = [trial for trial in trials if _trains(trial, arm.objective(entry))]
            conditions.append(Condition(arm, entry, own))
    return conditions


def trials_of(conditions: Sequence[Condition]) -> list[Trial]:
    """Seeds vary slowest, as in any sweep."""
    trials = [trial for condition in conditions for trial in condition.trials]
    return sorted(trials, key=lambda trial: trial.policy.settings.seed)


def _trains(trial: Trial, objective: Mapping[str, Any]) -> bool:
    choice = trial.policy.levels[0].objective
    return objective.items() <= {"name": choice.name, **choice.parameters}.items()
