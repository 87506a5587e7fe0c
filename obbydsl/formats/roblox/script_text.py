"""Works out what the names in a script stand for, from its text alone. Nothing is run.

Constants are folded and paths such as `script.Parent` are looked up. All else is unknown: None.
"""

import ast
import math
import operator
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from obbydsl.formats.roblox.instances import CFrame, Instance
from obbydsl.formats.roblox.script_syntax import code_of, definitions_in, tree_of
from obbydsl.formats.roblox.shapes import pose_of
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import add, rotation_matrix, scale, subtract, transform

MAX_SCRIPT_BYTES = 12_000
"""A longer script does too many things to be judged by its patterns."""

_MAX_LOOKUPS = 16
_MAX_STEPS = 5_000_000
_CHARACTERS_PER_STEP = 8
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_DIRECTIONS: dict[str, Vec3] = {
    "xaxis": (1.0, 0.0, 0.0),
    "yaxis": (0.0, 1.0, 0.0),
    "zaxis": (0.0, 0.0, 1.0),
    "rightvector": (1.0, 0.0, 0.0),
    "upvector": (0.0, 1.0, 0.0),
    "lookvector": (0.0, 0.0, -1.0),
}


class Turn(NamedTuple):
    """A rotation that a script makes: radians about X, Y and Z."""

    radians: Vec3


class Tween(NamedTuple):
    """The `TweenInfo` of a trip there and back that repeats for ever."""

    seconds: float


Known = Tween | float | str | Vec3 | CFrame | Turn | list[Instance] | None


class Place:
    """The objects that scripts can name, with one budget for the work of looking them up."""

    def __init__(self, root: Instance) -> None:
        self.root = root
        self.workspace = root.service("Workspace") or root
        self.steps = 0
        self._children: dict[Instance, dict[str, Instance]] = {}

    def child(self, parent: Instance, name: str) -> Instance | None:
        if parent not in self._children:
            self._children[parent] = {each.name: each for each in reversed(parent.children)}
        return self._children[parent].get(name)

    def visit(self, instances: Iterable[Instance]) -> list[Instance]:
        found = [] if self.is_spent else list(instances)
        self.steps += len(found)
        return found

    @property
    def is_spent(self) -> bool:
        return self.steps > _MAX_STEPS

    @cached_property
    def tagged(self) -> dict[str, list[Instance]]:
        tagged: dict[str, list[Instance]] = {}
        for instance in self.root.descendants():
            for tag in instance.tags:
                tagged.setdefault(tag, []).append(instance)
        return tagged


class Script:
    def __init__(self, instance: Instance, place: Place) -> None:
        self.code = code_of(instance.get("Source", b""))
        self.place = place
        place.steps += len(self.code) // _CHARACTERS_PER_STEP
        self._instance = instance

    def value(self, expression: str, given: dict[str, Known] | None = None) -> Known:
        """What an expression stands for, with some of its variables given."""
        workspace = [self.place.workspace]
        names: dict[str, Known] = {"script": [self._instance], "game": [self.place.root]}
        names |= {"workspace": workspace, "Workspace": workspace, **(given or {})}
        return _Folder(self.place, definitions_in(self.code), names).fold(tree_of(expression))

    def number(self, expression: str) -> float | None:
        value = self.value(expression)
        return value if isinstance(value, float) and not math.isnan(value) else None

    def objects(self, expression: str) -> list[Instance]:
        value = self.value(expression)
        return value if isinstance(value, list) else []


