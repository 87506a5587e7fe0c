"""Runs a level's files, and sends each block to whatever makes it."""

from collections.abc import Iterable, Mapping
from functools import partial

from obbydsl.diagnostics import Fault, Note, did_you_mean
from obbydsl.elaborate import catalog
from obbydsl.elaborate.given import Given, misplaced
from obbydsl.elaborate.groups import make_assembly
from obbydsl.elaborate.overrides import override
from obbydsl.elaborate.parts import make_part
from obbydsl.elaborate.placed import Placed
from obbydsl.elaborate.program import Library, Program
from obbydsl.elaborate.references import Directory
from obbydsl.elaborate.report import AlreadyReported, OverLimit
from obbydsl.elaborate.runner import Runner
from obbydsl.elaborate.scope import Definition, Namespace, Outline, Scope
from obbydsl.elaborate.settings import Settings
from obbydsl.syntax import tree
from obbydsl.syntax.limits import MAX_NAME_LENGTH


class Interpreter:
    """The state of one build of one variant."""

    def __init__(self, runner: Runner, library: Library, params: Mapping[str, object]) -> None:
        self.runner = runner
        self.library = library
        self.params = params
        self.directory = Directory(runner.report, runner.drafts)
        self.settings = Settings(runner)
        self.files: dict[tree.Module, Scope] = {}
        """The top-level scope of each file that has been run."""
        self._outlines: dict[tree.Entry, Outline] = {}

    def run_file(self, module: tree.Module, program: Program) -> Scope:
        """Run a file once. Its imports and obstacles are there from its first line."""
        if module not in self.files:
            imported = Scope(None, Namespace(Outline(())))
            scope = self.files[module] = Scope(imported, Namespace(Outline(module.body)))
            hoisted = [e for e in module.body if isinstance(e, tree.Import | tree.Obstacle)]
            rest = [e for e in module.body if not isinstance(e, tree.Import | tree.Obstacle)]
            self.runner.run(hoisted, scope, partial(self._declare, program, imported))
            self.runner.run(rest, scope, partial(self._visit_top, scope))
        return self.files[module]

    def definition(self, kind: tree.Name, scope: Scope) -> Definition:
        """The obstacle that a block calls: the user's own, or else the standard library's."""
        for each in scope.outward():
            if kind.text in each.obstacles:
                return each.obstacles[kind.text]
        if program := self.library.program(kind.text):
            for found in program.diagnostics:
                raise Fault(found.message, found.span, found.help)
            if definition := self.run_file(program.main, program).obstacles.get(kind.text):
                return definition
        own = [name for each in scope.outward() for name in each.obstacles]
        raise _unknown_kind(kind, [*own, *self.library.names()])

    def _declare(self, program: Program, imported: Scope, entry: tree.Entry, scope: Scope) -> None:
        if isinstance(entry, tree.Import):
            _take_in(self.run_file(program.imports[entry], program), imported, entry)
        elif isinstance(entry, tree.Obstacle):
            _check_definition(entry, scope)
            form = catalog.obstacle_form(entry)
            scope.obstacles[entry.name.text] = Definition(entry, scope, form)

    def _visit_top(self, top: Scope, entry: tree.Entry, scope: Scope) -> None:
        if isinstance(entry, tree.Param) and scope is top:
            value = self.runner.value(entry.value, scope, scope.name_for(entry))
            name = entry.name.text
            if name in self.params and not entry.span.file.standard:
                value = override(name, self.params[name], value, self.runner.variant)
            scope.define(entry.name, value)
        elif isinstance(entry, tree.Block) and entry.kind.text in ("level", "train"):
            self.settings.read(entry, scope)
        else:
            self._visit(entry, scope)

    def _visit(self, entry: tree.Entry, scope: Scope) -> None:
        if not isinstance(entry, tree.Block) or entry.kind.text in ("level", "train"):
            raise misplaced(entry)
        if entry.kind.text == "expect":
            return self.settings.read(entry, scope)
        errors = self.runner.report.errors
        try:
            made = self._make(entry, scope)
            if self.runner.report.errors > errors:
                raise AlreadyReported
        except Fault, AlreadyReported:
            scope.namespace.broken.add(scope.namespace.outline.names[entry])
            raise
        scope.register(entry, made)

    def _make(self, block: tree.Block, scope: Scope) -> Placed:
        name = scope.name_for(block)
        if len(name) > MAX_NAME_LENGTH:
            message = f"this whole name is longer than the limit of {MAX_NAME_LENGTH:,} characters"
            raise OverLimit(message, block.head, "each call or named group around it adds to it")
        self.runner.report.spend(len(name) // 16, block.kind.span)
        if kind := catalog.KINDS.get(block.kind.text):
            given = Given(self.runner, block, kind.form, scope, name).read()
            return make_part(given, kind, self.directory)
        self.runner.report.spend(20, block.head)
        if block.kind.text == "group":
            return self._group(block, scope, name)
        return self._call(block, scope, name)

    def _group(self, block: tree.Block, scope: Scope, name: str) -> Placed:
        header, rest = _split_group(block.body)
        self.runner.report.spend(len(block.body) // 4, block.head)
        given = Given(self.runner, block, catalog.GROUP, scope, name).read(header)
        inner, namespace = given.scope, None
        if block.label:
            namespace = self._namespace(block, name)
            inner = Scope(given.scope, namespace, calls=scope.calls)

        def visit(entry: tree.Entry, scope: Scope) -> None:
            if isinstance(entry, tree.Block) and catalog.is_group_behaviour(entry):
                given.visit(entry, scope)
            elif isinstance(entry, tree.Property):
                message = "a group's property cannot stand inside `if` or `for`"
                help = f"write `{entry.name.text}: a if test else b`"
                raise Fault(message, entry.name.span, help)
            else:
                self._visit(entry, scope)

        fill = partial(self.runner.run, rest, inner, visit, name)
        return make_assembly(given, self.directory, namespace, fill)

    def _call(self, block: tree.Block, scope: Scope, name: str) -> Placed:
        definition = self.definition(block.kind, scope)
        obstacle = definition.obstacle
        given = Given(self.runner, block, definition.form, scope, name).read()
        call = Note(f"in the call of `{obstacle.name.text}`", block.head)
        namespace = self._namespace(obstacle, name)
        inner = Scope(definition.scope, namespace, calls=(*scope.calls, call))
        arguments = {
            each.name.text: given.values.pop(each.name.text, None) for each in obstacle.parameters
        }

        def fill() -> None:
            self._bind(obstacle, arguments, inner, name)
            self.runner.run(obstacle.body, inner, self._visit, name)

        return make_assembly(given, self.directory, namespace, fill)

    def _bind(
        self, obstacle: tree.Obstacle, arguments: Mapping[str, object], scope: Scope, name: str
    ) -> None:
        self.runner.report.spend(2 * len(arguments), obstacle.name.span)
        try:
            for each in obstacle.parameters:
                value = arguments[each.name.text]
                if value is None and each.default:
                    value = self.runner.value(each.default, scope, f"{name}.{each.name.text}")
                scope.define(each.name, value)
        except Fault as fault:
            self.runner.report.add(fault, scope.calls)
            raise AlreadyReported from None

    def _namespace(self, owner: tree.Block | tree.Obstacle, name: str) -> Namespace:
        if owner not in self._outlines:
            self._outlines[owner] = Outline(owner.body, in_group=isinstance(owner, tree.Block))
        return Namespace(self._outlines[owner], f"{name}.")


def _split_group(body: tree.Body) -> tuple[list[tree.Entry], list[tree.Entry]]:
    """A group's own properties, with the `let`s that lead up to them, and everything else."""
    leading = 0
    for place, entry in enumerate(body):
        if isinstance(entry, tree.Property):
            leading = place + 1
        elif not isinstance(entry, tree.Let):
            break
    late = [entry for entry in body[leading:] if isinstance(entry, tree.Property)]
    rest = [entry for entry in body[leading:] if not isinstance(entry, tree.Property)]
    return [*body[:leading], *late], rest


def _take_in(file: Scope, imported: Scope, entry: tree.Import) -> None:
    """Add what a file defines and imports to what its importer has imported."""
    homes = {name: each for each in reversed(list(file.outward())) for name in each.variables}
    for name, home in homes.items():
        span = home.defined_at.get(name, entry.span)
        if imported.defined_at.setdefault(name, span) != span:
            raise _imported_twice(name, entry, Note("one is", imported.defined_at[name]))
        imported.variables[name] = home.variables[name]
    inherited = file.parent.obstacles if file.parent else {}
    for name, definition in (inherited | file.obstacles).items():
        first = imported.obstacles.setdefault(name, definition)
        if first is not definition:
            raise _imported_twice(name, entry, Note("one is", first.obstacle.name.span))


def _imported_twice(name: str, entry: tree.Import, note: Note) -> Fault:
    return Fault(f"two imported files define `{name}`", entry.path.span, "rename one", note)


def _check_definition(obstacle: tree.Obstacle, scope: Scope) -> None:
    name = obstacle.name
    if name.text in (*catalog.KINDS, *catalog.SETTINGS, "group"):
        raise Fault(f"`{name.text}` is built in", name.span, "give the obstacle another name")
    if name.text in scope.obstacles:
        note = Note("it was first defined", scope.obstacles[name.text].obstacle.name.span)
        raise Fault(f"the obstacle `{name.text}` is already defined", name.span, None, note)


def _unknown_kind(kind: tree.Name, obstacles: Iterable[str]) -> Fault:
    word = kind.text
    homes = {
        "block": catalog.BEHAVIOURS,
        "level": catalog.LEVEL.blocks,
        "train": catalog.TRAIN.blocks,
    }
    for home, blocks in homes.items():
        if word in blocks:
            help = f"write `{home} {{ {word} {{ ... }} }}`"
            what = "a part" if home == "block" else f"`{home}`"
            return Fault(f"`{word}` belongs inside {what}", kind.span, help)
    known = [*catalog.KINDS, *catalog.SETTINGS, "group", *obstacles]
    guess = did_you_mean(catalog.SYNONYMS.get(word.lower(), word), known)
    return Fault(f"unknown kind of part or obstacle `{word}`", kind.span, guess)
