"""Poses: (..., 4) of the feet's x, y and z, and the heading in radians to the left of −Z."""

import math

import torch

from obbydsl.compile.layout import HEADINGS
from obbydsl.scene import Scene

POSE_SIZE = 4
STRIDE = 3.0
"""In studs: the unit of moves."""
TURN = math.tau / HEADINGS
TURNS_PER_UNIT = 2

FINE_WAVES, FINE_WAVELENGTHS = 24, (3.5, 16.0)
COARSE_WAVES, SHORTEST_COARSE_WAVELENGTH = 20, 10.0
FINE_HEIGHT = 0.3
"""At full height, fine waves let a network learn single steps by heart before it learns rules."""
UPRIGHT_WAVELENGTHS = (12.0, 30.0, 100.0)
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def poses_of(positions: torch.Tensor, forward: torch.Tensor) -> torch.Tensor:
    """From (rows, 3) positions, and the (rows, 2) `heading` columns of observations."""
    return torch.column_stack([positions, torch.atan2(-forward[:, 0], -forward[:, 1])])


def moves_between(before: torch.Tensor, after: torch.Tensor) -> torch.Tensor:
    """As the character sees them: rightward, upward, backward and the turn, in units."""
    x, y, z, angle = (after - before).unbind(-1)
    cosine, sine = before[..., 3].cos(), before[..., 3].sin()
    turns = ((angle / TURN).round() + HEADINGS // 2) % HEADINGS - HEADINGS // 2
    seen = [x * cosine - z * sine, y, x * sine + z * cosine, turns * (STRIDE / TURNS_PER_UNIT)]
    return torch.stack(seen, -1) / STRIDE


def moved(poses: torch.Tensor, moves: torch.Tensor) -> torch.Tensor:
    """The inverse of `moves_between`. Only whole turns are made."""
    right, up, back, turn = moves.unbind(-1)
    heading = poses[..., 3].contiguous()
    cosine, sine = heading.cos(), heading.sin()
    angle = (turn * TURNS_PER_UNIT).round() * (TURN / STRIDE)
    shifts = [right * cosine + back * sine, up, back * cosine - right * sine, angle]
    return poses.add(torch.stack(shifts, -1), alpha=STRIDE)


class PoseCode:
    """Sines and cosines of plane waves: fine ones, coarse ones up to the level's size, upright
    ones, and last the heading's.

    A small network learns edges from these far sooner than from coordinates, and places that lie
    apart get unlike codes, so that novelty means new ground.
    """

    coarse = slice(2 * FINE_WAVES, 2 * (FINE_WAVES + COARSE_WAVES))
    size = coarse.stop + 2 * (len(UPRIGHT_WAVELENGTHS) + 1)

    def __init__(self, scene: Scene, device: torch.device | str) -> None:
        origin = scene.spawn.position
        reach = max(math.dist(origin, part.position) for part in scene.parts)
        self.span = max(reach, 3 * SHORTEST_COARSE_WAVELENGTH)
        """About how far the level reaches from the spawn, in studs."""
        fine = _level_waves(FINE_WAVES, *FINE_WAVELENGTHS, math.pi / 4)
        coarse = _level_waves(COARSE_WAVES, SHORTEST_COARSE_WAVELENGTH, 4 * self.span, GOLDEN_ANGLE)
        upright = torch.tensor([(0, math.tau / length, 0, 0) for length in UPRIGHT_WAVELENGTHS])
        waves = torch.cat([fine, coarse, upright, torch.tensor([(0.0, 0.0, 0.0, 1.0)])])
        self._origin = torch.tensor([*origin, 0], device=device)
        self._frequencies = waves.repeat_interleave(2, 0).T.contiguous().to(device)
        self._phases = torch.tensor([0, math.pi / 2], device=device).repeat(len(waves))
        self._heights = torch.ones_like(self._phases)
        self._heights[: self.coarse.start] = FINE_HEIGHT
        self.wavelengths = math.tau / self._frequencies.norm(dim=0)
        """Of each column."""

    def __call__(self, poses: torch.Tensor) -> torch.Tensor:
        """(rows, size) for (rows, 4)."""
        return (
            torch.addmm(self._phases, poses - self._origin, self._frequencies)
            .sin_()
            .mul_(self._heights)
        )

    @classmethod
    def headings(cls, codes: torch.Tensor) -> torch.Tensor:
        """In radians, from rows that start with a code."""
        sine, cosine = codes[:, cls.size - 2 : cls.size].float().unbind(1)
        return torch.atan2(sine, cosine)


def _level_waves(count: int, shortest: float, longest: float, turn: float) -> torch.Tensor:
    """(count, 4) frequencies, each wave longer than the last and turned from it."""
    numbers = math.tau / torch.logspace(math.log10(shortest), math.log10(longest), count)
    angles, zeros = torch.arange(count) * turn, torch.zeros(count)
    return torch.column_stack([numbers * angles.cos(), zeros, numbers * angles.sin(), zeros])