class _Folder:
    def __init__(self, place: Place, definitions: dict[str, str], names: dict[str, Known]) -> None:
        self._place, self._definitions, self._names = place, definitions, names
        self._lookups = 0

    def fold(self, node: ast.expr | None) -> Known:
        self._place.steps += 1
        match node:
            case ast.Constant(str(value)):
                return value
            case ast.Constant(int(value) | float(value)):
                return float(min(value, 1e300))
            case ast.Name(name):
                return self._variable(name)
            case ast.UnaryOp(ast.USub(), operand):
                return _arithmetic(ast.Mult(), self.fold(operand), -1.0)
            case ast.BinOp(left, sign, right):
                return _arithmetic(sign, self.fold(left), self.fold(right))
            case ast.BoolOp(ast.Or(), options):
                return next((each for each in map(self.fold, options) if each is not None), None)
            case ast.Attribute(ast.Name("math"), name):
                return {"pi": math.pi, "huge": math.inf}.get(name)
            case ast.Attribute(ast.Name("Vector3"), name):
                return _DIRECTIONS.get(name.lower())
            case ast.Attribute(owner, name) | ast.Subscript(owner, ast.Constant(str(name))):
                return self._member(self.fold(owner), name)
            case ast.Call(
                ast.Attribute(ast.Name("TweenInfo"), "new"), [time, _, _, count, back, *_]
            ):
                return _tween(self.fold(time), self.fold(count), ast.unparse(back) == "true")
            case ast.Call(ast.Name("pairs" | "ipairs"), [argument]):
                return self.fold(argument)
            case ast.Call(ast.Attribute(owner, name), arguments):
                return self._call(self.fold(owner), name.lower(), list(map(self.fold, arguments)))
        return None

    def _variable(self, name: str) -> Known:
        if name not in self._names and name in self._definitions and self._lookups < _MAX_LOOKUPS:
            self._lookups += 1
            self._names[name] = None  # In case it is defined by itself.
            self._names[name] = self.fold(tree_of(self._definitions[name]))
        return self._names.get(name, name if name in ("CFrame", "Vector3") else None)

    def _member(self, owner: Known, name: str) -> Known:
        if isinstance(owner, CFrame) and name.lower() in _DIRECTIONS:
            return transform(owner.rotation, _DIRECTIONS[name.lower()])
        if not isinstance(owner, list):
            return None
        if name == "Position" and len(owner) == 1:
            return pose_of(owner[0]).position
        if name == "Parent":
            return list(dict.fromkeys(each.parent for each in owner if each.parent))
        if name in ("CFrame", "Value") and len(owner) == 1:
            return _known(owner[0].properties.get(name))
        children = (self._place.child(each, name) for each in self._place.visit(owner))
        return list(filter(None, children)) or None

    def _call(self, owner: Known, method: str, arguments: list[Known]) -> Known:
        match owner, method, arguments:
            case _, "rad", [float(degrees)]:
                return math.radians(degrees)
            case "Vector3", "new", [float(x), float(y), float(z)]:
                return x, y, z
            case "CFrame", "new", [float(x), float(y), float(z)]:
                return CFrame((x, y, z), rotation_matrix((0.0, 0.0, 0.0)))
            case "CFrame", _, [float(x), float(y), float(z)]:
                return Turn((x, y, z))
            case CFrame(_, rotation), "vectortoworldspace", [(float(x), float(y), float(z))]:
                return transform(rotation, (x, y, z))
            case _, "gettagged", [str(tag)]:
                return self._place.visit(self._place.tagged.get(tag, ()))
            case _, "waitforchild" | "findfirstchild" | "getservice", [str(name), *_]:
                return self._member(owner, name)
            case [Instance() as one], "getattribute", [str(name)]:
                return _known(one.attributes.get(name))
        if isinstance(owner, list) and method == "getchildren":
            return self._place.visit(child for each in owner for child in each.children)
        if isinstance(owner, list) and method == "getdescendants":
            return self._place.visit(inner for each in owner for inner in each.descendants())
        return None


def _known(value: object) -> Known:
    if isinstance(value, int | float):
        return float(value)
    return value if isinstance(value, tuple) else None


def as_vector(value: Known) -> Vec3 | None:
    match value:
        case (float(x), float(y), float(z)):
            return x, y, z
    return None


def _tween(seconds: Known, repeats: Known, reverses: bool) -> Tween | None:
    for_ever = isinstance(repeats, float) and (repeats < 0 or repeats == math.inf)
    return Tween(seconds) if isinstance(seconds, float) and for_ever and reverses else None


def _arithmetic(sign: ast.operator, left: Known, right: Known) -> Known:
    a, b = as_vector(left), as_vector(right)
    match sign, left, right:
        case ast.Div(), _, float(divisor) if divisor:
            return _arithmetic(ast.Mult(), left, 1 / divisor)
        case _, float(x), float(y) if type(sign) in _ARITHMETIC:
            return float(_ARITHMETIC[type(sign)](x, y))
        case ast.Mult(), float(factor), _ if b:
            return scale(b, factor)
        case ast.Mult(), _, float(factor) if a:
            return scale(a, factor)
        case ast.Mult(), CFrame(position, rotation), CFrame(step, _):
            return CFrame(add(position, transform(rotation, step)), rotation)
        case ast.Add() | ast.Sub(), CFrame(position, rotation), _ if b:
            return CFrame((add if isinstance(sign, ast.Add) else subtract)(position, b), rotation)
        case ast.Add() | ast.Sub(), _, _ if a and b:
            return (add if isinstance(sign, ast.Add) else subtract)(a, b)
    return None
