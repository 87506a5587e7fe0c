"""Finds misspelt words in code that a build may never reach, such as an obstacle with no call."""

from collections.abc import Iterator
from dataclasses import fields

from obbydsl.diagnostics import Fault, did_you_mean
from obbydsl.elaborate import catalog
from obbydsl.elaborate.evaluator import called_function
from obbydsl.elaborate.forms import Form
from obbydsl.elaborate.given import described_property, inner_form, misplaced
from obbydsl.elaborate.interpreter import Interpreter
from obbydsl.elaborate.scope import Scope
from obbydsl.elaborate.settings import settings_form
from obbydsl.syntax import tree


class Proofreader:
    """Checks kinds, properties, functions, and that each name is defined somewhere in the file."""

    def __init__(self, interpreter: Interpreter, module: tree.Module) -> None:
        self._interpreter = interpreter
        self._module = module
        self._scope: Scope = interpreter.files[module]
        self._names: set[str] = set()

    def read(self) -> None:
        doubtful = [entry for entry in self._module.body if _may_not_run(entry)]
        if doubtful:
            imported = (name for scope in self._scope.outward() for name in scope.variables)
            self._names = {*catalog.NAMES, *imported, *_defined_in(self._module.body)}
            self._body(tuple(doubtful), None)

    def _body(self, body: tree.Body, form: Form | None) -> None:
        for entry in body:
            try:
                self._entry(entry, form)
            except Fault as fault:
                self._interpreter.runner.report.add(fault)

    def _entry(self, entry: tree.Entry, form: Form | None) -> None:
        if isinstance(entry, tree.Property):
            if form is None:
                raise misplaced(entry)
            described_property(form, entry.name)
        elif isinstance(entry, tree.Block):
            form = self._form(entry, form)
        for expression in _expressions(entry):
            self._expression(expression, frozenset())
        for body in tree.bodies(entry):
            self._body(body, form)
            for let in _lets_meant_as_changes(entry, body):
                message = f"this makes a new `{let.name.text}`, which ends at the closing brace"
                help = "a value never changes: use the loop's variable, or `a if test else b`"
                self._interpreter.runner.report.warn(Fault(message, let.name.span, help))

    def _form(self, block: tree.Block, outer: Form | None) -> Form:
        kind = block.kind.text
        if outer and (outer is not catalog.GROUP or catalog.is_group_behaviour(block)):
            return inner_form(outer, block)
        if kind in catalog.KINDS:
            return catalog.KINDS[kind].form
        if kind in catalog.SETTINGS:
            return settings_form(block)
        if kind == "group":
            return catalog.GROUP
        return self._interpreter.definition(block.kind, self._scope).form

    def _expression(self, expression: tree.Expression, bound: frozenset[str]) -> None:
        if isinstance(expression, tree.Name):
            text = expression.text
            if text not in self._names and text not in bound:
                help = did_you_mean(text, sorted(self._names)[:2000])
                raise Fault(f"unknown name `{text}`", expression.span, help)
        elif isinstance(expression, tree.Call):
            called_function(expression)
        elif isinstance(expression, tree.Comprehension):
            bound |= {expression.variable.text}
        for inner in _expressions(expression):
            self._expression(inner, bound)


def _may_not_run(entry: tree.Entry) -> bool:
    if isinstance(entry, tree.Block):
        return any(map(_may_not_run, entry.body))
    return isinstance(entry, tree.Obstacle | tree.If | tree.For)


def _lets_meant_as_changes(holder: tree.Entry, body: tree.Body) -> Iterator[tree.Let]:
    """`let x = x + 1` in a loop, and a `let` that ends a branch, so that nothing can read it."""
    if isinstance(holder, tree.For):
        lets = (entry for entry in body if isinstance(entry, tree.Let))
        yield from (let for let in lets if _reads(let.value, let.name.text))
    elif isinstance(holder, tree.If) and body and isinstance(body[-1], tree.Let):
        yield body[-1]


def _reads(expression: tree.Expression, name: str) -> bool:
    if isinstance(expression, tree.Name):
        return expression.text == name
    return any(_reads(inner, name) for inner in _expressions(expression))


def _defined_in(body: tree.Body) -> Iterator[str]:
    for entry in body:
        if isinstance(entry, tree.Let | tree.Param):
            yield entry.name.text
        elif isinstance(entry, tree.For):
            yield entry.variable.text
        elif isinstance(entry, tree.Obstacle):
            yield from (parameter.name.text for parameter in entry.parameters)
        elif isinstance(entry, tree.Block):
            yield (entry.label or entry.kind).text
        for inner in tree.bodies(entry):
            yield from _defined_in(inner)


def _expressions(node: tree.Entry | tree.Expression) -> Iterator[tree.Expression]:
    """The expressions directly in a node, but not the words that it defines or selects."""
    if isinstance(node, tree.If):
        yield from (condition for condition, _ in node.branches)
    elif isinstance(node, tree.Obstacle):
        yield from (each.default for each in node.parameters if each.default)
    elif not isinstance(node, tree.Block | tree.Literal):
        for field in fields(node):
            if field.type is not tree.Name:
                value = getattr(node, field.name)
                held = value if type(value) is tuple else (value,)
                yield from (each for each in held if isinstance(each, tree.Expression))
