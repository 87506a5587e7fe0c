"""A language, compiler and simulator for obbies.

The names here are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

if TYPE_CHECKING:
    from obbydsl.diagnostics import Diagnostic as Diagnostic
    from obbydsl.diagnostics import LevelError as LevelError
    from obbydsl.errors import ObbyError as ObbyError
    from obbydsl.load import Level as Level
    from obbydsl.load import load_level as load_level
    from obbydsl.load import load_levels as load_levels
    from obbydsl.load import open_level as open_level
    from obbydsl.load import parse_level as parse_level
    from obbydsl.lookup import find_level as find_level
    from obbydsl.lookup import find_levels as find_levels
    from obbydsl.scene import Part as Part
    from obbydsl.scene import Scene as Scene

_HOMES = {
    "Diagnostic": "diagnostics",
    "Level": "load",
    "LevelError": "diagnostics",
    "ObbyError": "errors",
    "Part": "scene",
    "Scene": "scene",
    "find_level": "lookup",
    "find_levels": "lookup",
    "load_level": "load",
    "load_levels": "load",
    "open_level": "load",
    "parse_level": "load",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'obbydsl' has no attribute {name!r}")
    return getattr(import_module(f"obbydsl.{_HOMES[name]}"), name)


def _register_environment(gymnasium: Any) -> None:
    gymnasium.register(
        "Obby-v0",
        entry_point="obbydsl.envs:ObbyEnv",
        vector_entry_point="obbydsl.envs:ObbyVectorEnv",
    )


# Whichever is imported first. Importing Gymnasium here would make `obby check` wait for NumPy.
register_post_import_hook(_register_environment, "gymnasium")
