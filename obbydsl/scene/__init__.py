"""The scene IR: frozen, versioned and validated."""

from obbydsl.scene.base import Source
from obbydsl.scene.behaviours import (
    Blink,
    Bounce,
    Button,
    Checkpoint,
    Conveyor,
    Door,
    Fade,
    Ice,
    JumpPad,
    SpeedPad,
    Teleport,
)
from obbydsl.scene.expectations import Constraints, Expectation, Waypoint
from obbydsl.scene.motion import Move, Spin
from obbydsl.scene.part import Part
from obbydsl.scene.scene import Scene
from obbydsl.scene.settings import Camera, Character, Reward, Sensors
from obbydsl.scene.training import ObjectiveChoice, Training

__all__ = [
    "Blink",
    "Bounce",
    "Button",
    "Camera",
    "Character",
    "Checkpoint",
    "Constraints",
    "Conveyor",
    "Door",
    "Expectation",
    "Fade",
    "Ice",
    "JumpPad",
    "Move",
    "ObjectiveChoice",
    "Part",
    "Reward",
    "Scene",
    "Sensors",
    "Source",
    "SpeedPad",
    "Spin",
    "Teleport",
    "Training",
    "Waypoint",
]
