"""An ensemble of one-step predictors, whose disagreement says how much is left to learn.

Members differ in their first weights and in the rows that they are shown. With enough data all
predict the mean of what follows, so noise is not mistaken for novelty (Sekar et al., 2020).
"""

import itertools
from functools import cache

import torch

from obbydsl.sim import ACTION_SIZES
from obbyrl.weights import Optimiser, Weights, layer_shapes

ACTION_COLUMNS = sum(ACTION_SIZES)
MAX_GRADIENT_NORM = 10.0


def one_hot_actions(actions: torch.Tensor, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """(..., 15) for (..., 4) actions: the four heads side by side."""
    columns = actions.new_zeros((*actions.shape[:-1], ACTION_COLUMNS), dtype=dtype)
    return columns.scatter_(-1, actions + _first_columns(actions.device), 1.0)


@cache
def _first_columns(device: torch.device) -> torch.Tensor:
    return torch.tensor([0, *itertools.accumulate(ACTION_SIZES[:-1])], device=device)


class Ensemble(Weights):
    """`members` ReLU networks with two hidden layers each, computed together."""

    def __init__(
        self,
        inputs: int,
        targets: int,
        *,
        seed: int,
        members: int = 5,
        width: int = 64,
        learning_rate: float = 1e-3,
        dtype: torch.dtype = torch.float32,
        device: torch.device | str = "cpu",
    ) -> None:
        layers = layer_shapes("ensemble", [inputs, width, width, targets])
        # A bias is a matrix of one row, which `baddbmm` adds to all rows.
        shapes = {name: (members, *(1, *shape)[-2:]) for name, shape in layers.items()}
        super().__init__(shapes, dtype, device)
        self.members = members
        self.draw(torch.Generator().manual_seed(seed))
        self.optimiser = Optimiser(self, MAX_GRADIENT_NORM, learning_rate)

    def predict(self, inputs: torch.Tensor) -> torch.Tensor:
        """(members, rows, targets) for (rows, inputs), or for (members, rows, inputs)."""
        first, first_bias, second, second_bias, last, last_bias = self.working.values()
        hidden = inputs.to(self.dtype).expand(self.members, -1, -1)
        hidden = torch.baddbmm(first_bias, hidden, first).relu_()
        hidden = torch.baddbmm(second_bias, hidden, second).relu_()
        return torch.baddbmm(last_bias, hidden, last)

    def disagreement(self, inputs: torch.Tensor) -> torch.Tensor:
        """(rows,) float32: the variance over the members, averaged over the targets."""
        with torch.no_grad():
            predictions = self.predict(inputs).float()
            predictions -= predictions.mean(0)
            return predictions.square_().sum(0).mean(-1) / (self.members - 1)

    def update(
        self,
        inputs: torch.Tensor,
        targets: torch.Tensor,
        generator: torch.Generator,
        rows: int | None = None,
    ) -> torch.Tensor:
        """Take a step, and return the mean squared error. No gradient reaches the arguments.

        Each member draws its own `rows` (by default, as many as there are) with replacement, from
        a generator on the ensemble's device.
        """
        shape = (self.members, rows or len(inputs))
        drawn = torch.randint(len(inputs), shape, generator=generator, device=inputs.device)
        shown, wanted = (
            each.detach().index_select(0, drawn.flatten()).view(*shape, -1)
            for each in (inputs, targets)
        )
        with torch.enable_grad():
            loss = torch.nn.functional.mse_loss(self.predict(shown).float(), wanted.float())
        self.optimiser.step(self.gradient(loss))
        return loss.detach()

    def state(self) -> dict[str, torch.Tensor]:
        """All that a checkpoint needs. Call `refresh` after filling it."""
        return self.named_weights() | self.optimiser.named_state("ensemble")
