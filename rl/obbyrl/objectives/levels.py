"""Applying each level's objective to that level's own samples."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch

from obbydsl.errors import ObbyError
from obbyrl.objectives.base import Levels, Objective, Samples


@contextmanager
def naming_faults(objective: Objective) -> Iterator[None]:
    """A mistake in a plugin is its user's to mend, so say where it is."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = next((each for each in frames if each.name in ("loss", "scale")), frames[-1])
        raise ObbyError(
            f"{frame.filename}:{frame.lineno}: the objective `{type(objective).__name__}` failed: "
            f"{type(error).__name__}: {error}"
        ) from error


class LevelObjectives:
    """The objectives of the levels that share a policy. Their terms are averaged."""

    def __init__(self, objectives: Sequence[Objective], device: torch.device) -> None:
        self.objectives = objectives
        self.vectorised = all(objective.vectorised for objective in objectives)
        self._scales = torch.zeros(len(objectives), device=device)
        self._calls: list[tuple[Objective, Levels]] = []
        for first, objective in enumerate(objectives):
            if not objective.vectorised:
                self._calls.append((objective, first))
            elif objectives.index(objective) == first:
                levels = [level for level, other in enumerate(objectives) if other == objective]
                everyone = len(levels) == len(objectives)
                picks = slice(None) if everyone else torch.tensor(levels, device=device)
                self._calls.append((objective, picks))

    def rescale(self, progress: float, mean_entropies: Sequence[float]) -> list[float]:
        """Ask each objective for its weight in the coming updates."""
        scales = []
        for objective, entropy in zip(self.objectives, mean_entropies, strict=True):
            with naming_faults(objective):
                scales.append(float(objective.scale(progress, entropy)))
        self._scales.copy_(torch.tensor(scales) / len(scales))
        return scales

    @torch.enable_grad()
    def backward(self, samples: Callable[[Levels], Samples]) -> None:
        """Add the gradient of each weighted term to what its samples came from."""
        for objective, levels in self._calls:
            scales = self._scales[levels]
            with naming_faults(objective):
                term = objective.loss(samples(levels))
            if not isinstance(term, torch.Tensor) or term.shape != scales.shape:
                name = type(objective).__name__
                raise ObbyError(f"`{name}.loss` must return a tensor with one number per level")
            if term.requires_grad:
                torch.autograd.backward(term, scales)
