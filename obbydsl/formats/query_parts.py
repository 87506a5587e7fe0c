"""Turns one part of a solvability query into a part of a scene."""

import math
from typing import Any

from obbydsl.formats.query_file import ORIGIN, ROTATIONS, TRANSLATIONS, Behaviour, Query
from obbydsl.scene import Bounce, Button, Character, Conveyor, Move, Part, Spin
from obbydsl.scene.base import MAX_CRATE_SIZE, MAX_PART_SPEED, MAX_SECONDS, Vec3
from obbydsl.scene.geometry import (
    add,
    compose,
    corners,
    dot,
    rotation_angles,
    rotation_matrix,
    rounded,
    scale,
    subtract,
    transform,
)
from obbydsl.scene.motion import top_speed

SHAPES = {"Cylinder": "cylinder", "Ball": "ball", "Wedge": "wedge"}
AXES = {"right": (1.0, 0.0, 0.0), "up": (0.0, 1.0, 0.0), "forward": (0.0, 0.0, -1.0)}
BOXES = (
    *("Spawn", "Checkpoint", "Goal", "Waypoint", "Truss"),
    *("Trampoline", "Conveyor", "PressState", "Unanchored"),
)
"""Behaviours that make a part a box, whatever its type."""

PLAIN: dict[str, dict[str, Any]] = {
    "Spawn": {"spawn": True},
    "Checkpoint": {"goal": True},
    "Goal": {"goal": True},
    "Truss": {"shape": "truss"},
    "NoCollide": {"solid": False},
    "PressState": {"button": Button(mode="latched")},
    "HoldState": {"button": Button(mode="held")},
    "Avoid": {"color": "#ff8c00", "transparency": 0.6},
    "Waypoint": {"color": "#30c0ff"},
    "Carry": {},  # Every part that moves carries.
}
IGNORED_THERE = ("Velocity", "Friction", "Disappear")
FULL_HEALTH = 100
DIGITS = 6
TOP_SPEED = MAX_PART_SPEED - 1e-3


def _tidy(vector: Vec3) -> Vec3:
    return rounded(vector, DIGITS)


