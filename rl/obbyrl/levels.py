"""The levels that a run is about: their variants, their sources and names for their folders."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from obbydsl.errors import UsageError
from obbydsl.load import open_level, share_params
from obbydsl.lookup import STANDARD_LIBRARY, find_levels
from obbydsl.scene import Scene
from obbyrl.curriculum import Guide

Target = str | Path | Scene
Targets = Target | Iterable[Target]

MAX_KEY_LENGTH = 48


@dataclass(frozen=True)
class Family:
    """A level, in each of the variants that were asked for."""

    key: str
    """Its file's stem, made unique and safe as a folder's name or a spreadsheet's cell."""
    scenes: tuple[Scene, ...]
    sources: Mapping[Path, str]
    guides: tuple[Guide, ...] = ()
    """The curriculum's routes, one for each variant."""

    @property
    def name(self) -> str:
        return self.scenes[0].name

    def source_places(self) -> dict[Path, str]:
        """Where a run keeps each source. Own files keep their layout, so imports still work."""
        own = {path: path.resolve() for path in self.sources if path.parent != STANDARD_LIBRARY}
        root = os.path.commonpath([path.parent for path in own.values()]) if own else ""
        places = {path: f"std/{path.name}" for path in self.sources}
        for path in own:
            # A name that is not UTF-8 cannot be written into the manifest.
            name = own[path].relative_to(root).as_posix().encode(errors="replace").decode()
            places[path] = f"sources/{name}"
        return places


def load_families(
    targets: Targets, params: Mapping[str, object] | None = None, variants: Iterable[int] = (0,)
) -> list[Family]:
    """Load levels, folders, suites and ready scenes."""
    given = [targets] if isinstance(targets, str | Path | Scene) else list(targets)
    numbers = list(variants)
    if not (given and numbers):
        raise UsageError("at least one level and one variant are needed")
    paths = find_levels([target for target in given if not isinstance(target, Scene)])
    if params and not paths:
        raise UsageError("a scene is already built, so it takes no params")
    levels = share_params([open_level(path) for path in paths], params or {})

    families: list[Family] = []
    for path, (level, own) in zip(paths, levels, strict=True):
        scenes = tuple(level.scene(own, variant) for variant in numbers)
        families.append(Family(_new_key(path.stem, families), scenes, level.sources))
    for scene in given:
        if isinstance(scene, Scene):
            families.append(Family(_new_key(scene.name, families), (scene,), {}))
    return families


def folder_name(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")[:MAX_KEY_LENGTH] or "level"


def _new_key(name: str, earlier: list[Family]) -> str:
    stem = folder_name(name)
    taken = {family.key for family in earlier}
    numbered = (f"{stem}-{number}" for number in range(2, len(taken) + 2))
    return next(key for key in (stem, *numbered) if key not in taken)
