"""From a player's keys to the simulator's actions."""

import math
from collections.abc import Set

from obbydsl.recording import Action
from obbydsl.scene import Checkpoint, Scene
from obbydsl.scene.base import MAX_SECONDS

KEYS = ("w", "a", "s", "d", "up", "down", "left", "right", "q", "e", "space")
TICKS_PER_TURN = 8
"""A held key turns by 22.5° this often."""
STRAIGHT, LEFT, RIGHT = range(3)


def for_a_person(scene: Scene) -> Scene:
    """The same level, with keys read every tick, checkpoints that respawn, and an hour's time."""
    respawning = {"checkpoint": Checkpoint(respawn=True)}
    parts = tuple(p.model_copy(update=respawning) if p.checkpoint else p for p in scene.parts)
    changes = {"parts": parts, "ticks_per_action": 1, "time_limit": MAX_SECONDS}
    return scene.model_copy(update=changes)


class Controls:
    def __init__(self, ticks_per_action: int) -> None:
        self._ticks_per_action = ticks_per_action
        self._ticks_until_turn = 0

    def action(self, keys: Set[str]) -> Action:
        ahead = bool(keys & {"w", "up"}) - bool(keys & {"s", "down"})
        leftward = ("a" in keys) - ("d" in keys)
        direction = round(math.degrees(math.atan2(leftward, ahead)) / 45) % 8
        return int(bool(ahead or leftward)), direction, self._turn(keys), int("space" in keys)

    def _turn(self, keys: Set[str]) -> int:
        leftward = bool(keys & {"left", "q"}) - bool(keys & {"right", "e"})
        self._ticks_until_turn -= self._ticks_per_action
        if not leftward or self._ticks_until_turn > 0:
            return STRAIGHT
        self._ticks_until_turn = TICKS_PER_TURN
        return LEFT if leftward > 0 else RIGHT
