"""Runs the entries of a body: `let`, `for`, `if` and `assert` here, and the rest by a visitor."""

from collections.abc import Callable, Iterable
from functools import cache

from obbydsl.diagnostics import Fault
from obbydsl.elaborate.evaluator import Evaluator, checked
from obbydsl.elaborate.report import AlreadyReported, OverLimit, Report
from obbydsl.elaborate.scope import BROKEN, Scope
from obbydsl.elaborate.topics import topic_word
from obbydsl.elaborate.value_types import LIST, TEXT, TRUTH
from obbydsl.syntax import tree
from obbydsl.syntax.limits import MAX_NESTING

Visitor = Callable[[tree.Entry, Scope], None]


class Runner(Evaluator):
    def __init__(self, report: Report, variant: int) -> None:
        super().__init__(report, variant)
        self._depth = 0
        self._topic_word = cache(topic_word)

    def run(
        self, body: Iterable[tree.Entry], scope: Scope, visit: Visitor, owner: str = ""
    ) -> None:
        """Run each entry, and go on after a fault. `owner` is the block that the body is in."""
        self._depth += 1
        for entry in body:
            try:
                self.report.spend(2, entry.span)
                if self._depth > MAX_NESTING:
                    message = f"calls and blocks nest deeper than the limit of {MAX_NESTING}"
                    help = "an obstacle that calls itself needs an `if` that stops it"
                    raise OverLimit(message, entry.span, help)
                if type(entry) is tree.Property or type(entry) is tree.Block:
                    visit(entry, scope)
                else:
                    self._statement(entry, scope, visit, owner)
            except (Fault, AlreadyReported) as fault:
                self.report.add(fault, scope.calls)
                if isinstance(entry, tree.Let | tree.Param):
                    scope.variables.setdefault(entry.name.text, BROKEN)
        self._depth -= 1

    def _statement(self, entry: tree.Entry, scope: Scope, visit: Visitor, owner: str) -> None:
        if entry in scope.namespace.outline.names:
            topic = scope.name_for(entry)
        else:
            topic = f"{owner}.{self._topic_word(entry)}{scope.suffix}"
        self.report.spend(2, entry.span)
        if isinstance(entry, tree.Let):
            scope.define(entry.name, self.value(entry.value, scope, topic))
        elif isinstance(entry, tree.For):
            self._loop(entry, scope, visit, owner, topic)
        elif isinstance(entry, tree.If):
            self.run(self._branch(entry, scope, topic), scope.inner(), visit, owner)
        elif isinstance(entry, tree.Assert):
            self._assert(entry, scope, topic)
        else:
            visit(entry, scope)

    def _branch(self, choice: tree.If, scope: Scope, topic: str) -> tree.Body:
        for place, (test, body) in enumerate(choice.branches):
            if self._holds(test, scope, f"{topic}/{place}", "if"):
                return body
        return choice.otherwise

    def _holds(self, test: tree.Expression, scope: Scope, topic: str, use: str) -> bool:
        self.report.spend(1, test.span)
        return bool(checked(self.value(test, scope, topic), TRUTH, use, test.span))

    def _loop(self, loop: tree.For, scope: Scope, visit: Visitor, owner: str, topic: str) -> None:
        items = checked(self.value(loop.source, scope, topic), LIST, "for", loop.source.span)
        errors = self.report.errors
        for number, item in enumerate(items):
            self.report.spend(4, loop.source.span)
            self.run(loop.body, scope.turn(loop, number, item), visit, owner)
            if self.report.errors > errors:
                break

    def _assert(self, entry: tree.Assert, scope: Scope, topic: str) -> None:
        if self._holds(entry.condition, scope, topic, "assert"):
            return
        message = "this assertion does not hold"
        if entry.message:
            text = self.value(entry.message, scope, topic)
            message = checked(text, TEXT, "assert", entry.message.span)
        raise Fault(message, entry.condition.span)
