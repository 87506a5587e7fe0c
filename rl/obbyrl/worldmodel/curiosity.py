"""The reward of exploration: how much an ensemble disagrees about the next embedding."""

import torch

from obbyrl.ensemble import ACTION_COLUMNS, Ensemble
from obbyrl.worldmodel.actor_critic import Dream, Payment
from obbyrl.worldmodel.model import WorldModel
from obbyrl.worldmodel.replay import Entries
from obbyrl.worldmodel.settings import Settings

FULL_WAVELENGTH = 80.0
"""Shorter waves weigh less as targets. They are never learned well, anywhere."""
MINOR_INPUT, MINOR_TARGET = 0.1, 0.04
"""The scales of all but the place. An unusual height or action is not then taken for new ground."""
DEATH_SHARE = 0.7
"""A death is worth this share of what its last step's disagreement would pay for ever. With 0, an
agent loiters at the edge of what it knows; with 1, it dies as soon as it finds anything new."""


class Curiosity:
    """An ensemble that predicts the next embedding from a state and the action that leaves it.

    It leaves out the fine waves of the pose's code, and the memory.
    """

    def __init__(self, model: WorldModel, settings: Settings) -> None:
        self._model = model
        self._discount = settings.discount
        self._columns = slice(model.places.coarse.start, model.embedding_size)
        size = self._columns.stop - self._columns.start
        lengths = model.places.wavelengths[model.places.coarse]
        self._input_scales: torch.Tensor = lengths.new_full(
            (size + ACTION_COLUMNS,), MINOR_INPUT
        ).to(model.dtype)
        self._input_scales[: len(lengths)] = 1
        self._target_scales = lengths.new_full((size,), MINOR_TARGET)
        self._target_scales[: len(lengths)] = (lengths / FULL_WAVELENGTH).clamp(max=1).square()
        self.ensemble = Ensemble(
            size + ACTION_COLUMNS,
            size,
            seed=settings.seed,
            members=settings.members,
            width=settings.width,
            dtype=model.dtype,
            device=model.weights.device,
        )

    def update(self, pairs: Entries, generator: torch.Generator) -> dict[str, torch.Tensor]:
        """Learn from (2, rows) entries, each of the second row the sequel of the one above it."""
        with torch.no_grad():
            observed = self._model.observe(pairs, generator)
            inputs = self._inputs(observed.states.features[:1], observed.actions[1:])
            targets = observed.embeddings[1, :, self._columns] * self._target_scales
        return {
            "disagreement": self.ensemble.disagreement(inputs).mean(),
            "ensemble_error": self.ensemble.update(inputs, targets, generator),
        }

    def disagreement(self, features: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        """For (steps, rows) states, and the one-hot actions that leave them."""
        return self.ensemble.disagreement(self._inputs(features, actions)).view(actions.shape[:2])

    def pay(self, dream: Dream) -> Payment:
        """The members' standard deviation, which a few wild dreams sway less than their variance.

        It is in units of its mean, so the critic's task stays the same as the ensemble learns.
        """
        deviations = self.disagreement(dream.features[:-1], dream.actions).sqrt()
        shares = 1 - self._discount + DEATH_SHARE * self._discount * (1 - dream.survival)
        return shares * deviations / deviations.mean().clamp(min=1e-12), dream.survival

    def _inputs(self, features: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        joined = torch.cat([features[..., self._columns], actions], 2)
        return joined.flatten(0, 1) * self._input_scales
