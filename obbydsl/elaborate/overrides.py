"""Reads the values that `--set` and `params` give, each as the type of its `param`."""

import numbers
from collections.abc import Iterable

from obbydsl.diagnostics import Fault, SourceFile
from obbydsl.elaborate.evaluator import Evaluator
from obbydsl.elaborate.report import Report
from obbydsl.elaborate.scope import Namespace, Outline, Scope
from obbydsl.elaborate.values import List, Unfit, number, show, type_name, unit_of
from obbydsl.errors import UsageError
from obbydsl.syntax import tree
from obbydsl.syntax.limits import MAX_NESTING, MAX_STEPS
from obbydsl.syntax.parser import parse


def override(name: str, given: object, default: object, variant: int) -> object:
    """The value that takes a default's place. Text is read as an expression, if need be."""
    if isinstance(given, str) and isinstance(default, str):
        is_quoted = len(given) > 1 and given[0] == given[-1] == '"'
        return given[1:-1] if is_quoted else given
    try:
        value = (
            _evaluate(given, name, variant) if isinstance(given, str) else _from_python(given, 0)
        )
    except Fault, Unfit, OverflowError, TypeError:
        value = None
    if isinstance(value, List) and isinstance(default, tuple) and len(value) == 3:
        value = tuple(value) if all(isinstance(item, float) for item in value) else None
    elif isinstance(value, tuple) and isinstance(default, List):
        value = List(value)
    elif type(value) is float and unit_of(default):
        value = number(value, unit_of(default))
    if value is None or type_name(value) != type_name(default):
        wanted = f"{type_name(default)}, such as {show(default)}"
        raise UsageError(f"the param `{name}` needs {wanted}, not `{str(given)[:80]}`")
    return value


def _evaluate(text: str, name: str, variant: int) -> object:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    module = parse(SourceFile("--set", f"let value = ({text})"))
    if module.diagnostics or len(module.body) != 1 or not isinstance(module.body[0], tree.Let):
        return None
    scope = Scope(None, Namespace(Outline(())))
    return Evaluator(Report(MAX_STEPS), variant).value(module.body[0].value, scope, f"let {name}")


def _from_python(given: object, depth: int) -> object:
    if hasattr(given, "tolist"):  # NumPy's arrays and scalars.
        given = given.tolist()
    if isinstance(given, bool | str):
        return given
    if isinstance(given, numbers.Real):
        return number(float(given))
    if not isinstance(given, Iterable) or depth > MAX_NESTING:
        raise TypeError
    items = [_from_python(item, depth + 1) for item in given]
    if isinstance(given, tuple) and [type(item) for item in items] == [float] * 3:
        return tuple(items)
    return List(items)
