"""Evaluating the policies of a run."""

import logging
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from obbydsl.compile import ObservationLayout
from obbydsl.errors import UsageError
from obbyrl.evaluation.actors import Actor, actor_of
from obbyrl.evaluation.course import Course
from obbyrl.evaluation.dtw import dtw_distance
from obbyrl.evaluation.summary import Evaluation
from obbyrl.hardware import learner_device, torch_device
from obbyrl.levels import Targets, load_families
from obbyrl.policy import Policy
from obbyrl.route_codes import RouteCodes
from obbyrl.runs import Run
from obbyrl.runs.checkpoints import read_checkpoint
from obbyrl.runs.manifest import PolicyRecord
from obbyrl.worldmodel.acting import AgentActor
from obbyrl.worldmodel.storage import load_agent

MAX_EPISODES = 20_000

logger = logging.getLogger("obby")


def load_policy(
    run: Run,
    record: PolicyRecord,
    checkpoint: int | None = None,
    device: Any = "cpu",
    route: str | None = None,
) -> tuple[Actor, int]:
    """A run's policy in float32, and the number of steps that it had trained for."""
    saved = read_checkpoint(run.checkpoints(record).find(checkpoint))
    if record.world_model:
        if route is not None:
            raise UsageError("a policy that learned in a world model cannot be asked for a route")
        agent = load_agent(run, record, record.world_model, saved, device)
        return AgentActor(agent), saved.status.steps
    senses, settings = ObservationLayout(record.sensors).size, record.settings
    place = torch_device(learner_device(device))
    codes = RouteCodes(guide for level in record.levels for guide in run.guides(record, level))
    policy = Policy(senses, settings.width, settings.layers, device=place, code_width=codes.width)
    policy.load(saved.arrays)
    guides = (pair for level in record.levels for pair in run.task(record, level).guided_scenes())
    return actor_of(policy, guides, route), saved.status.steps


def check_sampling(episodes: int, dtw: str) -> None:
    if not 1 <= episodes <= MAX_EPISODES:
        raise UsageError(f"the number of episodes must be from 1 to {MAX_EPISODES:,}")
    dtw_distance(dtw)


def evaluate(
    run: Run | str | Path,
    levels: Targets | None = None,
    *,
    params: Mapping[str, object] | None = None,
    variants: Iterable[int] | None = None,
    episodes: int = 1000,
    checkpoint: int | None = None,
    route: str | int | None = None,
    dtw: str = "exact",
    seed: int = 0,
    device: Any = "auto",
) -> list[Evaluation]:
    """Sample episodes of each policy on the levels that it trained on, or else on `levels`.

    `params` and `variants` build either kind anew. `checkpoint` is a milestone's number, from 1;
    by default, the latest is used. A level's episodes are shared among its variants, each of which
    gets at least one. `route` asks a `routes` policy for one, by its number or its description.
    """
    run = run if isinstance(run, Run) else Run.open(run)
    check_sampling(episodes, dtw)
    numbers = [0] if variants is None else list(variants)
    if not numbers:
        raise UsageError("at least one variant is needed")
    others = [each.scenes for each in load_families(levels, params, numbers)] if levels else []

    asked = None if route is None else str(route)
    evaluations = []
    for record in _trained(run, checkpoint):
        policy, steps = load_policy(run, record, checkpoint, device, asked)
        searched = run.search_steps(record)
        own = map(run.scenes, record.levels)
        if params or variants is not None:
            own = map(partial(run.rebuild, params=params or {}, variants=numbers), record.levels)
        for scenes in others or own:
            played = Course(record, scenes).player(episodes, device).play(policy, seed)
            evaluations.append(Evaluation(scenes[0].name, record.key, steps, played, dtw, searched))
    return evaluations


def _trained(run: Run, checkpoint: int | None) -> list[PolicyRecord]:
    """An unfinished run gives the policies that have the checkpoint. If none has, that fails."""
    ready: list[PolicyRecord] = []
    lacking: list[PolicyRecord] = []
    for record in run.manifest.policies:
        saved = run.checkpoints(record)
        has_it = saved.newest() and len(saved.milestones()) >= (checkpoint or 0)
        (ready if has_it else lacking).append(record)
    if ready and lacking:
        names = ", ".join(record.key for record in lacking)
        logger.warning("Left out, since they have no such checkpoint: %s", names)
    return ready or lacking
