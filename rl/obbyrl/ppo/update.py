"""Learning from a rollout: each shard's gradient, and one step of Adam on their sum."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from obbydsl.scene import Training
from obbyrl.graphs import Graphed
from obbyrl.hardware import Job, Workers
from obbyrl.objectives import Samples
from obbyrl.objectives.levels import LevelObjectives
from obbyrl.policy import Policy
from obbyrl.ppo.gradients import Gradients, gradients_for
from obbyrl.ppo.layout import Layout
from obbyrl.ppo.loss import LossTerms, experience_of
from obbyrl.ppo.rollout import Rollout
from obbyrl.weights import Optimiser


class Updates:
    """A job for each minibatch, which takes one step on it."""

    def __init__(
        self,
        policy: Policy,
        optimiser: Optimiser,
        rollouts: Sequence[Rollout],
        objectives: LevelObjectives,
        settings: Training,
        layout: Layout,
        workers: Workers,
        device: Any,
    ) -> None:
        self._optimiser = optimiser
        self._objectives = objectives
        self._layout = layout
        self._workers = workers
        self._gradients = policy.weights.new_zeros((layout.shards, len(policy.weights)))

        @cache  # Minibatches of one size share their tensors, so that those stay in the cache.
        def workspace(rows: int) -> tuple[LossTerms, list[Gradients]]:
            terms = LossTerms(layout.shards, rows, device)
            shards = zip(terms.pieces, self._gradients, strict=True)
            return terms, [gradients_for(policy, *shard, device) for shard in shards]

        self.minibatches: list[Job] = []
        for steps in layout.minibatch_steps():
            terms, gradients = workspace((steps.stop - steps.start) * layout.worlds_per_shard)
            passes = [
                own.bind(
                    rollout.observations[steps].flatten(0, 1),
                    experience_of(rollout, steps, settings),
                )
                for own, rollout in zip(gradients, rollouts, strict=True)
            ]
            update = partial(self._update, terms, *zip(*passes, strict=True))
            self.minibatches.append(Graphed(update, device) if objectives.vectorised else update)

    def _update(self, terms: LossTerms, forward: Sequence[Job], backward: Sequence[Job]) -> None:
        """One thread applies the objectives. Several would spend longer passing the GIL around."""
        self._workers.run(forward)
        shape = (-1, self._layout.levels, self._layout.worlds_per_level)
        outputs, log_probability, entropy = terms.leaves
        self._objectives.backward(partial(Samples, entropy, log_probability, outputs, shape))
        self._workers.run(backward)
        self._optimiser.step(self._gradients.sum(0))
