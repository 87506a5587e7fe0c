"""Reads the files that a level imports, and the standard library's when they are called on."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from obbydsl.diagnostics import Diagnostic, Fault, LevelError, SourceFile, did_you_mean
from obbydsl.elaborate.program import Program
from obbydsl.errors import ObbyError
from obbydsl.files import is_there
from obbydsl.lookup import STANDARD_LIBRARY, read_source
from obbydsl.syntax import tree
from obbydsl.syntax.limits import MAX_FILES
from obbydsl.syntax.parser import parse

MAX_IMPORT_DEPTH = 32

Read = Callable[[Path], SourceFile]
"""Gives a file's text. An editor passes one that knows of unsaved changes."""


def link(file: SourceFile, read: Read = read_source) -> Program:
    """Parse a file and, through `read`, all that it imports."""
    linker = _Linker(read)
    main = linker.take(file)
    return Program(main, linker.imports, tuple(linker.diagnostics))


class StandardLibrary:
    """Parses a file of the standard library only when one of its obstacles is first wanted."""

    def names(self) -> list[str]:
        return sorted(_standard_files())

    def program(self, obstacle: str) -> Program | None:
        file = _standard_files().get(obstacle)
        return _link_once(file) if file else None

    def obstacle(self, name: str) -> tree.Obstacle | None:
        program = self.program(name)
        entries = program.main.body if program else ()
        return next(
            (e for e in entries if isinstance(e, tree.Obstacle) and e.name.text == name), None
        )


@cache
def _standard_files() -> dict[str, SourceFile]:
    files = map(read_source, sorted(STANDARD_LIBRARY.glob("*.obby")))
    defined = re.compile(r"^obstacle +(\w+)", re.MULTILINE)
    return {name: file for file in files for name in defined.findall(file.text)}


_link_once = cache(link)


class _Linker:
    def __init__(self, read: Read) -> None:
        self.read = read
        self.imports: dict[tree.Import, tree.Module] = {}
        self.diagnostics: list[Diagnostic] = []
        self._modules: dict[Path, tree.Module] = {}
        self._open: list[SourceFile] = []
        """The chain of imports that leads to the file in hand."""

    def take(self, file: SourceFile) -> tree.Module:
        module = parse(file)
        self.diagnostics += module.diagnostics
        self._open.append(file)
        for entry in module.body:
            if isinstance(entry, tree.Import):
                try:
                    self.imports[entry] = self._follow(entry)
                except Fault as fault:
                    self.diagnostics.append(fault.diagnostic)
        self._open.pop()
        return module

    def _follow(self, entry: tree.Import) -> tree.Module:
        path, real = locate(entry)
        chain = [Path(file.name) for file in self._open]
        resolved = [each.resolve() for each in chain]
        if real in resolved:
            cycle = " -> ".join(each.name for each in [*chain[resolved.index(real) :], path])
            help = "move what they share into a third file"
            raise Fault(f"these imports form a cycle: {cycle}", entry.path.span, help)
        if real not in self._modules:
            if len(self._modules) >= MAX_FILES or len(chain) > MAX_IMPORT_DEPTH:
                limits = f"{MAX_FILES} files, nested {MAX_IMPORT_DEPTH} deep"
                raise Fault(f"the imports go over the limit of {limits}", entry.path.span)
            self._modules[real] = self.take(self._source(path, entry))
        _check_only_defines(self._modules[real], entry)
        return self._modules[real]

    def _source(self, path: Path, entry: tree.Import) -> SourceFile:
        try:
            return self.read(path)
        except LevelError as error:
            raise Fault(f"{path} is not UTF-8 text", entry.path.span) from error
        except ObbyError as error:
            nearby = (each.name for each in path.parent.glob("*.obby"))
            raise Fault(str(error), entry.path.span, did_you_mean(path.name, nearby)) from error


def locate(entry: tree.Import) -> tuple[Path, Path]:
    """An import's path, as messages show it and with its links followed."""
    written = entry.path.text
    path = Path(entry.span.file.name).parent / written.replace("\\", "/")
    try:
        real = path.resolve()
        is_special = is_there(real) and not real.is_file()
    except (OSError, RuntimeError, ValueError) as error:
        raise Fault("this is not a path that can be read", entry.path.span) from error
    if is_special or {path.suffix.lower(), real.suffix.lower()} != {".obby"}:
        help = None if path.suffix else f'write `import "{written}.obby"`'
        raise Fault("only .obby files can be imported", entry.path.span, help)
    return path, real


def _check_only_defines(module: tree.Module, entry: tree.Import) -> None:
    for other in module.body:
        if not isinstance(other, tree.DEFINITIONS):
            message = f"an imported file can only define things, but {other.span} builds"
            help = "put its parts in an `obstacle`, and call that"
            raise Fault(message, entry.path.span, help)
