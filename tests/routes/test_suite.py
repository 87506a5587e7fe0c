"""The bundled `routes` levels: search finds their known routes, and gates agree with the labels."""

import itertools

import numpy as np
import pytest

from obbydsl import find_level, find_levels, load_level, parse_level
from obbydsl.routes import RouteLabeller
from obbydsl.solve.enumeration import find_routes


def across(*parts):
    """A gate across the middle of each of these parts, which is wider than the part."""
    return [f"on: {part}, size: ({part}.size.x + 9, 8, 1)" for part in parts]


def beside(column):
    return [f"on: hall, ahead: {22 * column - 22}, right: {x}, size: (20, 8, 1)" for x in (-12, 12)]


# Each level's stages. A route passes one gate of each stage, and any combination is a route.
STAGES = {
    "two_bridges": [across("plank", "stone[1]")],
    "high_road": [["on: low_road, size: (8, 3, 1)", "on: high_road, size: (30, 8, 1)"]],
    "ferry_or_bridge": [[*across("bridge"), "on: ferry.deck, ahead: 10, size: (16, 8, 1)"]],
    "trident": [across("lane[0]", "lane[1]", "lane[2]")],
    "delta": [across("mouth[0][0]", "mouth[0][1]", "mouth[1][0]", "mouth[1][1]")],
    "colonnade": [beside(column) for column in range(3)],
    "crossings": [
        across(*(f"{river}.bridge[{i}]" for i in range(count)))
        for river, count in [("first", 2), ("second", 3), ("third", 2), ("fourth", 2)]
    ],
}


def with_gates(level):
    """The level with gates added, and the gates of each of its routes."""
    lines = [find_level(level).read_text(encoding="utf-8")]
    names = []
    for stage, gates in enumerate(STAGES[level]):
        names.append([f"gate_{stage}_{number}" for number in range(len(gates))])
        lines += [f"gate {name} {{ {gate} }}" for name, gate in zip(names[-1], gates, strict=True)]
    return parse_level("\n".join(lines)), set(itertools.product(*names))


def gates_crossed(scene, path):
    """The gates whose rectangles the feet cross, by plain geometry and with no route network."""
    crossed = []
    for gate in (part for part in scene.parts if part.gate):
        turn = np.radians(gate.rotation[1])
        x, y, z = (path - gate.position).T
        side, depth = x * np.cos(turn) - z * np.sin(turn), x * np.sin(turn) + z * np.cos(turn)
        within = (abs(side) < gate.size[0] / 2) & (abs(y) < gate.size[1] / 2 + 0.1)
        if np.sum(within[1:] & ((depth[1:] > 0) != (depth[:-1] > 0))) % 2:
            crossed.append(gate.name)
    return tuple(crossed)


def test_every_level_of_the_suite_has_gates_here():
    assert {path.stem for path in find_levels(["routes"])} == set(STAGES)


@pytest.mark.parametrize("level", STAGES)
def test_search_finds_just_the_known_routes_for_five_seeds(level):
    scene = load_level(level)
    gated, known = with_gates(level)
    assert [claim.count for claim in scene.expectations if claim.count] == [len(known)]
    by_gates = RouteLabeller(gated)
    pairs = set()
    for seed in range(5):
        routes = find_routes(scene, limit=100, seed=seed, steps=10**7, shorten=False).routes
        labels = by_gates.label_all((route.path, route.ground) for route in routes)
        assert sorted(label.choices for label in labels) == sorted(known)
        pairs.update(zip((route.label for route in routes), labels, strict=True))
    assert len(pairs) == len(known)


@pytest.mark.parametrize("level", STAGES)
def test_shortened_routes_cross_the_gates_of_the_known_routes(level):
    gated, known = with_gates(level)
    routes = find_routes(load_level(level), limit=100, steps=10**7).routes
    assert sorted(gates_crossed(gated, route.path) for route in routes) == sorted(known)
