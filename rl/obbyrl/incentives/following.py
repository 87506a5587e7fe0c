"""Keeping track of the route that each world is taking, for the incentives that pay by it."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import warp as wp
from numpy.typing import NDArray

from obbydsl.compile.layout import NONE
from obbydsl.errors import UsageError
from obbydsl.routes import RouteLabeller, RouteTracker
from obbydsl.routes.kernels.follow import RouteTable
from obbydsl.scene import Scene
from obbydsl.scene.training import MOST_ROUTES
from obbydsl.sim import Simulator
from obbyrl.curriculum import Starts
from obbyrl.hardware import Job, torch_device
from obbyrl.incentives.base import Incentive
from obbyrl.incentives.choices import ChoiceTree, Prefix, whole_route
from obbyrl.kernels.choices import SCENE, START, ChoiceTables, follow_choices, write_codes
from obbyrl.kernels.launch import Launch

if TYPE_CHECKING:
    from obbyrl.ppo.rollout import Rollout


def complete_tracker(scene: Scene, device: Any = "cpu") -> RouteTracker:
    """Refuses a level that has too many routes."""
    labeller = RouteLabeller(scene)
    if len(labeller.candidates(MOST_ROUTES + 1)) > MOST_ROUTES:
        raise UsageError(
            f"`{scene.name}` has more than {MOST_ROUTES} routes, the most that `routes` can follow"
        )
    tracker = RouteTracker(labeller, device, MOST_ROUTES)
    tracker.complete()
    return tracker


class RouteFollower(Incentive):
    """Pays nothing itself. For each step it records the choices made before and after it, as
    numbers of `tree`, the start of its episode, and the cell that was last stood in."""

    def __init__(
        self,
        simulator: Simulator,
        scenes: Collection[int],
        starts: Starts | None = None,
        horizon: int = 1,
    ) -> None:
        self._simulator = simulator
        trackers = {
            each: complete_tracker(simulator.scenes[each], simulator.device) for each in scenes
        }
        prefixes = [pair for each in trackers.items() for pair in _prefixes_of_states(*each)]
        self.tree = ChoiceTree(prefix for pair in prefixes for prefix in pair)
        self._at_starts = _episodes_at(starts, trackers) if starts else np.zeros((0, 4), np.int32)
        self._tables = self._upload(trackers, prefixes)

        place = torch_device(simulator.device)
        self.episodes = torch.zeros((simulator.worlds, 4), dtype=torch.int32, device=place)
        self.episodes[:, SCENE] = wp.to_torch(simulator.batch.levels)
        self.episodes[:, START] = NONE
        self._records = self.episodes.new_zeros((horizon, simulator.worlds, 4))

    def records(self, worlds: slice) -> torch.Tensor:
        """(steps, worlds, 4), of the latest rollout."""
        return self._records[:, worlds].long()

    def bind(self, rollout: Rollout, step: int) -> list[Job]:
        return [self.bind_following(rollout.worlds, rollout.outcomes[step], step)]

    def bind_following(self, worlds: slice, outcomes: torch.Tensor, step: int = 0) -> Job:
        """A launch that takes in the step that these worlds have just taken."""
        batch, outputs = self._simulator.batch, self._simulator.outputs
        live = (batch.states.characters, batch.start_from, outputs.position, outputs.ground)
        own = (outcomes, self.episodes[worlds], self._records[step, worlds])
        arguments = (self._tables, *(array[worlds] for array in live), *own)
        return Launch(follow_choices, len(outcomes), self._simulator.device, *arguments)

    def bind_codes(self, worlds: slice, columns: torch.Tensor, codes: torch.Tensor) -> Job:
        """A launch that fills `codes`, given the `RouteCodes.columns` of each start."""
        arguments = (self._tables, columns, self.episodes[worlds], codes)
        return Launch(write_codes, len(codes), self._simulator.device, *arguments)

    def restart(self, worlds: NDArray[np.int64], starts: NDArray[np.int64]) -> None:
        self.episodes[torch.from_numpy(worlds)] = self.episodes.new_tensor(self._at_starts[starts])

    def state(self) -> dict[str, torch.Tensor]:
        return {"worlds.routes": self.episodes}

    def _upload(
        self, trackers: dict[int, RouteTracker], prefixes: list[tuple[Prefix, Prefix]]
    ) -> Any:
        device, scenes = self._simulator.device, range(len(self._simulator.scenes))
        # Kept, since an array of structs holds bare pointers.
        self._routes = [
            trackers[each].table if each in trackers else RouteTable() for each in scenes
        ]
        sizes = np.array([len(trackers.get(each, ())) for each in scenes])
        numbers = [[self.tree.numbers[prefix] for prefix in pair] for pair in prefixes]
        tables = ChoiceTables()
        tables.routes = wp.array(self._routes, dtype=RouteTable, device=device)
        firsts = np.where(sizes > 0, np.cumsum(sizes) - sizes, NONE)
        tables.first_states = wp.array(firsts, dtype=wp.int32, device=device)
        tables.prefixes = wp.array(numbers, dtype=wp.vec2i, device=device)
        depths = [len(made) for (_, made), _ in prefixes]
        tables.depths = wp.array(depths, dtype=wp.int32, device=device)
        tables.of_start = wp.array(self._at_starts[:, 1].copy(), dtype=wp.int32, device=device)
        return tables


def _prefixes_of_states(scene: int, tracker: RouteTracker) -> list[tuple[Prefix, Prefix]]:
    return [
        (
            (scene, tracker.choices_so_far(state).choices),
            whole_route(scene, tracker.label(state).choices),
        )
        for state in range(len(tracker))
    ]


def _episodes_at(starts: Starts, trackers: dict[int, RouteTracker]) -> NDArray[np.int32]:
    """(starts, 4) The scene, state, start and cell of an episode that begins at each."""
    states = np.zeros(len(starts.worlds), dtype=np.int32)
    for scene, first, length in zip(starts.scenes, starts.firsts, starts.lengths, strict=True):
        if scene in trackers:
            later = slice(first + 1, first + length)
            states[later] = trackers[scene].states_along(starts.feet[later], starts.ground[later])
    columns = (starts.scenes[starts.ways], states, np.arange(len(states)), np.zeros_like(states))
    return np.column_stack(columns).astype(np.int32)
