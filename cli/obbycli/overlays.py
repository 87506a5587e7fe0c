"""What the solver and a training run have to show over a level."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from obbydsl.errors import UsageError

if TYPE_CHECKING:
    from obbydsl.recording import Ending, Recording
    from obbydsl.scene import Scene
    from obbydsl.view import Overlay


def solver_overlay(scene: "Scene", routes: int, reach: bool, seconds: float) -> "Overlay":
    from obbydsl.solve import solve
    from obbydsl.view import Overlay
    from obbydsl.view.overlay import SPOT_COLOR
    from obbydsl.view.palette import rgba

    if routes > 1:
        from obbydsl.solve.enumeration import find_routes

        answer = find_routes(scene, limit=routes, seconds=seconds)
    else:
        answer = solve(scene, seconds=seconds)
    found = answer.routes[:routes]
    labels = [f"route {n}: {route.seconds:.1f} s" for n, route in enumerate(found, start=1)]
    overlay = Overlay.by_label([route.path for route in found], labels)
    notes = [] if answer.solved else [("no route found", rgba(SPOT_COLOR, 0.0))]
    if reach or not answer.solved:
        overlay = replace(overlay, spots=answer.reach.points.astype(float))
        notes.append(("reached by the search", rgba(SPOT_COLOR)))
    return replace(overlay, legend=(*overlay.legend, *notes))


def run_recording(folder: Path, name: str | None, episodes: int, variant: int) -> "Recording":
    """Fresh episodes of a run's agent in its level of some name, or in its only one."""
    from obbydsl.recording import Recording, Take
    from obbyrl import evaluate

    evaluations = evaluate(folder, episodes=episodes)
    matches = [
        found
        for found in evaluations
        if name is None or name in (found.name, found.episodes[0].scene.name)
    ]
    if len(matches) != 1:
        known = ", ".join(found.name for found in evaluations)
        wanted = f"no level `{name}`" if name else "several levels, so pick one with --level"
        raise UsageError(f"the run {folder} has {wanted}; its levels are: {known}")
    chosen = matches[0].episodes
    played = sorted({episode.scene.variant for episode in chosen})
    if len(played) > 1 or variant:
        chosen = [episode for episode in chosen if episode.scene.variant == variant]
    if not chosen:
        raise UsageError(f"the agent played the variants {played}, and not {variant}")
    takes = []
    for episode in chosen:
        outcome = cast("Ending", episode.outcome.name.lower())
        takes.append(Take.of(outcome.replace("_", " "), episode.actions, outcome))
    return Recording(scene=chosen[0].scene, takes=tuple(takes))
