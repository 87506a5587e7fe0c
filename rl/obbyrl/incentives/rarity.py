"""`routes` without search: each choice at a fork pays by how rare it was in the last rollout."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from obbydsl.sim import Outcome
from obbyrl.incentives.base import Incentive
from obbyrl.incentives.choices import ChoiceTree
from obbyrl.incentives.following import RouteFollower
from obbyrl.kernels.choices import AFTER, BEFORE

if TYPE_CHECKING:
    from obbyrl.ppo.rollout import Rollout

LEAST_SHARE = 0.01
"""A choice that is rarer pays no more."""

DISCOVERY = 0.5
"""Over this share of the run, two aids to discovery fade out. An episode that fails keeps what its
choices paid, so a branch is worth trying before it is learned. And a choice that nearly all make
costs, so the policy looks elsewhere. Afterwards, a branch that cannot be played is given up."""

Numbers = NDArray[np.float64]


def surprisals(tree: ChoiceTree, arrivals: Numbers, crowding: float = 0.0) -> Numbers:
    """For each prefix, −log of the share of episodes that made each of its choices, summed.

    `arrivals` is how many more episodes have come to each prefix than have gone on from it.
    With `crowding`, a choice also loses that many times −log of the share that chose otherwise.
    """
    numbers = np.arange(len(tree))
    is_choice = tree.parents != numbers
    running = np.append(0, np.cumsum(arrivals))
    made = (np.maximum(running[tree.ends] - running[:-1], 0) + 1) * is_choice
    at_the_fork = np.bincount(tree.parents, made, len(tree))[tree.parents]
    shares = np.divide(made, at_the_fork, out=np.ones(len(tree)), where=is_choice)
    own = -np.log(np.maximum(shares, LEAST_SHARE))
    has_rivals = is_choice & (made < at_the_fork)
    own += crowding * has_rivals * np.log(np.maximum(1 - shares, LEAST_SHARE))
    return np.cumsum(own - np.bincount(tree.ends, own, len(tree) + 1)[:-1])


class Rarity(Incentive):
    """A win has been paid `weight` × −log(its route's share), whose mean is the routes' entropy.

    The pay is a potential of the choices so far, so turning back gives it back.
    """

    def __init__(self, follower: RouteFollower, weights_of_scenes: Mapping[int, float]) -> None:
        self._follower = follower
        self._weights = np.array(
            [weights_of_scenes.get(each, 0.0) for each in follower.tree.scenes.tolist()]
        )
        self._arrivals = np.zeros(len(follower.tree))
        self._forfeit = np.zeros(1)
        """The share of its pay that a failed episode loses."""
        self.refresh()

    def pay(self, rollout: Rollout) -> None:
        records = self._follower.records(rollout.worlds)
        after = self._potentials[records[..., AFTER]] * self._kept(rollout.outcomes)
        rollout.rewards += after - self._potentials[records[..., BEFORE]]

    def learn(self, rollouts: Sequence[Rollout], iteration: int, progress: float) -> None:
        records = (
            self._follower.records(slice(rollouts[-1].worlds.stop)).flatten(0, 1).cpu().numpy()
        )
        kept = self._kept(torch.cat([rollout.outcomes for rollout in rollouts], 1))
        came = np.bincount(records[:, AFTER], kept.flatten().cpu().numpy(), len(self._arrivals))
        went = np.bincount(records[:, BEFORE], minlength=len(self._arrivals))
        # Older counts would lag behind the policy, which then swings from branch to branch.
        self._arrivals[...] = came - went
        self._forfeit[0] = min(progress / DISCOVERY, 1)
        self.refresh()

    def state(self) -> dict[str, torch.Tensor]:
        arrays = {"routes.arrivals": self._arrivals, "routes.forfeit": self._forfeit}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def refresh(self) -> None:
        potentials = self._weights * surprisals(
            self._follower.tree, self._arrivals, 1 - self._forfeit[0]
        )
        self._potentials = torch.from_numpy(potentials).float().to(self._follower.episodes.device)

    def _kept(self, outcomes: torch.Tensor) -> torch.Tensor:
        goes_on = (outcomes == Outcome.RUNNING.value) | (outcomes == Outcome.TIMED_OUT.value)
        return torch.where(
            goes_on | (outcomes == Outcome.WON.value), 1.0, 1 - float(self._forfeit[0])
        )
