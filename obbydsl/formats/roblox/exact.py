"""Keeps what Roblox cannot hold, such as a 64-bit position or a colour that was left to the role.

An attribute holds a pair for each such field: what an import will find, and what the level had. The
second is restored only if the first is still found, so an edit in Studio always wins.
"""

import json
from collections.abc import Mapping
from typing import Any

from obbydsl.formats.roblox.instances import Instance

EXACT = "ObbyExact"


def remember(instance: Instance, found: Mapping[str, Any], meant: Mapping[str, Any]) -> None:
    pairs = {name: (found[name], meant[name]) for name in found if found[name] != meant[name]}
    if pairs:
        instance.attributes[EXACT] = json.dumps(pairs, separators=(",", ":"))


def restore(instance: Instance, found: Mapping[str, Any]) -> dict[str, Any]:
    fields = dict(found)
    for name, pair in json_attribute(instance, EXACT).items():
        match pair:
            case [seen, meant] if name in found and seen == json.loads(json.dumps(found[name])):
                fields[name] = meant
    return fields


def json_attribute(instance: Instance, name: str) -> dict[str, Any]:
    """Empty if the attribute is absent, or no longer holds a JSON object."""
    try:
        value = json.loads(str(instance.attributes.get(name, "{}")))
    except ValueError, RecursionError:
        return {}
    return value if isinstance(value, dict) else {}
