"""Playing a fixed number of episodes from the spawn, each to its end.

Each world plays exactly one. Taking the first episodes to end would favour the short ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.compile import CompiledLevels, compile_levels
from obbydsl.routes import RouteLabel
from obbydsl.scene import Scene, Sensors
from obbydsl.sim import Outcome, Simulator
from obbyrl.evaluation.actors import Act, Actor, Errands
from obbyrl.hardware import computing_on, learner_device
from obbyrl.kernels.heads import LOGITS, OUTPUTS
from obbyrl.kernels.launch import Launch
from obbyrl.kernels.sampling import sample_actions
from obbyrl.policy import head_entropies


@dataclass(frozen=True, eq=False)
class Episode:
    scene: Scene
    outcome: Outcome
    actions: NDArray[np.int8]
    """(steps, 4)"""
    positions: NDArray[np.float32]
    """(steps + 1, 3) The centre of the feet, from the spawn on."""
    ground: NDArray[np.int32]
    """(steps,) After each action, the place in `scene.parts` of the part underfoot, or -1."""
    entropies: NDArray[np.float32]
    """(steps, 4) Each head's, in nats, where the action was drawn."""
    asked: RouteLabel | None = None
    """The route that the policy was asked for."""

    @property
    def won(self) -> bool:
        return self.outcome == Outcome.WON


class Player:
    """Samples episodes of a level's variants, which take turns, through a policy's own sensors."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        sensors: Sensors,
        episodes: int,
        device: Any,
        compiled: CompiledLevels | None = None,
    ) -> None:
        """`compiled` is that of another player of the same scenes and sensors, to save time."""
        self.episodes = episodes
        self._scenes = scenes[:episodes]
        seen = [scene.model_copy(update={"sensors": sensors}) for scene in self._scenes]
        self.compiled = compiled or compile_levels(seen)
        device = learner_device(device)
        self._simulator = Simulator(self.compiled, episodes, device=device, auto_reset="disabled")
        self._outcome = wp.to_torch(self._simulator.outputs.outcome)
        self._actions = wp.to_torch(self._simulator.actions)

    def success_rate(self, actor: Actor, seed: int) -> float:
        with computing_on(self._simulator.device), torch.no_grad():
            self._simulator.reset()
            for _ in self._steps(actor.begin(self._simulator, seed), seed):
                pass
            return int((self._outcome == Outcome.WON.value).sum()) / len(self._outcome)

    def wins_at_least(self, wanted: int, actor: Actor, seed: int) -> bool:
        """Whether so many episodes succeed. It plays only until that is certain."""
        with computing_on(self._simulator.device), torch.no_grad():
            self._simulator.reset()
            for running, _ in self._steps(actor.begin(self._simulator, seed), seed):
                wins = int((self._outcome == Outcome.WON.value).sum())
                if wins >= wanted or wins + len(running) < wanted:
                    break
            return wins >= wanted

    def play(self, actor: Actor, seed: int) -> list[Episode]:
        with computing_on(self._simulator.device), torch.no_grad():
            outputs = self._simulator.reset()
            position, ground = wp.to_torch(outputs.position), wp.to_torch(outputs.ground)
            starts = position.cpu().numpy().copy()
            steps = []
            act = actor.begin(self._simulator, seed)
            for worlds, logits in self._steps(act, seed):
                actions = self._actions[worlds].to(torch.int8)
                seen = (worlds, actions, position[worlds], ground[worlds], head_entropies(logits))
                steps.append([tensor.cpu().numpy() for tensor in seen])
            outcomes = self._outcome.tolist()

        asked = act.asked if isinstance(act, Errands) else [None] * self.episodes
        labels = [None if choices is None else RouteLabel(choices) for choices in asked]
        return [
            Episode(
                scene=self._scenes[world % len(self._scenes)],
                outcome=Outcome(outcomes[world]),
                actions=actions,
                positions=np.vstack([starts[world], positions]),
                ground=grounds,
                entropies=entropies,
                asked=labels[world],
            )
            for world, (actions, positions, grounds, entropies) in enumerate(_by_world(steps))
        ]

    def _steps(self, act: Act, seed: int) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """After each step, yield the worlds that acted and their logits."""
        simulator = self._simulator
        observation = wp.to_torch(simulator.outputs.observation)
        outputs = observation.new_zeros((simulator.worlds, OUTPUTS))
        clock = self._actions.new_zeros(1)
        unused = observation.new_zeros((2, simulator.worlds))
        # Training's seeds are never negative, so these draws are not its draws.
        arguments = (-1 - seed, clock, 0, 0, outputs, self._actions, *unused)
        sample = Launch(sample_actions, simulator.worlds, simulator.device, *arguments)
        self._actions.zero_()
        while len(running := torch.nonzero(self._outcome == Outcome.RUNNING.value)[:, 0]):
            if (chosen := act(observation, self._actions)) is not None:
                outputs.copy_(chosen)
                sample()
            simulator.step()
            clock += 1
            yield running, outputs[running, :LOGITS]


def _by_world(steps: list[list[NDArray[Any]]]) -> Iterator[tuple[NDArray[Any], ...]]:
    """Regroup columns that were recorded step by step. The first names each row's world."""
    worlds, *columns = (np.concatenate(column) for column in zip(*steps, strict=True))
    order = np.argsort(worlds, kind="stable")
    ends = np.cumsum(np.bincount(worlds))[:-1]
    return zip(*(np.split(column[order], ends) for column in columns), strict=True)
