"""All the experience of a run. It holds no reward: only what is needed to work one out."""

from typing import NamedTuple

import torch

PLACE_SIZE = 8.0
"""In studs: the squares among which `even_weights` shares out the draws."""
PLACE_BINS = 1 << 16


class Entries(NamedTuple):
    """Each is what followed one held action, or the start of an episode."""

    senses: torch.Tensor
    """float16 (..., senses)"""
    pose: torch.Tensor
    """(..., 4) The centre of the feet, and the heading."""
    action: torch.Tensor
    """int8 (..., 4) The one that led here."""
    is_first: torch.Tensor
    is_dead: torch.Tensor
    touched: torch.Tensor
    """int64: the marks of the parts that the action touched."""
    previous: torch.Tensor
    """int64: the number of its world's entry before it, or else its own."""


class Replay:
    """Entries in the order of their arrival. None is ever changed or dropped."""

    def __init__(self) -> None:
        self._room: Entries | None = None
        self.size = 0

    @property
    def entries(self) -> Entries:
        return self.since(0)

    def since(self, first: int) -> Entries:
        assert self._room is not None, "the replay is empty"
        return Entries(*(column[first : self.size] for column in self._room))

    def add(self, new: Entries) -> None:
        end = self.size + len(new.senses)
        if self._room is None or end > len(self._room.senses):
            room = Entries(*(column.new_empty((2 * end, *column.shape[1:])) for column in new))
            for column, old in zip(room, self._room or (), strict=False):
                column[: self.size] = old[: self.size]
            self._room = room
        for column, added in zip(self._room, new, strict=True):
            column[self.size : end] = added
        self.size = end

    def sequences(self, ends: torch.Tensor, length: int) -> torch.Tensor:
        """(length, sequences) numbers of entries, each column in order of time up to its end."""
        numbers, previous = [ends], self.entries.previous
        for _ in range(length - 1):
            numbers.append(previous[numbers[-1]])
        return torch.stack(numbers[::-1])

    def firsts(self, length: int) -> torch.Tensor:
        """For each entry, the first of the sequence that ends with it."""
        numbers = previous = self.entries.previous
        for _ in range(length - 2):
            numbers = previous.index_select(0, numbers)
        return numbers

    def pick(self, numbers: torch.Tensor) -> Entries:
        flat = numbers.flatten()
        picked = (column.index_select(0, flat) for column in self.entries)
        return Entries(*(torch.unflatten(column, 0, numbers.shape) for column in picked))

    def even_weights(self, evenness: float) -> torch.Tensor:
        """For each entry, 1 / the number of entries in its square, to the power of `evenness`."""
        bins = place_bins(self.entries.pose)
        return torch.bincount(bins).double().pow(-evenness)[bins]


def place_bins(poses: torch.Tensor) -> torch.Tensor:
    """The number of each one's square. Only squares that lie far apart share one."""
    x, z = (poses[..., ::2] / PLACE_SIZE).floor().long().unbind(-1)
    return (x * 257 + z) & (PLACE_BINS - 1)


def draw(weights: torch.Tensor, shape: tuple[int, ...], generator: torch.Generator) -> torch.Tensor:
    """Numbers of entries, in proportion to their weights."""
    sums = weights.cumsum(0)
    shares = torch.rand(shape, generator=generator, dtype=sums.dtype, device=sums.device)
    return torch.searchsorted(sums, shares * sums[-1]).clamp_(max=len(sums) - 1)
