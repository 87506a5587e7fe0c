"""The runs of the entropy study: the paper's 13 configurations, for each form of `moments`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from obbydsl.lookup import BUNDLED
from obbyrl.reproduce.entropy_paper import ENTRIES, Entry
from obbyrl.sweep import Grid, Trial, plan_sweep

LEVEL = BUNDLED / "starter" / "lava_field.obby"


PPO = {
    "worlds": 2048,
    "warm_up": 1_000_000,
    "horizon": 16,
    "minibatches": 4,
    "epochs": 1,
    "learning_rate": 0.006,
    "anneal": True,
    "discount": 0.99,
    "gae_lambda": 0.95,
    "normalise_advantages": True,
    "clip": 0.2,
    "kl_weight": 0.0,
    "value_weight": 6.0,
    "max_gradient_norm": 0.5,
    "width": 64,
    "layers": 2,
}
"""Spelled out, so that a change to the defaults does not change the study."""


@dataclass(frozen=True)
class Arm:
    """A form of the loss, and the PPO settings that it shares with the bonuses that it rivals."""

    form: str
    steps: int
    changes: Mapping[str, Any]
    """To `PPO`."""

    def objective(self, entry: Entry) -> dict[str, Any]:
        if not entry.order:
            return {"name": "bonus", "weight": entry.weight}
        return {"name": "moments", "weight": entry.weight, "order": entry.order, "form": self.form}


# The literal loss swamps the reward's gradient. It learns only in many small updates, and slowly.
ARMS = (
    Arm("relative", 4_000_000, {}),
    Arm("literal", 10_000_000, {"learning_rate": 0.001, "minibatches": 16}),
)


@dataclass(frozen=True)
class Size:
    seeds: Sequence[int]
    share: float = 1.0
    """Of each arm's steps."""
    steps: int | None = None
    """For every run, in place of that."""

    def steps_in(self, arm: Arm) -> int:
        return round(self.share * arm.steps) if self.steps is None else self.steps


FULL = Size(seeds=range(5))
QUICK = Size(seeds=range(2), share=0.2)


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
        settings = {**PPO, **arm.changes, "steps": size.steps_in(arm)}
        axes = {name: [value] for name, value in settings.items()}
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
