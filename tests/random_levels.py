"""Seeded levels that crowd every shape and behaviour around the character, and a check on it."""

from functools import cache

import numpy as np
import warp as wp
from pydantic import ValidationError

from obbydsl.compile.layout import FEATURE_NAMES, SOLID, Model
from obbydsl.scene import Character, Move, Part, Scene, Spin
from obbydsl.sim import ACTION_SIZES
from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.motion import body_now, is_present
from obbydsl.sim.kernels.shapes import gap_between
from obbydsl.sim.kernels.state import States, has, open_world

EVERY_FEATURE = sum(FEATURE_NAMES)
TOLERANCE = 0.05
"""Overlap by less than this, in studs, is contact."""

SHAPES = ("block", "block", "cylinder", "ball", "wedge", "truss")


def random_geometry(rng, spread):
    shape = SHAPES[rng.integers(len(SHAPES))]
    x, y, z = np.exp(rng.uniform(np.log(0.1), np.log(14), 3)).tolist()
    size = {"ball": (x, x, x), "cylinder": (x, y, x)}.get(shape, (x, y, z))
    rotations = (
        (0, 0, 0),
        tuple(rng.integers(4, size=3) * 90.0),
        (0, rng.uniform(0, 360), 0),
        tuple(rng.uniform(0, 360, 3)),
    )
    position = (rng.uniform(-spread, spread), rng.uniform(0, 9), rng.uniform(-spread, spread))
    return {
        "shape": shape,
        "size": size,
        "rotation": rotations[rng.integers(4)],
        "position": position,
    }


def random_motion(rng, position):
    timing = {
        "duration": rng.uniform(0.4, 6),
        "repeat": ("back_and_forth", "loop", "once")[rng.integers(3)],
        "phase": rng.random(),
        "easing": ("linear", "smooth")[rng.integers(2)],
        "when": ("key",) if rng.random() < 0.2 else (),
    }
    if rng.random() < 0.5:
        return Move(by=tuple(rng.uniform(-15, 15, 3)), **timing)
    axis = (0, 1, 0) if rng.random() < 0.5 else tuple(rng.normal(size=3))
    return Spin(axis=axis, pivot=tuple(position + rng.uniform(-3, 3, 3)), **timing)


def random_behaviours(rng, position):
    choices = {
        "motions": tuple(random_motion(rng, position) for _ in range(rng.integers(1, 3))),
        "kill": True,
        "solid": False,
        "checkpoint": {"respawn": True},
        "conveyor": {"velocity": tuple(rng.uniform(-60, 60, 3))},
        "bounce": {"height": rng.uniform(2, 200)},
        "speed_pad": {"speed": rng.uniform(20, 120)},
        "jump_pad": {"height": rng.uniform(1, 60)},
        "ice": {},
        "fade": {"delay": 0.3, "gone": 0.7},
        "blink": {"period": rng.uniform(0.5, 3)},
        "teleport": {"to": f"part{rng.integers(5)}"},
        "door": {"when": ("key",)},
    }
    odds = {"motions": 0.3}
    return {name: value for name, value in choices.items() if rng.random() < odds.get(name, 0.05)}


def random_level(seed, *, lively=True, count=40, spread=20):
    rng = np.random.default_rng(seed)
    parts = [
        Part(name="spawn", spawn=True, position=(0, 24, 0), size=(2, 1, 2)),
        Part(name="floor", position=(0, 0, 0), size=(3 * spread, 0.1, 3 * spread)),
        Part(name="goal", goal=True, position=(0, 0, 200), size=(1, 1, 1)),
    ]
    while len(parts) < count + 3:
        geometry = random_geometry(rng, spread)
        behaviours = random_behaviours(rng, geometry["position"]) if lively else {}
        try:
            parts.append(Part(name=f"part{len(parts) - 3}", **geometry, **behaviours))
        except ValidationError as error:
            assert "over the limit" in str(error)
    if not lively:
        return Scene(parts=parts, time_limit=20)
    parts.append(Part(name="key", position=(4, 0, 4), size=(8, 1, 8), button={"mode": "timed"}))
    for number in range(rng.integers(3)):
        position, size = (-6 + 9 * number, 18, -6), tuple(rng.uniform(1, 6, 3))
        parts.append(Part(name=f"crate{number}", pushable=True, position=position, size=size))
    body = Character(size=tuple(rng.uniform(1, 6, 3))) if rng.random() < 0.3 else Character()
    return Scene(parts=parts, time_limit=20, character=body)


def wandering(seed, worlds, steps):
    """Random actions that mostly repeat, so that the character gets about."""
    rng = np.random.default_rng(seed)
    actions = np.zeros((worlds, 4), dtype=np.int32)
    for _ in range(steps):
        changing = rng.random(worlds) < 0.2
        fresh = rng.integers(0, ACTION_SIZES, (np.count_nonzero(changing), 4))
        fresh[:, 0] |= rng.random(len(fresh)) < 0.7
        fresh[:, 2:] *= rng.random((len(fresh), 2)) < 0.5
        actions[changing] = fresh
        yield actions


@cache
def gap_kernel():
    def nearest_solid(model: Model, states: States, gaps: wp.array[float]):
        index = wp.tid()
        world = open_world(model, states, index, EVERY_FEATURE)
        gaps[index] = 1.0e9
        for number in range(world.level.part_count):
            part = world.level.first_part + number
            body = body_now(world, part)
            if has(body.flags, SOLID) and is_present(world, part, body.flags):
                offset = world.character.position - body.centre
                gap = gap_between(world, body, offset, world.level.half)
                gaps[index] = wp.min(gaps[index], gap.distance)

    return specialised_kernel(nearest_solid)


def gaps_to_solids(sim):
    """For each world, the character's gap to the nearest solid part, with no broad phase."""
    gaps = wp.zeros(sim.worlds, dtype=float, device=sim.device)
    wp.launch(gap_kernel(), sim.worlds, [sim.model, sim.batch.states, gaps], device=sim.device)
    return gaps.numpy()
