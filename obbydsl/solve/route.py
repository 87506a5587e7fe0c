"""Routes, and the replay through the ordinary simulator that each must pass to become one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from obbydsl.compile.bounds import swept_box
from obbydsl.compile.layout import HEADINGS
from obbydsl.errors import ObbyError
from obbydsl.scene import Scene
from obbydsl.scene.base import TICKS_PER_SECOND
from obbydsl.sim import Outcome, Simulator, Snapshot
from obbydsl.sim.kernels.episode import LEFT, RIGHT
from obbydsl.solve.kernels.rules import JUMP, STILL
from obbydsl.solve.rules import RuleBook

if TYPE_CHECKING:
    from obbydsl.routes import RouteLabel


class ReplayError(ObbyError):
    """The simulator did not confirm what the search found. That is a fault in obby itself."""


@dataclass(frozen=True)
class Route:
    """A way from the spawn to the goal, as the simulator played it."""

    scene: Scene
    actions: NDArray[np.int32]
    """(steps, 4)"""
    states: Snapshot
    """The world at the spawn, and after each action. It fits any simulator of the scene."""
    label: RouteLabel | None = None
    """Which way it goes, if it is one of the distinct routes from `enumeration.find_routes`."""

    @property
    def moves(self) -> NDArray[np.int32]:
        """(steps,) The actions as the search's moves, which do not depend on the heading."""
        moving, direction, _, jump = self.actions.T
        directions = (self.states.characters["heading"][1:] + 2 * direction) % HEADINGS
        return np.asarray(np.where(moving, directions, STILL) | JUMP * jump)

    @property
    def path(self) -> NDArray[np.float32]:
        """(steps + 1, 3) positions of the feet."""
        return feet_of(self.states.characters, self.scene)

    @property
    def ground(self) -> NDArray[np.int32]:
        """(steps + 1,) The place in `scene.parts` of the part underfoot, or -1."""
        return self.states.characters["ground"]

    @property
    def seconds(self) -> float:
        return int(self.states.characters["tick"][-1]) / TICKS_PER_SECOND

    @property
    def jumps(self) -> int:
        return int(self.states.characters["jumps"][-1])

    @property
    def goal(self) -> int:
        """The place in `scene.parts` of the goal that it ends at."""
        end = self.path[-1]
        boxes = {n: swept_box(part) for n, part in enumerate(self.scene.parts) if part.goal}
        return min(boxes, key=lambda n: float(np.linalg.norm(np.clip(end, *boxes[n]) - end)))

    @property
    def parts(self) -> list[str]:
        """The parts that it stands on or climbs, in order, and then its goal."""
        held = support_of(self.states.characters)
        held = np.concatenate([held[held >= 0], [self.goal]])
        return [self.scene.parts[part].name for part in held[np.diff(held, prepend=-1) != 0]]

    @property
    def skipped(self) -> list[str]:
        """The checkpoints that it neither stands on nor touches in their turn."""
        stages, held = set(self.states.characters["stage"].tolist()), set(self.parts)
        checkpoints = enumerate((part.name for part in self.scene.parts if part.checkpoint), 1)
        return [name for stage, name in checkpoints if stage not in stages and name not in held]


def feet_of(characters: NDArray[Any], scene: Scene) -> NDArray[np.float32]:
    drop = np.array([0, scene.character.size[1] / 2, 0], dtype=np.float32)
    return np.asarray(characters["origin"] + (characters["position"] - drop))


def support_of(characters: NDArray[Any]) -> NDArray[np.int32]:
    """The part that each character stands on or clings to, or -1."""
    return np.where(characters["truss"] >= 0, characters["truss"], characters["ground"])


def turn_for(moves: Any, headings: Any) -> Any:
    """1 (left), -1 or 0. Odd directions take a turn, and it is toward the way ahead."""
    offsets = (moves - headings) % HEADINGS * ((moves & STILL) == 0)
    return offsets % 2 * (1 - 2 * (offsets >= HEADINGS // 2))


def actions_toward(moves: NDArray[Any], headings: NDArray[Any]) -> NDArray[np.int32]:
    """The action that makes each move from each heading."""
    moving = (moves & STILL) == 0
    turns = turn_for(moves, headings)
    directions = (moves - headings - turns) % HEADINGS // 2 * moving
    choices = (turns > 0) * LEFT + (turns < 0) * RIGHT
    return np.stack([moving, directions, choices, (moves & JUMP) != 0], axis=1).astype(np.int32)


def actions_for(moves: NDArray[np.int32]) -> NDArray[np.int32]:
    """The actions that make these moves one after the other, from the spawn."""
    headings = [0]
    for move in moves[:-1].tolist():
        headings.append(headings[-1] + turn_for(move, headings[-1]))
    return actions_toward(moves, np.array(headings))


def replay(simulator: Simulator, book: RuleBook, actions: NDArray[np.int32]) -> Route:
    """Play actions from the spawn, and make sure that they win within the rules."""
    simulator.reset()
    live = simulator.batch.states
    states = simulator.save([0] * (len(actions) + 1))
    for step, action in enumerate(actions, 1):
        simulator.step(action[None])
        states.characters[step] = live.characters.numpy()[0]
        states.memory[step] = live.memory.numpy()[0]
    if fault := _fault_in(states.characters, book):
        raise ReplayError(
            f"the search found a route through {book.scene.name}, but when replayed it {fault}. "
            "This is a fault in obby: please report it with the level and the seed"
        )
    return Route(book.scene, actions, states)


def _fault_in(characters: NDArray[Any], book: RuleBook) -> str | None:
    end = characters[-1]
    if end["outcome"] != Outcome.WON or end["deaths"]:
        return "does not reach the goal alive"
    if end["tick"] > book.deadline or end["jumps"] > book.jump_caps[-1]:
        return "takes too long or jumps too often"
    touched = characters["touched"].tolist()
    if any(marks & book.avoided for marks in touched):
        return "touches a part to avoid"
    step = 1
    for waypoint, cap in zip(book.constraints.via, book.jump_caps, strict=False):
        while step < len(touched) and not touched[step] & book.mark_of[waypoint.part]:
            step += 1
        if step == len(touched) or characters["jumps"][step - 1] > cap:
            return f"misses the waypoint `{waypoint.part}`"
    return None
