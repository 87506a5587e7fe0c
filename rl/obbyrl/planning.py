"""From levels and settings to the description of a run. Every fault shows before any writing."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from obbydsl.compile import ObservationLayout
from obbydsl.compile.sensors import shared_sensors
from obbydsl.errors import UsageError
from obbyrl.hardware import policy_precision
from obbyrl.kernels.heads import OUTPUTS
from obbyrl.levels import Family
from obbyrl.runs.manifest import (
    LevelRecord,
    Manifest,
    PolicyRecord,
    device_description,
    software_versions,
)
from obbyrl.settings import Experiment, Given, objective_for, policy_settings, settings_for

MAX_NUMBERS = 1 << 31
"""That a rollout and a minibatch hold together: 8 GB in float32."""


def plan_run(
    families: Sequence[Family],
    experiment: Experiment,
    flags: Given,
    params: Mapping[str, object],
    shared: bool,
    device: Any,
) -> Manifest:
    given = {family.key: settings_for(family, experiment, flags) for family in families}
    groups = {"shared": families} if shared else {family.key: [family] for family in families}
    policies = [_plan_policy(key, group, given, device) for key, group in groups.items()]
    return new_manifest(policies, params, device)


def new_manifest(
    policies: Sequence[PolicyRecord], params: Mapping[str, object], device: Any
) -> Manifest:
    return Manifest(
        algorithm="world_model" if policies[0].world_model else "ppo",
        created=datetime.now(UTC),
        software=software_versions(),
        device=device_description(device),
        params=dict(params),
        policies=tuple(policies),
    )


def _plan_policy(
    key: str, families: Sequence[Family], given: Mapping[str, Given], device: Any
) -> PolicyRecord:
    settings = policy_settings({family.key: given[family.key] for family in families})
    levels = [
        LevelRecord(
            key=each.key,
            name=each.name,
            objective=objective_for(each, given[each.key]),
            source=next(iter(each.source_places().values()), None),
        )
        for each in families
    ]
    policy = PolicyRecord(
        key=key,
        settings=settings,
        sensors=shared_sensors([scene for family in families for scene in family.scenes]),
        levels=tuple(levels),
        precision=policy_precision(settings, device),
    )
    _check_size(policy)
    return policy


def _check_size(policy: PolicyRecord) -> None:
    settings = policy.settings
    recorded = 2 * (ObservationLayout(policy.sensors).size + OUTPUTS)
    hidden = 2 * settings.width * settings.layers // min(settings.minibatches, settings.horizon)
    numbers = settings.worlds * settings.horizon * (recorded + hidden)
    if numbers > MAX_NUMBERS:
        raise UsageError(
            f"training `{policy.key}` would hold {numbers:,} numbers at once, over the limit of "
            f"{MAX_NUMBERS:,}: lower `worlds`, `horizon` or `width`"
        )
