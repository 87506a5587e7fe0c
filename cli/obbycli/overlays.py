"""What the solver and a training run have to show over a level."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from obbydsl.errors import UsageError

if TYPE_CHECKING:
    from obbydsl.recording import Ending, Recording
    from obbydsl.scene import Scene
    from obbydsl.view import Overlay
    from obbyrl.evaluation import Episode, Evaluation

OVERLAY_EPISODES = 100


def solver_overlay(
    routes: int, reach: bool, seconds: float, scene: Scene, cancelled: Callable[[], bool]
) -> Overlay:
    from obbydsl.solve import solve
    from obbydsl.view import Overlay
    from obbydsl.view.overlay import SPOT_COLOR
    from obbydsl.view.palette import rgba

    if routes > 1:
        from obbydsl.solve.enumeration import find_routes

        answer = find_routes(scene, limit=routes, seconds=seconds, cancelled=cancelled)
    else:
        answer = solve(scene, seconds=seconds, cancelled=cancelled)
    found = answer.routes[:routes]
    labels = [f"route {n}: {route.seconds:.1f} s" for n, route in enumerate(found, start=1)]
    overlay = Overlay.by_label([route.path for route in found], labels)
    notes = [] if answer.solved else [("no route found", rgba(SPOT_COLOR, 0.0))]
    if reach or not answer.solved:
        overlay = replace(overlay, spots=answer.reach.points.astype(float))
        notes.append(("reached by the search", rgba(SPOT_COLOR)))
    return replace(overlay, legend=(*overlay.legend, *notes))


def run_overlay(folder: Path, scene: Scene, _cancelled: Callable[[], bool]) -> Overlay:
    """The paths of a run's agent in a level, which it need not have been trained on."""
    from obbydsl.view import Overlay
    from obbyrl import evaluate

    evaluations = evaluate(folder, [scene], episodes=OVERLAY_EPISODES)
    name = scene.name if len(evaluations) > 1 else None
    episodes = _pick(evaluations, name, folder).episodes
    return Overlay.by_label([e.positions for e in episodes], [_label(e) for e in episodes])


def run_recording(
    folder: Path, name: str | None, episodes: int, variant: int | None, route: str | None
) -> Recording:
    """Fresh episodes of a run's agent in its level of some name, or in its only one."""
    from obbydsl.recording import Recording, Take
    from obbyrl import evaluate

    variants = None if variant is None else [variant]
    evaluations = evaluate(folder, episodes=episodes, variants=variants, route=route)
    played = _pick(evaluations, name, folder).episodes
    scene = played[0].scene
    takes = [
        Take.of(_label(episode), episode.actions, cast("Ending", episode.outcome.name.lower()))
        for episode in played
        if episode.scene == scene
    ]
    return Recording(scene=scene, takes=tuple(takes))


def _pick(evaluations: list[Evaluation], name: str | None, folder: Path) -> Evaluation:
    """A run may hold a policy for each of its levels."""
    if name is None and len(evaluations) == 1:
        return evaluations[0]
    for names in ([found.policy for found in evaluations], [found.name for found in evaluations]):
        keys = [_plain(known) for known in names]
        if name is not None and keys.count(_plain(name)) == 1:
            return evaluations[keys.index(_plain(name))]
    known = ", ".join(dict.fromkeys(found.name for found in evaluations))
    if name is None:
        raise UsageError(f"the run {folder} has several levels; pick one with --level: {known}")
    raise UsageError(f"the run {folder} has no one policy for `{name}`; it has: {known}")


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _label(episode: Episode) -> str:
    return episode.outcome.name.lower().replace("_", " ")
