"""An answer in words, and as JSON."""

from obbydsl.scene import Part, Scene
from obbydsl.solve.answer import Answer
from obbydsl.solve.difficulty import Difficulty, Hurdle, Judge, rate_level
from obbydsl.solve.expectations import abridged, describe
from obbydsl.solve.reach import mention
from obbydsl.solve.route import Route
from obbydsl.words import counted

HARDEST_SHOWN = 5
WORTH_SHOWING = 0.995


def answer_lines(scene: Scene, answer: Answer) -> list[str]:
    """A headline, and the details under it."""
    subject = " ".join(filter(None, [_title(scene), str(answer.constraints)]))
    effort = f"{answer.search_seconds:.2f} s and {answer.effort}"
    if not answer.solved:
        return [
            f"No route found through {subject}.",
            f"The search {answer.dead_end}.",
            f"It spent {effort}, and kept {answer.cells:,} states. More time may find a way.",
        ]
    first = answer.routes[0]
    if first.label is not None:
        count = counted(len(answer.routes), "route")
        judge = Judge(scene)
        lines = [
            f"{number:3}. {route.label} ({route.seconds:.1f} s, {judge.rate(route).rating})"
            for number, route in enumerate(answer.routes, 1)
        ]
        return [f"Found {count} through {subject}, in {effort}.", *lines]
    lines = [f"Solved {subject}, in {effort}.", f"Route of {describe(first)}"]
    if skipped := first.skipped:
        lines.append(
            f"It skips {counted(len(skipped), 'checkpoint')}: {', '.join(abridged(skipped))}"
        )
    return lines + _difficulty_lines(rate_level(answer))


def answer_json(scene: Scene, answer: Answer) -> dict[str, object]:
    dead_end = answer.dead_end
    routes, difficulty = [], None
    if answer.solved:
        judge = Judge(scene)
        ratings = list(map(judge.rate, answer.routes))
        routes = list(map(_route_json, answer.routes, ratings, strict=True))
        difficulty = _difficulty_json(judge.gentlest(answer, ratings[0]))
    return {
        "solved": answer.solved,
        "search_seconds": answer.search_seconds,
        "routes": routes,
        "difficulty": difficulty,
        "level": scene.name,
        "variant": scene.variant,
        "constraints": answer.constraints.model_dump(mode="json"),
        "steps": answer.steps,
        "cells": answer.cells,
        "reached": answer.reach.parts,
        "farthest_reached": _part_json(dead_end.farthest) if dead_end else None,
        "first_not_reached": _part_json(dead_end.missed) if dead_end else None,
        "hint": dead_end.hint if dead_end else None,
    }


def _title(scene: Scene) -> str:
    return f"{scene.name} (variant {scene.variant})" if scene.variant else scene.name


def _difficulty_lines(difficulty: Difficulty) -> list[str]:
    lines = [
        f"Difficulty: {difficulty.rating}. On the gentlest way found, {difficulty.survival:.0%} "
        f"of runs survive timing errors of {difficulty.noise * 1000:.0f} ms."
    ]
    hardest = sorted(difficulty.hurdles, key=lambda hurdle: hurdle.survival)[:HARDEST_SHOWN]
    for hurdle in hardest:
        if hurdle.survival < WORTH_SHOWING:
            where = f"from {mention(hurdle.start)} to {mention(hurdle.end)}"
            if hurdle.start is hurdle.end:
                where = f"on {mention(hurdle.start)}"
            window = f"a window of {hurdle.window * 1000:.0f} ms"
            lines.append(f"  {hurdle.survival:4.0%}  {hurdle.kind} {where}: {window}")
    return lines


def _route_json(route: Route, difficulty: Difficulty) -> dict[str, object]:
    return {
        "label": route.label.description if route.label else None,
        "seconds": route.seconds,
        "jumps": route.jumps,
        "parts": route.parts,
        "skipped": route.skipped,
        "actions": route.actions.tolist(),
        "path": route.path.astype(float).round(3).tolist(),
        "difficulty": _difficulty_json(difficulty),
    }


def _difficulty_json(difficulty: Difficulty) -> dict[str, object]:
    return {
        "rating": difficulty.rating,
        "survival": difficulty.survival,
        "noise_seconds": difficulty.noise,
        "hurdles": [_hurdle_json(hurdle) for hurdle in difficulty.hurdles],
    }


def _hurdle_json(hurdle: Hurdle) -> dict[str, object]:
    return {
        "kind": hurdle.kind,
        "from": _part_json(hurdle.start),
        "to": _part_json(hurdle.end),
        "at_seconds": hurdle.seconds,
        "window_seconds": hurdle.window,
        "survival": hurdle.survival,
        "rating": hurdle.rating,
    }


def _part_json(part: Part) -> dict[str, object]:
    return {"name": part.name, **(part.source.model_dump() if part.source else {})}
