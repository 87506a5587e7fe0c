"""Finds and reads level files: paths, folders, and the bundled levels and suites."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from obbydsl.diagnostics import Diagnostic, LevelError, SourceFile, Span, did_you_mean
from obbydsl.errors import ObbyError, UsageError, cannot
from obbydsl.files import is_there
from obbydsl.syntax.limits import MAX_FILE_BYTES
from obbydsl.syntax.parser import parse

BUNDLED = Path(import_module("obbydsl.levels").__path__[0])
STANDARD_LIBRARY = BUNDLED / "std"
_FOLDERS_OF_A_RUN = frozenset(("sources", "std", "policies"))


def bundled_suites() -> dict[str, list[Path]]:
    """The files of each bundled suite, by the suite's name."""
    suites: dict[str, list[Path]] = {}
    for path in sorted(BUNDLED.glob("*/*.obby")):
        if path.parent != STANDARD_LIBRARY:
            suites.setdefault(path.parent.name, []).append(path)
    return suites


def find_level(level: str | Path) -> Path:
    """The file that a path, or a bundled name such as `starter/lava_field`, stands for.

    The user's own file comes first, with or without its `.obby`.
    """
    path = Path(level)
    for own in (path, Path(f"{path}.obby")):
        if exists(own) and not own.is_dir():
            return own
    suites = bundled_suites()
    files = [file for suite in suites.values() for file in suite]
    names = {f"{file.parent.name}/{file.stem}": file for file in files}
    matches = [name for name, file in names.items() if path.as_posix() in (name, file.stem)]
    if len(matches) == 1:
        return names[matches[0]]
    if matches:
        raise UsageError(f"`{level}` could be {' or '.join(matches)}: give its suite too")
    if exists(path) or str(level) in suites:
        raise UsageError(f"`{level}` is a suite, but one level is needed here")
    nearby = map(str, path.parent.glob("*.obby")) if exists(path.parent) else ()
    known = [*suites, *names, *(file.stem for file in files), *nearby]
    help = did_you_mean(str(level), known) or "`obby levels` lists the bundled ones"
    raise UsageError(f"there is no file or bundled level named `{level}`; {help}")


def find_levels(targets: Iterable[str | Path], *, libraries: bool = False) -> list[Path]:
    """The files that some levels, folders and bundled suites stand for, each once.

    Files in a folder that only hold definitions are left out, unless `libraries` is true.
    """
    found: dict[Path, Path] = {}
    for target in [targets] if isinstance(targets, str | Path) else targets:
        paths = _files_in(Path(target), libraries) or bundled_suites().get(str(target))
        if not paths and is_folder(Path(target)):
            raise UsageError(f"the folder {target} holds no .obby levels")
        for path in paths or [find_level(target)]:
            found.setdefault(path.resolve(), path)
    return list(found.values())


def read_source(path: Path, *, max_bytes: int = MAX_FILE_BYTES) -> SourceFile:
    """Read a UTF-8 file, or raise an error that says why it cannot be read."""
    try:
        with path.open("rb") as stream:
            data = stream.read(max_bytes + 1)
    except OSError as error:
        raise ObbyError(cannot("read", path, error)) from error
    if len(data) > max_bytes:
        raise ObbyError(f"{path} is larger than the limit of {max_bytes // 10**6} MB")
    try:
        return SourceFile(str(path), data.decode(), standard=path.parent == STANDARD_LIBRARY)
    except UnicodeDecodeError as error:
        file = SourceFile(str(path), data[: error.start].decode() + "\ufffd")
        span = Span(file, len(file.text) - 1, len(file.text))
        fault = Diagnostic("this file is not UTF-8 text", span, "save it with the encoding UTF-8")
        raise LevelError([fault]) from None


def exists(path: Path) -> bool:
    try:
        return is_there(path)
    except OSError as error:
        raise ObbyError(cannot("read", path, error)) from error


def is_folder(path: Path) -> bool:
    return exists(path) and path.is_dir()


def _files_in(folder: Path, libraries: bool) -> list[Path]:
    if not is_folder(folder):
        return []
    paths = [
        path
        for path in sorted(folder.rglob("*.[oO][bB][bB][yY]"))
        if path.is_file() and not _is_put_away(path.relative_to(folder), folder)
    ]
    return [path for path in paths if libraries or not _is_library(path)]


def _is_put_away(path: Path, folder: Path) -> bool:
    """Hidden, or among a training run's files, which `obby fmt .` above all must leave alone."""
    if any(part[0] == "." for part in path.parts):
        return True
    is_like_a_runs = not _FOLDERS_OF_A_RUN.isdisjoint(path.parts)
    return is_like_a_runs and any((folder / each / "run.json").exists() for each in path.parents)


def _is_library(path: Path) -> bool:
    module = parse(read_source(path))
    return module.is_library and not module.diagnostics
