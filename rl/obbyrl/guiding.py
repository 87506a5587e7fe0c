"""Searching for the routes that a run's settings call for, before the run is written."""

from collections.abc import Sequence
from dataclasses import replace

from obbydsl.scene import ObjectiveChoice, Training
from obbyrl.curriculum import find_guides
from obbyrl.curriculum.guides import is_guided, routes_to_find
from obbyrl.incentives.following import complete_tracker
from obbyrl.levels import Family
from obbyrl.runs.manifest import Manifest


def with_guides(
    families: Sequence[Family], manifest: Manifest, threads: int | None = None
) -> list[Family]:
    plans = {
        level.key: (policy.settings, level.objective)
        for policy in manifest.policies
        for level in policy.levels
    }
    return [_guided(family, *plans[family.key], threads) for family in families]


def _guided(
    family: Family, settings: Training, objective: ObjectiveChoice, threads: int | None
) -> Family:
    if objective.name == "routes":
        for scene in family.scenes:
            complete_tracker(scene)  # So that too many routes are refused before any writing.
    if not is_guided(settings, objective):
        return family
    guides = find_guides(family.scenes, settings, threads, routes_to_find(objective))
    return replace(family, guides=guides)
