"""What makers mean by the names, tags and folders that they commonly use."""

import re
from collections.abc import Iterator
from functools import lru_cache

from obbydsl.formats.roblox.instances import Instance
from obbydsl.formats.roblox.script_patterns import Effect
from obbydsl.formats.roblox.shapes import pose_of
from obbydsl.scene.geometry import transform

_THING = r"(?: ?(?:part|brick|block|pad|plate|platform|floor|zone|line|point|belt)s?)?(?: \d+)?"
_KILLER = rf"(?:kill(?:er|s)?|lava|death|deadly|traps?|hazards?){_THING}"
KILL = re.compile(
    rf"{_KILLER}|(?!.*\b(?:no|not|non|fake|safe)\b).*\bkill(?:er|brick|part|block)?\b.*"
)
CHECKPOINT = re.compile(rf"check ?point{_THING}|stage \d+")
START = re.compile(rf"(?:start(?:ing)?|spawn(?: location)?|start spawn){_THING}")
FINISH = re.compile(rf"(?:finish|goal|end(?:ing)?|wins?|winners?|victory){_THING}")
_KILL_FOLDER = re.compile(_KILLER)
_CHECKPOINT_FOLDER = re.compile(r"check ?points|spawn ?(?:s|parts|points)")
_CONVEYOR = re.compile(rf"convey[oe]r{_THING}")
_BOUNCE = re.compile(rf"(?:bounce|trampoline){_THING}")

_TEMPLATE_BELT_SPEED = 10.0


def _words(label: str) -> str:
    """`KillBrick_2` is `kill brick 2`."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+", label)).lower()


def is_called(instance: Instance, pattern: re.Pattern[str]) -> bool:
    """By its name or by a tag."""
    return _any_matches((instance.name,), pattern) or _any_matches(instance.tags, pattern)


@lru_cache(maxsize=4096)
def _any_matches(labels: tuple[str, ...], pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(_words(label)) for label in labels)


def effects_of_labels(part: Instance) -> Iterator[Effect]:
    folder = part.parent or part
    if is_called(part, CHECKPOINT) or is_called(folder, _CHECKPOINT_FOLDER):
        yield Effect(part, "checkpoint", {"respawn": True})
    elif is_called(part, KILL) or (is_called(folder, _KILL_FOLDER) and _is_like_the_rest(part)):
        yield Effect(part, "kill", True)
    rotation = pose_of(part).rotation
    if part.get("Anchored", False) and any(velocity := part.get("Velocity", (0.0, 0.0, 0.0))):
        yield Effect(part, "velocity", velocity)
    elif is_called(part, _CONVEYOR) and (speed := _belt_speed(part)):
        yield Effect(part, "velocity", transform(rotation, (0.0, 0.0, -speed)))
    elif is_called(part, _BOUNCE):
        launch = setting(part, "BounceImpulse") or setting(part, "BounceSpeed")
        yield Effect(part, "velocity", (0.0, launch, 0.0)) if launch else Effect(part, "bounce", {})


def _is_like_the_rest(part: Instance) -> bool:
    """A model that is called `Lava` may hold the stones that cross it, too."""
    folder = part.parent or part
    return folder.class_name == "Folder" or _words(folder.name) not in ("lava", "trap", "death")


def _belt_speed(part: Instance) -> float | None:
    speed = setting(part, "Speed")
    return _TEMPLATE_BELT_SPEED if speed is None and "Conveyor" in part.tags else speed


def setting(instance: Instance, name: str) -> float | None:
    """A number in an attribute, in a child, or in a child of its `Configuration`."""
    value: object = instance.attributes.get(name)
    for holder in (instance, instance.child("Configuration")):
        if value is None and holder and (child := holder.child(name)):
            value = child.properties.get("Value")
    return float(value) if isinstance(value, int | float) and abs(value) < 1e9 else None


def stage_number(part: Instance) -> float | None:
    """From its `Stage`, or from the end of its own name or of a model's around it."""
    stage = setting(part, "CheckpointStage") or setting(part, "Stage")
    for instance in (part, *part.ancestors()):
        if stage is None and (digits := re.search(r"\d{1,6}$", instance.name)):
            stage = float(digits[0])
    return stage
