"""Levels from files and from text."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import ValidationError

from obbydsl.diagnostics import Diagnostic, LevelError, SourceFile, Span
from obbydsl.elaborate.build import Outcome, build
from obbydsl.elaborate.given import in_plain_words
from obbydsl.errors import UsageError
from obbydsl.imports import Read, StandardLibrary, link
from obbydsl.lookup import find_level, find_levels, read_source
from obbydsl.scene import Scene
from obbydsl.syntax.collection import collector_paused
from obbydsl.syntax.limits import MAX_FILE_BYTES

_MAX_SCENE_BYTES = 10 * MAX_FILE_BYTES

Params = Mapping[str, object]


class Level:
    """A parsed level, from which any number of variants can be built."""

    def __init__(self, file: SourceFile, read: Read = read_source) -> None:
        self.file = file
        self.program = link(file, read)
        self._files = [module.file for module in self.program.modules]

    @property
    def parameters(self) -> list[str]:
        """The names of its `param`s."""
        return list(self.program.parameters)

    @property
    def sources(self) -> dict[Path, str]:
        """The text of the level, its imports and the standard files that builds have used."""
        return {Path(file.name): file.text for file in self._files}

    def check(self, params: Params | None = None, variant: int = 0) -> Outcome:
        """Its errors and warnings, and its scene if it has one. A library needs no spawn."""
        return self._build(params or {}, variant, self.program.main.is_library)

    def scene(self, params: Params | None = None, variant: int = 0) -> Scene:
        """Build one variant, or raise a `LevelError`."""
        outcome = self._build(params or {}, variant, False)
        if outcome.scene is None:
            raise LevelError(outcome.diagnostics)
        return outcome.scene

    def own(self, params: Params) -> Params:
        """Those of `params` that this level has."""
        return {name: params[name] for name in self.parameters if name in params}

    def _build(self, params: Params, variant: int, as_library: bool) -> Outcome:
        outcome = build(self.program, StandardLibrary(), params, variant, as_library=as_library)
        self._files = list(dict.fromkeys([*self._files, *outcome.files]))
        return outcome


class _CompiledLevel(Level):
    """A scene that was saved as JSON."""

    def __init__(self, file: SourceFile) -> None:
        super().__init__(SourceFile(file.name, ""))
        self.file, self._files = file, [file]

    def _build(self, params: Params, variant: int, as_library: bool) -> Outcome:
        try:
            scene = Scene.model_validate_json(self.file.text)
        except ValidationError as error:
            problem = error.errors()[0]
            words = in_plain_words(problem, ".".join(map(str, problem["loc"])) or "the file")
            help = "`obby compile` writes scenes, and `obby import` reads other formats"
            found = Diagnostic(
                f"this is not a compiled scene: {words}", Span(self.file, 0, 1), help
            )
            return Outcome(None, (found,))
        if params or variant not in (0, scene.variant):
            raise UsageError(f"{self.file.name} is compiled, so it has no params or other variants")
        return Outcome(scene, ())


def open_level(level: str | Path) -> Level:
    """Read and parse a .obby file, a compiled scene or a bundled level."""
    path = find_level(level)
    if path.suffix.lower().startswith(".rbx"):
        raise UsageError(f"{path} is a Roblox file: make a level of it with `obby import` first")
    if path.suffix.lower() == ".json":
        return _CompiledLevel(read_source(path, max_bytes=_MAX_SCENE_BYTES))
    return Level(read_source(path))


@collector_paused()  # Until the syntax tree has been freed.
def load_level(level: str | Path, *, params: Params | None = None, variant: int = 0) -> Scene:
    """The scene of a .obby file, a compiled scene or a bundled level."""
    return open_level(level).scene(params, variant)


def load_levels(
    targets: Iterable[str | Path], *, params: Params | None = None, variants: Iterable[int] = (0,)
) -> list[Scene]:
    """Each variant of each level in some levels, folders and suites."""
    levels = [open_level(path) for path in find_levels(targets)]
    numbers = list(variants)
    shared = share_params(levels, params or {})
    return [level.scene(own, variant) for level, own in shared for variant in numbers]


def share_params(levels: list[Level], params: Params) -> list[tuple[Level, Params]]:
    """Give each level the params that it has. One that no level has goes to all, to be refused."""
    declared = {name for level in levels for name in level.parameters}
    strays = {name: value for name, value in params.items() if name not in declared}
    return [(level, {**level.own(params), **strays}) for level in levels]


def parse_level(
    text: str, *, name: str = "untitled", params: Params | None = None, variant: int = 0
) -> Scene:
    """The scene of a level's text. `name` is its file in messages, and where imports start."""
    return Level(SourceFile(name, text)).scene(params, variant)