class PartReader:
    def __init__(self, name: str, query: Query, notes: list[str]) -> None:
        self._name = name
        self._query = query
        self._entry = entry = query.level_json[name]
        self._notes = notes
        self._matrix = rotation_matrix(entry.orientation)
        self._fields: dict[str, Any] = {
            "name": name,
            "position": entry.position,
            "size": entry.size,
            "rotation": entry.orientation,
        }

    def read(self) -> Part:
        if self._entry.type in SHAPES and not self._entry.has(*BOXES):
            self._read_shape(SHAPES[self._entry.type])
        motions = [each for each in self._entry.behaviors if each.name in TRANSLATIONS + ROTATIONS]
        for behaviour in self._entry.behaviors:
            if behaviour not in motions:
                self._read_behaviour(behaviour)
        for behaviour in motions[:-1]:
            self._note(f"{behaviour.name} is left out: only a part's last motion counts")
        if motions:
            self._read_motion(motions[-1])
        if self._entry.has("Unanchored"):
            self._read_crate()
        return Part(**self._fields)

    def _note(self, text: str) -> None:
        self._notes.append(f"`{self._name}`: {text}")

    def _read_shape(self, shape: str) -> None:
        self._fields["shape"] = shape
        x, y, z = self._entry.size
        diameters = {"cylinder": (y, z), "ball": (x, y, z)}.get(shape, (x,))
        diameter = min(diameters)
        if not math.isclose(diameter, max(diameters), abs_tol=1e-3):
            self._note(f"a stretched {shape} is not supported, so its diameter is {diameter:g}")
        if shape == "ball":
            self._fields["size"] = (diameter,) * 3
        elif shape == "cylinder":  # Theirs lies along its own X, and ours stands along its own Y.
            upright = compose(self._matrix, rotation_matrix((0.0, 0.0, -90.0)))
            self._fields["rotation"] = _tidy(rotation_angles(upright))
            self._fields["size"] = (diameter, x, diameter)

    def _read_behaviour(self, behaviour: Behaviour) -> None:
        name = behaviour.name
        if name in PLAIN:
            self._fields |= PLAIN[name]
        elif name == "Damage":
            self._fields["kill"] = behaviour.damage > 0
            if 0 < behaviour.damage < FULL_HEALTH:
                self._note(f"there is no health, so Damage of {behaviour.damage:g} kills at once")
        elif name == "Trampoline":
            self._read_trampoline(transform(self._matrix, behaviour.velocity))
        elif name == "Conveyor":
            excess = max(math.hypot(*behaviour.velocity) / TOP_SPEED, 1)
            self._fields["conveyor"] = Conveyor(velocity=scale(behaviour.velocity, 1 / excess))
            speed = math.hypot(*behaviour.velocity) / excess
            self._note(f"Conveyor is a belt of {speed:.4g} studs/s here, not a kick in each step")
        elif name in IGNORED_THERE:
            self._note(f"{name} is left out, as it is by the benchmark's own simulator")
        elif name != "Unanchored":
            self._note(f"{name} is not supported, and is left out")

    def _read_trampoline(self, velocity: Vec3) -> None:
        height = round(velocity[1] ** 2 / (2 * Character().gravity), DIGITS)
        if velocity[1] <= 0 or height == 0:
            self._note("a Trampoline that does not throw upward is not supported, and is left out")
            return
        self._fields["bounce"] = Bounce(height=height)
        self._note(f"Trampoline throws straight up here, by {height:.4g} studs")

    def _read_crate(self) -> None:
        square = tuple(round(angle / 90) * 90.0 for angle in self._entry.orientation)
        fits = min(self._entry.size) >= 1 and max(self._entry.size) <= MAX_CRATE_SIZE
        if not fits or self._fields.get("motions") or self._entry.has("NoCollide", "Truss"):
            limit = f"a solid block with no motion and sides from 1 to {MAX_CRATE_SIZE:g} studs"
            self._note(f"Unanchored is left out: a crate must be {limit}")
            return
        self._fields |= {"pushable": True, "rotation": square}
        self._note(
            "Unanchored is a crate here: it stays square to the world, and if it falls it "
            "goes back to where it began instead of failing the run"
        )

    def _read_motion(self, behaviour: Behaviour) -> None:
        self._fields["solid"] = True  # As in their simulator, even with NoCollide.
        buttons = self._buttons(behaviour)
        if buttons is None:
            return
        if behaviour.name.startswith("Touch"):
            self._note(f"{behaviour.name} runs without a touch, as in the benchmark's simulator")
        read = self._translation if behaviour.name in TRANSLATIONS else self._rotation
        if motion := read(behaviour, buttons):
            self._fields["motions"] = (self._within_speed_limit(motion, behaviour.name),)

    def _within_speed_limit(self, motion: Move | Spin, name: str) -> Move | Spin:
        box = corners(self._fields["position"], self._fields["size"], self._fields["rotation"])
        speed = top_speed(box, [motion])
        if speed <= MAX_PART_SPEED:
            return motion
        self._note(f"{name} is slowed from {speed:.4g} studs/s to the limit of {MAX_PART_SPEED:g}")
        return motion.model_copy(update={"duration": motion.duration * speed / TOP_SPEED})

    def _buttons(self, behaviour: Behaviour) -> tuple[str, ...] | None:
        """The buttons that a motion waits for, or None if it can never start."""
        buttons = []
        for state in behaviour.conditions:
            parts = self._query.level_json.items()
            owners = {name: entry for name, entry in parts if entry.state.name == state}
            if state == "None" or any(entry.state.value for entry in owners.values()):
                continue
            names = [name for name, entry in owners.items() if entry.has("PressState", "HoldState")]
            if not names:
                self._note(f"{behaviour.name} is left out: no button sets the state `{state}`")
                return None
            if len(names) > 1:
                self._note(f"of the {len(names)} buttons for `{state}`, only `{names[0]}` moves it")
            buttons.append(names[0])
        return tuple(dict.fromkeys(buttons))

    def _rotation(self, behaviour: Behaviour, when: tuple[str, ...]) -> Spin | None:
        if behaviour.angular == 0:
            return None
        period = math.tau / abs(behaviour.angular)
        angle = math.copysign(360 * min(MAX_SECONDS / period, 1), behaviour.angular)
        return Spin(
            axis=_tidy(transform(self._matrix, AXES[behaviour.axis])),
            pivot=self._entry.position,
            angle=angle,
            duration=round(min(period, MAX_SECONDS), DIGITS),
            when=when,
        )

    def _translation(self, behaviour: Behaviour, when: tuple[str, ...]) -> Move | None:
        position, base = self._entry.position, behaviour.base_position
        frame = rotation_matrix(behaviour.base_orientation if base else ORIGIN)
        start = add(base or position, transform(frame, behaviour.start_position))
        trip = transform(frame, subtract(behaviour.end_position, behaviour.start_position))
        if dot(trip, trip) < 1e-12:
            return None
        done = dot(subtract(position, start), trip) / dot(trip, trip)
        backward = behaviour.direction < 0 and done > 0
        if backward and not behaviour.reverses:
            self._note(f"{behaviour.name} sets off toward its end, not back toward its start")
        if behaviour.loop == 0 and not behaviour.reverses:
            left = 1 - done
            by, duration = _tidy(scale(trip, left)), round(behaviour.time * left, DIGITS)
            return Move(by=by, duration=duration, repeat="once", when=when) if left > 1e-6 else None

        if behaviour.loop >= 0:
            self._note(f"{behaviour.name} repeats for ever, not {behaviour.loop + 1} times")
        self._fields["position"] = _tidy(subtract(position, scale(trip, done)))
        if not behaviour.reverses:
            phase = round(min(max(done, 0.0), 1.0), DIGITS)
            return Move(
                by=_tidy(trip), duration=behaviour.time, repeat="loop", phase=phase, when=when
            )
        phase = round((-done if backward else done) % 2 / 2, DIGITS)
        return Move(by=_tidy(trip), duration=2 * behaviour.time, phase=phase, when=when)
