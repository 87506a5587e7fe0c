"""A network's layer for the CPU, in tiles that LLVM keeps in vector registers."""

from typing import TYPE_CHECKING, Any, TypeAlias

import warp as wp

from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.vectors import greater
from obbyrl.kernels.heads import OUTPUTS, Row

TILE_ROWS = 8
TILE_COLUMNS = OUTPUTS

ROW_BITS = (1 << 24) - 1
"""Shows LLVM that no row is negative. Warp's wrapping of such an index stops it vectorising."""

if TYPE_CHECKING:
    Tile: TypeAlias = Any
else:
    Tile = wp.types.matrix((TILE_ROWS, TILE_COLUMNS), wp.float32)


@wp.func(inline=True)
def at_least(values: Row, least: float) -> Row:
    result = Row()
    for column in range(TILE_COLUMNS):
        result[column] = greater(values[column], least)
    return result


@specialised_kernel
def dense_layer(
    inputs: wp.array2d[float],  # (rows, fan in)
    weights: wp.array2d[Row],  # (fan in + 1, fan out / 16) The last row is the bias.
    least: float,  # 0 for a ReLU.
    outputs: wp.array2d[Row],  # (rows, fan out / 16)
) -> None:
    """A thread takes 8 rows, so there must be that many. The last tile may overlap another."""
    first = wp.min(wp.tid() * TILE_ROWS, inputs.shape[0] - TILE_ROWS) & ROW_BITS
    fan_in = inputs.shape[1]
    for block in range(weights.shape[1]):
        sums = Tile()
        for index in range(fan_in):
            weight = weights[index, block]
            for row in range(TILE_ROWS):
                value = inputs[first + row, index]
                for column in range(TILE_COLUMNS):
                    sums[row, column] = sums[row, column] + value * weight[column]
        for row in range(TILE_ROWS):
            outputs[first + row, block] = at_least(sums[row] + weights[fan_in, block], least)
