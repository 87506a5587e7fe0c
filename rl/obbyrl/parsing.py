"""Settings as people type them: `NAME=VALUE` texts, and errors that name the setting."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from obbydsl.diagnostics import did_you_mean
from obbydsl.errors import SettingError, UsageError

MULTIPLIERS = {"k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}


def parse_value(text: str) -> Any:
    """A TOML value, a count such as `20M`, a list in round brackets, or else the text itself."""
    text = text.strip()
    if count := re.fullmatch(r"(\d{1,15}(?:\.\d+)?)([kmbg])", text.lower()):
        return round(float(count[1]) * MULTIPLIERS[count[2]])
    try:
        return tomllib.loads(f"value = {text.replace('(', '[').replace(')', ']')}")["value"]
    except ValueError, RecursionError:
        return text


def parse_assignments(texts: Iterable[str], where: str) -> dict[str, Any]:
    values = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name.strip() and equals):
            raise UsageError(f"{where}: expected NAME=VALUE, not `{text}`")
        values[name.strip()] = parse_value(value)
    return values


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is not known, and what is."""
    names = list(known)
    help = did_you_mean(name, names) or f"choose from: {', '.join(names) or 'nothing'}"
    return f"there is no {what} `{name}`; {help}"


def validate[Model: BaseModel](
    model: type[Model], values: Mapping[str, Any], what: str, where: str
) -> Model:
    """Build a model, or raise an error that names the first wrong value and where it is from."""
    for name in values:
        if name not in model.model_fields:
            raise SettingError(where, None, unknown(what, name, model.model_fields))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        blamed = str(fault["loc"][0]) if fault["loc"] else None
        reason = fault["msg"].removeprefix("Value error, ")
        raise SettingError(where, blamed, reason[0].lower() + reason[1:]) from None
