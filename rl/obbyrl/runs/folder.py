"""A run's folder.

run.json
levels/KEY/scenes.jsonl        a line for each variant
levels/KEY/guides.jsonl        the routes that search found through each
levels/KEY/sources/
policies/KEY/metrics.csv       and TensorBoard's events
policies/KEY/checkpoints/
policies/KEY/replay/           a world model's experience
source/                        the last checkpoint and the replay that an adaptation starts from
"""

import itertools
import json
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self, cast

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from obbydsl.errors import ObbyError, UsageError, cannot
from obbydsl.files import is_there, write_text
from obbydsl.load import open_level
from obbydsl.scene import Scene
from obbydsl.syntax.collection import collector_paused
from obbyrl.curriculum import Guide
from obbyrl.curriculum.guides import is_guided
from obbyrl.levels import Family
from obbyrl.ppo.tasks import Task
from obbyrl.runs.checkpoints import Checkpoints
from obbyrl.runs.manifest import FORMAT, LevelRecord, Manifest, PolicyRecord

MANIFEST = "run.json"
SCENES = "scenes.jsonl"
GUIDES = "guides.jsonl"
SOURCE = "source"
FOLDERS = {"levels", "policies", SOURCE}
LOCK = ".lock"
UNDER_WAY = ".partial-run"
"""Marks a folder whose run is being created, so that what a killed process left can be cleared."""


