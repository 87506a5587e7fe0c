"""Reads the `level`, `train` and `expect` blocks."""

from typing import Any

from pydantic import BaseModel

from obbydsl.diagnostics import Fault, Note, did_you_mean
from obbydsl.elaborate import catalog
from obbydsl.elaborate.forms import Form
from obbydsl.elaborate.given import Given
from obbydsl.elaborate.runner import Runner
from obbydsl.elaborate.scope import Scope
from obbydsl.scene import ObjectiveChoice, Part, Scene, Training
from obbydsl.syntax import tree
from obbydsl.words import listed


class Settings:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.fields: dict[str, Any] = {}
        """The fields of the `Scene` that the level sets."""
        self.expectations: list[Given] = []
        self._seen: dict[str, tree.Block] = {}

    def read(self, block: tree.Block, scope: Scope) -> None:
        kind = block.kind.text
        form = settings_form(block)
        if kind == "expect":
            self.runner.report.spend(50, block.head)
            topic = f"expect#{len(self.expectations)}"
            self.expectations.append(Given(self.runner, block, form, scope, topic).read())
            return
        if kind in self._seen:
            note = Note("the first is", self._seen[kind].head)
            raise Fault(f"there is already a `{kind}` block", block.head, "merge the two", note)
        self._seen[kind] = block
        given = Given(self.runner, block, form, scope, kind).read()
        fields = self._fields(given)
        if kind == "train":
            self.fields["train"] = given.record(Training, **fields)
            return
        # The settings are checked now, so that their faults are reported beside all others.
        given.record(Scene, parts=[_stand_in()], **fields)
        self.fields |= fields | ({"name": block.label.text} if block.label else {})

    def _fields(self, given: Given) -> dict[str, Any]:
        return given.values | {each.block.kind.text: self._record(each) for each in given.blocks}

    def _record(self, given: Given) -> BaseModel:
        label, model = given.block.label, given.form.model
        made = given.record(model, **self._fields(given)) if model else None
        if made and not label:
            return made
        assert label, "only an objective has a name or lacks a model"
        if not made:
            known = listed(catalog.OBJECTIVES, "and")
            help = did_you_mean(label.text, catalog.OBJECTIVES) or f"the built-in ones are {known}"
            message = f"the objective `{label.text}` is not built in, so a plugin must add it"
            self.runner.report.warn(Fault(message, label.span, help))
        parameters = made.model_dump(exclude_unset=True) if made else given.values
        return given.record(ObjectiveChoice, name=label.text, parameters=parameters)


def settings_form(block: tree.Block) -> Form:
    """The form of a `level`, `train` or `expect` block."""
    kind, label = block.kind.text, block.label
    if kind == "train" and label:
        help = f"to choose an objective, write `train {{ objective {label.text} }}`"
        raise Fault("`train` takes no name", label.span, help)
    if kind != "expect":
        return catalog.SETTINGS[kind]
    if label and label.text in catalog.EXPECTATIONS:
        return catalog.EXPECTATIONS[label.text]
    guess = did_you_mean(label.text, catalog.EXPECTATIONS) if label else None
    raise Fault("expected `route`, `no_route` or `routes` after `expect`", block.head, guess)


def _stand_in() -> Part:
    return Part(name="-", position=(0, 0, 0), size=(1, 1, 1), spawn=True, goal=True)
