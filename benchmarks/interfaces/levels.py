"""Levels of any size, in four kinds. The goal is about sqrt(parts) jumps from the spawn."""

import math
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from obbydsl import load_level
from obbydsl.files import write_text
from obbydsl.formats.importing import import_level
from obbydsl.formats.roblox.export_place import export_place
from obbydsl.formats.roblox.instances import Instance
from obbydsl.formats.roblox.write_xml import write_xml
from tests.roblox_samples import part, script, spawn, thing

KINDS = ("flat", "tower", "moving", "imported")
PITCH = 9
"""Studs between the centres of a field's stones."""

START = "level { time_limit: 600s }\nspawn { at: (0, 0, 0), size: (8, 1, 8) }\n"
NEAR_GOAL = "goal near { at: (0, 5, -16), size: (24, 6, 1) }\n"
KILL = "script.Parent.Touched:Connect(function(hit) hit.Parent.Humanoid.Health = 0 end)"
SPIRAL = """\
for n in range({steps}) {{
  block step {{ turn: 15deg, ahead: uniform(1, 3), up: 1.5 }}
}}
goal {{ on: step[{last}], size: (2, 1, 2) }}
"""


@dataclass(frozen=True)
class Field:
    """A square of stones ahead of the spawn, with the goal past the middle of its far side."""

    stones: int

    @property
    def columns(self) -> int:
        return math.ceil(math.sqrt(self.stones))

    @property
    def goal(self) -> tuple[int, int, int]:
        return 0, 1, -PITCH * (math.ceil(self.stones / self.columns) + 1)

    def centres(self, draws: random.Random) -> Iterator[tuple[float, float, float]]:
        for number in range(self.stones):
            row, column = divmod(number, self.columns)
            width = min(self.columns, self.stones - row * self.columns)  # The last row is short.
            x, z = PITCH * (column - width // 2), -PITCH * (row + 1)
            yield round(x + draws.uniform(-1, 1), 2), round(draws.uniform(0, 2), 2), z


def flat(parts: int) -> str:
    """A field that is written out part by part. One stone in ten is lava."""
    field, draws = Field(parts - 2), random.Random(parts)
    stones = (
        f"{'lava' if draws.random() < 0.1 else 'block'} {{ at: {centre}, size: (5, 1, 5) }}\n"
        for centre in field.centres(draws)
    )
    return f"{START}{''.join(stones)}goal {{ at: {field.goal} }}\n"


def tower(parts: int) -> str:
    """One spiral, from a loop. On the map, all of its turns coincide."""
    return START + SPIRAL.format(steps=parts - 2, last=math.isqrt(parts))


def moving(parts: int) -> str:
    """A field in which eight stones in ten move or spin, and one fades."""
    field, draws = Field(parts - 2), random.Random(parts)
    stones = (
        f"block {{ at: {centre}, size: (6, 1, 6), {_behaviour(draws)} }}\n"
        for centre in field.centres(draws)
    )
    return f"{START}{''.join(stones)}goal {{ at: {field.goal} }}\n"


def _behaviour(draws: random.Random) -> str:
    move = f"move {{ by: ({draws.uniform(-2, 2):.1f}, 2, 0), period: {draws.uniform(2, 5):.1f}s }}"
    spin = f"spin {{ period: {draws.uniform(4, 9):.1f}s }}"
    return draws.choices([move, spin, "fade", 'color: "teal"'], [4, 4, 1, 1])[0]


def place(parts: int) -> str:
    """A field as Studio might hold it: turned parts of several shapes, and kill scripts."""
    field, draws = Field(parts - 2), random.Random(parts)
    stones = [_stone(centre, draws) for centre in field.centres(draws)]
    rows = [
        thing("Model", "Row", *stones[first : first + field.columns])
        for first in range(0, len(stones), field.columns)
    ]
    ends = spawn(size=(8, 1, 8)), part("Finish", field.goal, size=(8, 1, 8))
    return write_xml(thing("DataModel", "", thing("Workspace", "Workspace", *ends, *rows)))


def _stone(centre: tuple[float, float, float], draws: random.Random) -> Instance:
    is_wedge = draws.random() < 0.1 or centre[2] == -2 * PITCH
    scripts = [script(KILL)] if draws.random() < 0.1 else []
    turn = (0, draws.choice((0, 0, 15, 40)), 0)
    kind = "WedgePart" if is_wedge else "Part"
    return part("Part", centre, *scripts, size=(5, 1, 5), rotate=turn, kind=kind)


@dataclass(frozen=True)
class Sample:
    """The files of one level, each of which is written when it is first wanted."""

    folder: Path
    kind: str
    parts: int

    def path(self, ending: str) -> Path:
        return self.folder / f"{self.kind}-{self.parts}{ending}"

    def level(self) -> Path:
        path = self.path(".obby")
        if not path.exists() and self.kind == "imported":
            write_text(path, import_level(self.place()).text("a made-up place"))
        elif not path.exists():
            write = {"flat": flat, "tower": tower, "moving": moving}[self.kind]
            write_text(path, write(self.parts))
        return path

    def short_level(self) -> Path:
        """With a second goal two jumps away, so that a short run has wins to compare and label."""
        path = self.path("-short.obby")
        if not path.exists():
            text = self.level().read_text(encoding="utf-8")
            write_text(
                path, re.sub(r"(?m)^level .*", "level { time_limit: 10s }", text) + NEAR_GOAL
            )
        return path

    def place(self) -> Path:
        path = self.path(".rbxlx")
        if not path.exists() and self.kind == "imported":
            write_text(path, place(self.parts))
        elif not path.exists():
            export_place(load_level(self.level()), path)
        return path
