"""Scaling observations by what training has seen of them."""

import torch

LEAST_DEVIATION = 0.1
"""Keeps a sense that has hardly varied from swamping the rest when it does."""


class Normaliser:
    """Maps each column x to (x − mean) / √(variance + 0.1²)."""

    def __init__(self, columns: int, device: torch.device | str) -> None:
        self._mean = torch.zeros(columns, device=device)
        self._mean_square = torch.ones(columns, device=device)
        self._scale = torch.empty_like(self._mean)
        self._shift = torch.empty_like(self._mean)
        self.refresh()

    def __call__(self, observations: torch.Tensor, out: torch.Tensor | None = None) -> torch.Tensor:
        return torch.addcmul(self._shift, observations, self._scale, out=out)

    def folded_into(self, layer: torch.Tensor) -> torch.Tensor:
        """A layer, with its bias as the last row, that takes unscaled observations."""
        weight, bias = layer[:-1], layer[-1]
        return torch.vstack(
            [weight * self._scale[:, None], torch.addmv(bias, weight.T, self._shift)]
        )

    def update(self, observations: torch.Tensor, batches_before: int) -> None:
        """Take in one more batch, of the first columns. All batches weigh the same."""
        share, seen = 1 / (batches_before + 1), slice(observations.shape[1])
        self._mean[seen].lerp_(observations.mean(0), share)
        self._mean_square[seen].lerp_(observations.square().mean(0), share)
        self.refresh()

    def state(self) -> dict[str, torch.Tensor]:
        return {"observation.mean": self._mean, "observation.mean_square": self._mean_square}

    def refresh(self) -> None:
        variance = self._mean_square - self._mean.square()
        self._scale.copy_((variance + LEAST_DEVIATION**2).rsqrt())
        self._shift.copy_(-self._mean * self._scale)
