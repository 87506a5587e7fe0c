"""Lowers what parts do into flags, rows of numbers and slots of a world's memory."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from obbydsl.compile import layout
from obbydsl.compile.table import Tables, fill
from obbydsl.scene import Button, Move, Part, Scene, Spin
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.scene.geometry import scale, subtract

FOREVER = 1e9
REPEATS = {"back_and_forth": layout.BACK_AND_FORTH, "loop": layout.LOOP, "once": layout.ONCE}


def ticks(seconds: float) -> float:
    return seconds * TICKS_PER_SECOND


def launch_speed(height: float, scene: Scene) -> float:
    """The upward speed, in studs per tick, that rises by `height`."""
    return math.sqrt(2 * scene.character.gravity * height) / TICKS_PER_SECOND


def _role_flags(part: Part) -> int:
    return (
        layout.SOLID * part.solid
        | layout.KILL * part.kill
        | layout.GOAL * part.goal
        | layout.TRUSS * (part.shape == "truss")
        | layout.MOVES * bool(part.motions)
    )


def _pressed_ticks(button: Button) -> float:
    if button.mode == "latched":
        return FOREVER
    return 1.0 if button.mode == "held" else max(1.0, round(ticks(button.duration)))


class BehaviourCompiler:
    """Compiles the behaviours of one level's parts, which must be given in order."""

    def __init__(self, scene: Scene, tables: Tables, marks: Sequence[Collection[str]]) -> None:
        self._scene = scene
        self._tables = tables
        self._first_part = len(tables.forms)
        self._numbers = scene.part_numbers()
        self._clocks: dict[tuple[int, float], int] = {}
        self._marks: dict[str, int] = {}
        for bit, names in enumerate(marks):
            for name in names:
                self._marks[name] = self._marks.get(name, 0) | 1 << bit
        buttons = [part.name for part in scene.parts if part.button]
        self._button_slots = {name: slot for slot, name in enumerate(buttons)}
        self.button_count = len(buttons)
        self.memory_size = len(buttons)
        self.checkpoint_count = 0

    def compile(self, part: Part, row: Any) -> int:
        """Fill a part's `Behaviour` row, add its motions, and return its flags."""
        for motion in part.motions:
            self._add_motion(part, motion)
        return (
            _role_flags(part)
            | self._course(part, row)
            | self._surface(part, row)
            | self._presence(part, row)
            | self._mechanism(part, row)
        )

    def _course(self, part: Part, row: Any) -> int:
        flags = 0
        if part.checkpoint:
            flags |= layout.CHECKPOINT | layout.RESPAWN * part.checkpoint.respawn
            self.checkpoint_count += 1
            row["stage"] = self.checkpoint_count
        if part.teleport:
            flags |= layout.TELEPORT
            row["destination"] = self._index(part.teleport.to)
        if part.name in self._marks:
            flags |= layout.MARKED
            row["marks"] = self._marks[part.name]
        return flags

    def _surface(self, part: Part, row: Any) -> int:
        flags = 0
        if part.conveyor:
            flags |= layout.CONVEYOR
            row["belt"] = scale(part.conveyor.velocity, 1 / TICKS_PER_SECOND)
        if part.bounce:
            flags |= layout.BOUNCE
            row["bounce_speed"] = launch_speed(part.bounce.height, self._scene)
        if part.speed_pad:
            flags |= layout.SPEED_PAD
            row["walk_speed"] = part.speed_pad.speed / TICKS_PER_SECOND
            row["walk_ticks"] = max(1, round(ticks(part.speed_pad.duration)))
        if part.jump_pad:
            flags |= layout.JUMP_PAD
            row["jump_speed"] = launch_speed(part.jump_pad.height, self._scene)
            row["jump_ticks"] = max(1, round(ticks(part.jump_pad.duration)))
        if part.ice:
            flags |= layout.ICE
            row["grip"] = part.ice.grip / TICKS_PER_SECOND**2
        return flags

    def _presence(self, part: Part, row: Any) -> int:
        flags = 0
        if fade := part.fade:
            flags |= layout.FADES
            row["fade_slot"] = self._reserve(1)
            fill(row, fade_delay=ticks(fade.delay), fade_gone=ticks(fade.gone))
        if blink := part.blink:
            flags |= layout.BLINKS
            row["blink_period"] = max(1.0, ticks(blink.period))
            fill(row, blink_share=blink.share, blink_phase=blink.phase)
        if part.door:
            flags |= layout.DOOR
            row["door_buttons"] = self._button_mask(part.door.when)
        return flags

    def _mechanism(self, part: Part, row: Any) -> int:
        flags = 0
        if part.button:
            flags |= layout.BUTTON
            row["button_slot"] = self._button_slots[part.name]
            row["button_ticks"] = _pressed_ticks(part.button)
        if part.pushable:
            flags |= layout.CRATE
            row["crate_slot"] = self._reserve(layout.CRATE_SLOTS)
            self._tables.crates.extend([self._index(part.name)])
        return flags

    def _add_motion(self, part: Part, motion: Move | Spin) -> None:
        row = self._tables.motions.grow(1)[0]
        fill(
            row,
            duration=max(1e-3, ticks(motion.duration)),
            phase=motion.phase,
            repeat=REPEATS[motion.repeat],
            smooth=motion.easing == "smooth",
            clock=self._clock(motion) if motion.when else layout.NONE,
        )
        if isinstance(motion, Move):
            row["vector"] = motion.by
        elif abs(angle := math.radians(motion.angle)) > 1e-9:
            pivot = subtract(motion.pivot, part.position)
            fill(row, vector=motion.unit_axis, pivot=pivot, angle=angle)

    def _clock(self, motion: Move | Spin) -> int:
        """Motions that wait for the same buttons, for as long, share a clock."""
        once = motion.repeat == "once"
        buttons = self._button_mask(motion.when)
        length = ticks(motion.duration) * (1 - motion.phase) if once else FOREVER
        if (buttons, length) not in self._clocks:
            self._clocks[buttons, length] = self._tables.clocks.add(
                buttons=buttons,
                slot=self._reserve(1),
                length=length,
                released_rate=-1.0 if once else 0.0,
            )
        return self._clocks[buttons, length]

    def _button_mask(self, names: Collection[str]) -> int:
        return sum(1 << self._button_slots[name] for name in set(names))

    def _index(self, name: str) -> int:
        return self._first_part + self._numbers[name]

    def _reserve(self, slots: int) -> int:
        self.memory_size += slots
        return self.memory_size - slots
