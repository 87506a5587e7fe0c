"""Recognises the short scripts that obbies are made of, by the patterns in their text."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from obbydsl.formats.roblox.instances import CFrame, Instance
from obbydsl.formats.roblox.script_syntax import PATH, loop_variables
from obbydsl.formats.roblox.script_text import Known, Script, Turn, Tween, as_vector
from obbydsl.formats.roblox.shapes import is_part, pose_of, short
from obbydsl.scene.geometry import rotation_angles, rotation_matrix, scale, subtract, transform

_FRAME = 1 / 60
_FULL_HEALTH = 100.0
_REST = r"([^\n]{1,240})"
_TOUCHED = re.compile(rf"({PATH})\.Touched\b")
_KILLS = re.compile(r"\.Health ?= ?(?:0(?![\d.])|-\d)|:[Bb]reakJoints\(|StateType\.Dead\)")
_DAMAGE = re.compile(r"(?:\.Health ?-=|\.Health ?= ?[\w.]+\.Health ?-|[Tt]akeDamage\() ?([\w.]+)")
_SAVES = re.compile(r"\.RespawnLocation ?=[^=]|[Cc]heckpoint\w*\.Value ?=[^=]")
_BOOST = re.compile(rf"\.(WalkSpeed|JumpPower|JumpHeight) ?=(?!=){_REST}")
_SENDS = re.compile(rf"(?:\.CFrame ?= ?|(?:MoveTo|PivotTo|PartCFrame)\()(?:CFrame.new\()?({PATH})")
_COLLIDES = re.compile(rf"({PATH})\.CanCollide ?= ?(true|false)")
_VELOCITY = re.compile(rf"({PATH})\.(?:AssemblyLinear)?Velocity ?=(?!=){_REST}")
_TURNS = re.compile(rf"({PATH})\.(CFrame|Orientation|Rotation) ?(?:= ?\1\.\2 ?[*+]|[*+]=){_REST}")
_WAIT = re.compile(r"\b(task\.)?[Ww]ait ?\(([^()\n]{0,80})\)")
_COUNTING = re.compile(r"\bfor \w++ ?=([^\n]{1,80}?)\bdo\b(.{0,600}?)\bend\b", re.DOTALL)
_CONDITION = re.compile(r"\b(?:else)?if\b(.{0,240}?) ?\bthen\b", re.DOTALL)
_REPEATS = re.compile(r"\bwhile\b|\brepeat\b|Heartbeat|Stepped")
_STEP_TIME = re.compile(r"(?:Heartbeat|RenderStepped):Connect\(function ?\((\w+)")
_TWEEN = re.compile(rf":Create\(({PATH}),(\w++|TweenInfo\.new\([^()]*+\)),")
_TWEEN_GOAL = re.compile(r"[{,.](?:Position|CFrame) ?=(?!=)([^}\n]{1,240}?),?(?:}|$)", re.MULTILINE)


class Effect(NamedTuple):
    """What a script does to a part: a field of the IR, or `velocity` or `spin` in the world."""

    part: Instance
    field: str
    value: Any


def effects_of(script: Script, gravity: float) -> list[Effect]:
    effects = [*_velocities(script), *_spins(script), *_tweens(script), *_blinks(script)]
    touched = set(_TOUCHED.findall(script.code))
    if len(touched) > 1:
        return []  # There is no telling which of its parts does what.
    if touched:
        touches = list(_on_touch(script, _parts(script, touched.pop()), gravity))
        # Otherwise what it does to a part may wait for the touch.
        return touches + effects if touches else []
    return effects


def _parts(script: Script, expression: str) -> list[Instance]:
    """The parts that an expression stands for. None, if the script sifts them in unknown ways."""
    parts = [each for each in script.objects(expression) if is_part(each)]
    if len(parts) < 2:
        return parts
    subject = f"(?:{'|'.join(map(re.escape, [expression, *loop_variables(script.code)[:8]]))})"
    if names := re.findall(rf"""\b{subject}\.Name ?== ?["']([^"'\n]*)["']""", script.code):
        return [part for part in parts if part.name in names]
    sifts = re.compile(rf"\b{subject}\b(?!:[Ii]sA\(|$| and|\.CanCollide)")
    return [] if any(map(sifts.search, _CONDITION.findall(script.code))) else parts


def _on_touch(script: Script, parts: list[Instance], gravity: float) -> Iterator[Effect]:
    for field, value in _touch_fields(script, gravity):
        yield from (Effect(part, field, value) for part in parts)
    if not (parts and (vanishing := _vanishing(script))):
        return
    targets, before, gone = vanishing
    if set(targets) == set(parts):
        fade = {"delay": max(before, _FRAME), "gone": gone or 3600.0}
        yield from (Effect(part, "fade", fade) for part in parts)
    elif len(parts) == 1:
        yield Effect(parts[0], "button", {"mode": "timed", "duration": gone} if gone else {})
        yield from (Effect(door, "door", {"when": (parts[0],)}) for door in targets)


def _touch_fields(script: Script, gravity: float) -> Iterator[tuple[str, Any]]:
    code = script.code
    damages = (_damage(script, amount) for amount in _DAMAGE.findall(code))
    if _SAVES.search(code):
        yield "checkpoint", {"respawn": True}
    elif _KILLS.search(code) or max(damages, default=0.0) >= _FULL_HEALTH:
        yield "kill", True
    elif destination := _destination(script):
        yield "teleport", {"to": destination}
    elif launch := _launch(script):
        yield "velocity", (0.0, launch, 0.0)
    elif (boost := _BOOST.search(code)) and (amount := script.number(boost[2])):
        lasts = {"duration": _seconds(script, code[boost.end() :]) or 3600.0}
        if boost[1] == "WalkSpeed":
            yield "speed_pad", {"speed": amount} | lasts
        else:
            height = amount if boost[1] == "JumpHeight" else amount * amount / (2 * gravity)
            yield "jump_pad", {"height": round(height, 2)} | lasts


def _damage(script: Script, amount: str) -> float:
    return math.inf if amount.endswith("Health") else script.number(amount) or 0.0


def _launch(script: Script) -> float:
    """The upward speed that the script gives to what touches its part."""
    velocities = (as_vector(script.value(each)) for _, each in _VELOCITY.findall(script.code))
    return max((velocity[1] for velocity in velocities if velocity and velocity[1] > 0), default=0)


def _destination(script: Script) -> Instance | None:
    for path in _SENDS.findall(script.code):
        owner = re.sub(r"\.(?:CFrame|Position)\b.*", "", path)
        if len(parts := _parts(script, owner)) == 1 and owner not in _TOUCHED.findall(script.code):
            return parts[0]
    return None


def _vanishing(script: Script) -> tuple[list[Instance], float, float] | None:
    """The parts that stop colliding, the seconds until then, and until they collide again."""
    changes = list(_COLLIDES.finditer(script.code))
    off = next((change for change in changes if change[2] == "false"), None)
    if not off or len({change[1] for change in changes}) > 1:
        return None
    back = next(
        (each for each in changes if each.start() > off.start() and each[2] == "true"), None
    )
    gone = _seconds(script, script.code[off.end() : back.start()]) if back else 0.0
    return _parts(script, off[1]), _seconds(script, script.code[: off.start()]), gone


def _seconds(script: Script, code: str) -> float:
    """How long a stretch of code waits, at Roblox's 60 frames a second."""
    extra = 0.0
    for bounds, body in _COUNTING.findall(code):
        first, last, step = [*map(script.number, bounds.split(",")), 1.0, 1.0][:3]
        if first is not None and last is not None and step:
            extra += max((last - first) / step, 0) * _waits(script, body)
    return round(min(_waits(script, code) + extra, 3600.0), 4)


