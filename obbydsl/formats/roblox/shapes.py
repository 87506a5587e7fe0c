"""A part's class, pose, size and looks, from Roblox's terms to the IR's and back."""

import math
from typing import Any

from obbydsl.formats.roblox.instances import CFrame, Instance, Rgb, Token
from obbydsl.scene import Part
from obbydsl.scene.base import Vec3
from obbydsl.scene.geometry import (
    Matrix,
    compose,
    rotation_angles,
    rotation_matrix,
    rounded,
    transform,
    transpose,
)

MESHES = {"MeshPart", "UnionOperation", "IntersectOperation", "NegateOperation", "PartOperation"}
_PLAIN = {"Part", "SpawnLocation", "Seat", "VehicleSeat", "Platform", "SkateboardPlatform"}
_OWN_SHAPES = {"WedgePart": "wedge", "CornerWedgePart": "corner wedge", "TrussPart": "truss"}
_CLASSES = MESHES | _PLAIN | _OWN_SHAPES.keys() | {"FlagStand"}
_SHAPES = ("ball", "block", "cylinder", "wedge", "corner wedge")
"""In the order of Roblox's `PartType`."""

_IDENTITY = rotation_matrix((0.0, 0.0, 0.0))
_LAID_DOWN = rotation_matrix((0.0, 0.0, 90.0))
"""Takes the axis of Roblox's cylinder, X, to that of ours, Y."""

SMALLEST, LARGEST = 0.001, 2048.0
"""The sides that Roblox allows."""

PROPERTIES = ("CFrame", "size", "Size", "shape", "Shape", "Color3uint8", "Transparency")


def is_part(instance: Instance) -> bool:
    return instance.class_name in _CLASSES


def shape_of(instance: Instance) -> str:
    """One of the IR's shapes, or `corner wedge`."""
    if instance.class_name in _OWN_SHAPES:
        return _OWN_SHAPES[instance.class_name]
    number = instance.get("shape", instance.get("Shape", 1))
    return _SHAPES[number] if instance.class_name in _PLAIN and 0 <= number < 5 else "block"


def short(vector: Vec3, places: int = 3) -> Vec3:
    """Without the noise of 32-bit numbers."""
    return rounded(vector, places)


def pose_of(instance: Instance) -> CFrame:
    return instance.get("CFrame", CFrame((0.0, 0.0, 0.0), _IDENTITY))


def own_axes(shape: str) -> Matrix:
    """Takes vectors from the frame of Roblox's part to the frame of ours."""
    return _LAID_DOWN if shape == "cylinder" else _IDENTITY


def read_body(instance: Instance) -> dict[str, Any]:
    """The fields of a `Part` that Roblox has properties for."""
    shape, pose = shape_of(instance), pose_of(instance)
    rotation = pose.rotation
    if shape == "cylinder":
        rotation = compose(rotation, transpose(own_axes(shape)))
    colour = instance.properties.get("Color3uint8")
    return {
        "shape": "wedge" if shape == "corner wedge" else shape,
        "position": short(pose.position),
        "size": _read_size(instance, shape),
        "rotation": _read_angles(rotation),
        "color": f"#{colour:06x}" if isinstance(colour, Rgb) else None,
        "transparency": round(min(max(instance.get("Transparency", 0.0), 0.0), 1.0), 3),
        "solid": instance.get("CanCollide", True),
    }


def _read_size(instance: Instance, shape: str) -> Vec3:
    size = instance.get("size", instance.get("Size", (4.0, 1.2, 2.0)))
    x, y, z = (max(side, SMALLEST) for side in short(size))
    # Roblox's round shapes are the largest that fit inside their sizes.
    if shape == "ball":
        return min(x, y, z), min(x, y, z), min(x, y, z)
    return (min(y, z), x, min(y, z)) if shape == "cylinder" else (x, y, z)


def _read_angles(rotation: Matrix) -> Vec3:
    if math.hypot(rotation[1][0], rotation[1][1]) < 1e-4:  # Rounding would decide y and z.
        rotation = (rotation[0], (0.0, 0.0, rotation[1][2]), rotation[2])
    x, y, z = (180.0 if angle == -180 else angle for angle in short(rotation_angles(rotation)))
    return x, y, z


def write_body(part: Part, colour: str) -> Instance:
    """An anchored Roblox part with this one's shape and looks."""
    axes = own_axes(part.shape)
    x, y, z = map(abs, transform(transpose(axes), part.size))
    instance = Instance(_class_for(part), part.name)
    instance.properties = {
        "Anchored": True,
        "CFrame": CFrame(part.position, compose(rotation_matrix(part.rotation), axes)),
        "size": (x, y, z),
        "CanCollide": part.solid,
        "Color3uint8": Rgb(colour[1:], 16),
        "Transparency": part.transparency,
        "TopSurface": Token(0),
        "BottomSurface": Token(0),
    }
    if instance.class_name in _PLAIN:
        shape = "block" if part.shape == "truss" else part.shape
        instance.properties["shape"] = Token(_SHAPES.index(shape))
    return instance


def _class_for(part: Part) -> str:
    if part.spawn:
        return "SpawnLocation"
    width, height, depth = part.size
    # Roblox changes the size of any other truss.
    if part.shape == "truss" and width == depth == 2 and height % 2 == 0 and height <= 64:
        return "TrussPart"
    return "WedgePart" if part.shape == "wedge" else "Part"
