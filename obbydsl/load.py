"""Levels from files and from text."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from obbydsl.diagnostics import LevelError, SourceFile
from obbydsl.lookup import find_level, find_levels, read_source
from obbydsl.scene import Part, Scene
from obbydsl.syntax import tree
from obbydsl.syntax.parser import parse


class Level:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.module = parse(file)
        self.sources = {Path(file.name): file.text}

    def scene(self, params: Mapping[str, object] | None = None, variant: int = 0) -> Scene:
        if self.module.diagnostics:
            raise LevelError(self.module.diagnostics)
        parts, top = [], {}

        def value(e, env):
            if isinstance(e, tree.Literal):
                return e.value
            if isinstance(e, tree.Name):
                return env[e.text]
            if isinstance(e, tree.Unary):
                return -value(e.operand, env)
            return tuple(value(item, env) for item in e.items)

        def run(body, env):
            for e in body:
                if isinstance(e, tree.Let):
                    env[e.name.text] = value(e.value, env)
                elif isinstance(e, tree.For):
                    for item in value(e.source, env):
                        run(e.body, {**env, e.variable.text: item})
                elif e.kind.text != "expect":
                    given = {p.name.text: value(p.value, env) for p in e.body}
                    kind = e.kind.text
                    if kind == "level":
                        top.update(given, name=e.label.text)
                        continue
                    name = e.label.text if e.label else f"{kind}#{len(parts)}"
                    flags = {"spawn": kind == "spawn", "goal": kind == "goal"}
                    at = given.pop("at")
                    parts.append(Part(name=name, position=at, kill=kind == "lava", **flags, **given))

        run(self.module.body, {})
        return Scene(parts=tuple(parts), variant=variant, **top)


def open_level(level: str | Path) -> Level:
    return Level(read_source(find_level(level)))


def load_level(level, *, params=None, variant=0) -> Scene:
    if str(level).endswith(".json"):
        return Scene.model_validate_json(Path(level).read_text())
    return open_level(level).scene(params, variant)


def load_levels(targets, *, params=None, variants: Iterable[int] = (0,)) -> list[Scene]:
    return [load_level(p, params=params, variant=v) for p in find_levels(targets) for v in variants]


def parse_level(text, *, name="level", params=None, variant=0) -> Scene:
    return Level(SourceFile(name, text)).scene(params, variant)