@dataclass(frozen=True)
class Run:
    """A run on disk. Reading one executes nothing from it."""

    folder: Path
    manifest: Manifest

    @classmethod
    def create(
        cls,
        folder: Path,
        manifest: Manifest,
        families: Sequence[Family],
        inherited: Mapping[Path, Path] | None = None,
    ) -> Self:
        """Start a run in a new or empty folder. `inherited` are files to put in it, by place."""
        run = cls(folder, manifest)
        with _writing(folder):
            check_vacant(folder)
            folder.mkdir(parents=True, exist_ok=True)
            with run.locked():
                check_vacant(folder)
                (folder / UNDER_WAY).touch()
                for name in FOLDERS:
                    shutil.rmtree(folder / name, ignore_errors=True)
                for place, path in (inherited or {}).items():
                    _inherit(path, folder / place)
                for family in families:
                    _write_family(folder / "levels" / family.key, family)
                run.write_manifest()
                for scratch in folder.glob(".partial-*"):
                    scratch.unlink()
        return run

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        path = Path(folder) / MANIFEST
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on some errors.)
            raise UsageError(f"{folder} is not a run: it has no {MANIFEST}")
        with _reading(path):
            fields = json.loads(path.read_bytes())
            if isinstance(fields, dict) and fields.get("version", FORMAT) > FORMAT:
                raise ObbyError(f"{folder} was written by a later version of obby: upgrade to it")
            return cls(Path(folder), Manifest.model_validate(fields))

    def locked(self) -> AbstractContextManager[None]:
        return locked_folder(self.folder)

    def write_manifest(self) -> None:
        write_text(self.folder / MANIFEST, self.manifest.model_dump_json(indent=2) + "\n")

    def scenes(self, level: LevelRecord) -> tuple[Scene, ...]:
        """A level's variants, exactly as they were trained on."""
        return _read_lines(self.folder / "levels" / level.key / SCENES, Scene)

    def family(self, level: LevelRecord) -> Family:
        """A level with its saved sources, to start another run from."""
        path = self.folder / "levels" / level.key / (level.source or "")
        return Family(
            level.key, self.scenes(level), open_level(path).sources if level.source else {}
        )

    def guides(self, policy: PolicyRecord, level: LevelRecord) -> tuple[Guide, ...]:
        """The routes that were found through each of a level's variants, if it was searched."""
        if not is_guided(policy.settings, level.objective):
            return ()
        return _read_lines(self.folder / "levels" / level.key / GUIDES, Guide)

    def task(self, policy: PolicyRecord, level: LevelRecord) -> Task:
        scenes, guides = self.scenes(level), self.guides(policy, level)
        if guides and len(guides) != len(scenes):
            path = self.folder / "levels" / level.key / GUIDES
            raise ObbyError(f"{path} is damaged: it has {len(guides)} of {len(scenes)} variants")
        return Task(level.key, scenes, level.objective, guides)

    def search_steps(self, policy: PolicyRecord) -> int:
        """What finding the routes of a policy's levels took."""
        guides = (guide for level in policy.levels for guide in self.guides(policy, level))
        return sum(guide.search_steps for guide in guides)

    def rebuild(
        self, level: LevelRecord, params: Mapping[str, object], variants: Iterable[int]
    ) -> tuple[Scene, ...]:
        """Other variants of a level, from its saved source, with `params` over the run's own."""
        if level.source is None:
            raise UsageError(f"`{level.name}` was given as a scene, so it has no other variants")
        source = open_level(self.folder / "levels" / level.key / level.source)
        chosen = {**source.own(self.manifest.params), **params}
        return tuple(source.scene(chosen, variant) for variant in variants)

    def policy_folder(self, policy: PolicyRecord) -> Path:
        return self.folder / "policies" / policy.key

    def checkpoints(self, policy: PolicyRecord) -> Checkpoints:
        return Checkpoints(self.policy_folder(policy) / "checkpoints")


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Keep other processes from training here. The lock ends with its process."""
    lock = FileLock(folder / LOCK, blocking=False)
    with _writing(folder):
        try:
            lock.acquire()
        except Timeout:
            raise ObbyError(f"another process is training in {folder}") from None
    try:
        yield
    finally:
        lock.release()


def is_vacant(folder: Path) -> bool:
    """Whether it is new, empty, or holds only the start of a run that was never created."""
    with _writing(folder):
        names = {path.name for path in folder.iterdir()} if is_there(folder) else set()
    if UNDER_WAY in names:
        names = {name for name in names if not name.startswith(".partial-")} - FOLDERS
    return names <= {LOCK}


def unused_folder(name: str) -> Path:
    """`runs/NAME`, or else the first of `runs/NAME-2` and so on that is not there."""
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for each in names if not os.path.lexists(path := Path("runs", each)))


def as_argument(folder: Path) -> str:
    """The folder as a suggested command must spell it."""
    return shlex.quote(folder.as_posix())


def check_vacant(folder: Path) -> None:
    with _writing(folder):
        holds_a_run = is_there(folder / MANIFEST)
    if holds_a_run:
        raise UsageError(
            f"{folder} already holds a run: choose another folder, "
            f"or go on with `obby train --resume {as_argument(folder)}`"
        )
    if not is_vacant(folder):
        raise UsageError(f"{folder} is not empty: a run needs a folder of its own")


def _write_family(folder: Path, family: Family) -> None:
    for name, models in {SCENES: family.scenes, GUIDES: family.guides}.items():
        if models:
            write_text(folder / name, "".join(each.model_dump_json() + "\n" for each in models))
    for path, place in family.source_places().items():
        write_text(folder / place, family.sources[path])


def _inherit(path: Path, copy: Path) -> None:
    """Training replaces a file before it adds to it, so a hard link is as good as a copy."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(path, copy)
    except OSError:
        shutil.copyfile(path, copy)


def _read_lines[Model: BaseModel](path: Path, model: type[Model]) -> tuple[Model, ...]:
    with _reading(path):
        return cast(tuple[Model, ...], _parse_lines(path.read_bytes(), model))


@lru_cache(maxsize=2)
@collector_paused()
def _parse_lines(content: bytes, model: type[BaseModel]) -> tuple[BaseModel, ...]:
    """Keeps a level's scenes and guides, which each checkpoint and each seed asks for again."""
    lines = [line for line in content.splitlines() if line.strip()]
    return tuple(model.model_validate_json(line) for line in lines or [b""])


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ObbyError(cannot("write a run in", folder, error)) from error


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ObbyError(cannot("read", path, error)) from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "its content"
        raise ObbyError(f"{path} is damaged: {place}: {fault['msg']}") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise ObbyError(f"{path} is damaged: {error}") from error