def _waits(script: Script, code: str) -> float:
    total = 0.0
    for is_task, argument in _WAIT.findall(code):
        asked = min(max(script.number(argument) or 0.0, 0.0), 3600.0)
        is_legacy = not is_task and "Heartbeat" not in code and "Stepped" not in code
        total += max(math.ceil(asked / _FRAME - 1e-6), 2 if is_legacy else 1) * _FRAME
    return total


def _velocities(script: Script) -> Iterator[Effect]:
    for subject, expression in _VELOCITY.findall(script.code):
        for part in _parts(script, subject):
            if velocity := as_vector(script.value(expression, {subject: [part]})):
                yield Effect(part, "velocity", velocity)


def _spins(script: Script) -> Iterator[Effect]:
    turns = _TURNS.findall(script.code)
    if len(turns) != 1 or not _REPEATS.search(script.code) or _COUNTING.search(script.code):
        return
    subject, kind, expression = turns[0]
    given: dict[str, Known] = dict.fromkeys(_STEP_TIME.findall(script.code), _FRAME)
    step = script.value(expression, given)
    degrees = scale(step.radians, 180 / math.pi) if isinstance(step, Turn) else as_vector(step)
    if not degrees or sum(map(bool, degrees)) != 1 or isinstance(step, Turn) != (kind == "CFrame"):
        return
    rate = scale(degrees, 1 / (_waits(script, script.code) or _FRAME))
    for part in _parts(script, subject):
        rotation = pose_of(part).rotation
        if kind == "Orientation" and not degrees[2]:  # Y is the world's, and X is level.
            rotation = rotation_matrix((0.0, rotation_angles(rotation)[1], 0.0))
        yield Effect(part, "spin", transform(rotation, rate))


def _tweens(script: Script) -> Iterator[Effect]:
    tweens, goals = _TWEEN.findall(script.code), _TWEEN_GOAL.findall(script.code)
    if len(tweens) != 1 or len(goals) != 1:
        return
    subject, info = tweens[0]
    easing = "linear" if "EasingStyle.Linear" in script.code else "smooth"
    for part in _parts(script, subject):
        tween, goal = (script.value(each, {subject: [part]}) for each in (info, goals[0]))
        end = goal.position if isinstance(goal, CFrame) else as_vector(goal)
        if end and isinstance(tween, Tween):
            trip = short(subtract(end, pose_of(part).position))
            move = {"kind": "move", "by": trip, "duration": 2 * tween.seconds, "easing": easing}
            yield Effect(part, "motions", [move])


def _blinks(script: Script) -> Iterator[Effect]:
    loop = script.code.find("while true do")
    vanishing = _vanishing(script) if loop >= 0 and "function" not in script.code else None
    if not vanishing:
        return
    parts, before, gone = vanishing
    period = _seconds(script, script.code[loop:])
    if before + gone > period or not 0 < gone < period:
        return
    there = period - gone
    blink = {"share": round(there / period, 4), "phase": round(max(there - before, 0) / period, 4)}
    yield from (Effect(part, "blink", {"period": period, **blink}) for part in parts)
