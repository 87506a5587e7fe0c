"""A level file that is being edited."""

from collections.abc import Mapping
from pathlib import Path

from obbydsl.diagnostics import LevelError
from obbydsl.errors import ObbyError
from obbydsl.load import open_level
from obbydsl.scene import Part, Scene


class WatchedLevel:
    """Keeps the last good scene, and the error that has stood in the way of a newer one."""

    def __init__(self, path: Path, params: Mapping[str, object], variant: int) -> None:
        self.path, self._params, self._variant = path, params, variant
        self.scene: Scene | None = None
        self.error: ObbyError | None = None
        self._sources: dict[Path, str] = {}
        self._stamps: dict[Path, object] = {path: "never read"}

    def refresh(self) -> bool:
        """Read the level again if it, or a file that it imports, has changed."""
        stamps = {path: _stamp(path) for path in self._stamps}
        if stamps == self._stamps:
            return False
        self._stamps = stamps
        try:
            level = open_level(self.path)
            self._watch(*level.sources)
            self.scene, self.error = level.scene(self._params, self._variant), None
            self._sources = level.sources
        except ObbyError as error:
            self.error = error
            if isinstance(error, LevelError):
                self._watch(*(Path(found.span.file.name) for found in error.diagnostics))
        return True

    def describe(self, part: Part) -> str:
        """Its name and size, and the line that made it."""
        size, position = (", ".join(f"{x:g}" for x in v) for v in (part.size, part.position))
        rows = [part.name, f"at ({position}), size ({size})"]
        if source := part.source:
            rows.append(f"{Path(source.file).name}:{source.line}")
            lines = self._sources.get(Path(source.file), "").split("\n")
            rows += [line.strip() for line in lines[source.line - 1 : source.line] if line]
        return "\n".join(rows)

    def _watch(self, *paths: Path) -> None:
        for path in paths:
            self._stamps.setdefault(path, _stamp(path))


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
