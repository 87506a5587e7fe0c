"""Objectives by name: the built-in ones, and those that plugins add."""

import os
import re
import runpy
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from obbydsl.errors import ObbyError, SettingError, UsageError
from obbydsl.scene import ObjectiveChoice
from obbyrl.objectives.base import Objective
from obbyrl.objectives.entropy import Bonus, Moments, NoObjective
from obbyrl.objectives.paying import Disagreement, Routes
from obbyrl.parsing import parse_assignments, unknown, validate

BUILT_IN: dict[str, type[Objective]] = {
    "none": NoObjective,
    "bonus": Bonus,
    "moments": Moments,
    "routes": Routes,
    "disagreement": Disagreement,
}
OBJECTIVES = dict(BUILT_IN)

COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[]*[)\]])")


def register_objective[Kind: type[Objective]](name: str) -> Callable[[Kind], Kind]:
    """A class decorator that makes an objective selectable by `name`."""

    def register(kind: Kind) -> Kind:
        if name in BUILT_IN:
            raise UsageError(f"`{name}` is a built-in objective: choose another name")
        if not issubclass(kind, Objective) or kind.__abstractmethods__:
            raise UsageError(f"the objective `{name}` must subclass Objective and define `loss`")
        kind.model_rebuild()
        OBJECTIVES[name] = kind
        return kind

    return register


def load_plugin(path: Path) -> None:
    """Run a Python file that registers objectives. Nothing but an explicit request may do this."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on some errors.)
        raise UsageError(f"there is no plugin file {path}")
    try:
        runpy.run_path(str(path))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(path)]
        place = f"{path}{lines[-1] if lines else ''}"
        raise ObbyError(f"{place}: the plugin failed: {type(error).__name__}: {error}") from error


def parse_objective(given: str | Mapping[str, Any], where: str) -> ObjectiveChoice:
    """Read and check `NAME[:KEY=VALUE,...]`, or a table with a `name` beside the parameters."""
    if isinstance(given, str):
        name, _, rest = given.partition(":")
        assignments = filter(str.strip, COMMA_OUTSIDE_BRACKETS.split(rest))
        name = name.strip()
        with _blaming_the_objective(where):
            parameters = parse_assignments(assignments, name)
    elif isinstance(given.get("name"), str):
        parameters = dict(given)
        name = parameters.pop("name")
    else:
        raise SettingError(where, "objective", "it needs a `name`")
    unchecked = ObjectiveChoice.model_construct(name=name, parameters=parameters)
    return with_all_parameters(unchecked, where)


def create_objective(choice: ObjectiveChoice, where: str = SettingError.DIRECT) -> Objective:
    if choice.name not in OBJECTIVES:
        fault = unknown("objective", choice.name, OBJECTIVES)
        raise SettingError(where, "objective", f"{fault} (--plugin FILE adds others)")
    with _blaming_the_objective(where):
        return validate(OBJECTIVES[choice.name], choice.parameters, "parameter", choice.name)


def with_all_parameters(choice: ObjectiveChoice, where: str) -> ObjectiveChoice:
    """The same choice with its defaults written out, so that it outlives a change to them."""
    parameters = create_objective(choice, where).model_dump(mode="json", exclude_none=True)
    return ObjectiveChoice(name=choice.name, parameters=parameters)


@contextmanager
def _blaming_the_objective(where: str) -> Iterator[None]:
    """A fault in one of its parameters is a fault in the setting `objective`."""
    try:
        yield
    except UsageError as error:
        raise SettingError(where, "objective", str(error)) from None
