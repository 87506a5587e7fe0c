"""A level's syntax trees, with all that it imports. Whoever makes one does the reading."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from obbydsl.diagnostics import Diagnostic
from obbydsl.syntax import tree


class Library(Protocol):
    """The standard library."""

    def names(self) -> list[str]:
        """The names of its obstacles."""

    def program(self, obstacle: str) -> Program | None:
        """The file that defines an obstacle."""


@dataclass(frozen=True)
class Program:
    main: tree.Module
    imports: Mapping[tree.Import, tree.Module]
    diagnostics: tuple[Diagnostic, ...]
    """Syntax errors, and imports that failed."""

    @property
    def modules(self) -> list[tree.Module]:
        return list(dict.fromkeys([self.main, *self.imports.values()]))

    @property
    def parameters(self) -> dict[str, tree.Param]:
        """Every `param` that can be overridden."""
        entries = (entry for module in self.modules for entry in module.body)
        return {entry.name.text: entry for entry in entries if isinstance(entry, tree.Param)}
