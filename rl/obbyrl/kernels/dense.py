"""A network's layer for the CPU, in tiles that LLVM keeps in vector registers."""

from typing import TYPE_CHECKING, Any

import torch
import warp as wp

from obbydsl.sim.kernels.build import specialised_kernel
from obbydsl.sim.kernels.vectors import greater
from obbyrl.kernels.heads import OUTPUTS, Row

TILE_ROWS = 8 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 6
"""Eight rows would fill all of AVX2's registers, and spill. The sums are the same either way."""

TILE_COLUMNS = OUTPUTS
STRETCH = 64
"""So many rows of a layer's inputs and outputs fit in the nearest cache."""

ROW_BITS = (1 << 24) - 1
"""Shows LLVM that no row is negative. Warp's wrapping of such an index stops it vectorising."""

if TYPE_CHECKING:
    Tile = Any
else:
    Tile = wp.types.matrix((TILE_ROWS, TILE_COLUMNS), wp.float32)


@wp.func(inline=True)
def at_least(values: Row, least: float) -> Row:
    result = Row()
    for column in range(TILE_COLUMNS):
        result[column] = greater(values[column], least)
    return result


@wp.func(inline=True)
def where_positive(tested: Row, values: Row) -> Row:
    result = Row()
    for column in range(TILE_COLUMNS):
        result[column] = wp.where(tested[column] > 0.0, values[column], 0.0)
    return result


@wp.func(inline=True)
def product(
    left: wp.array2d[float], first: int, right: wp.array2d[Row], block: int, start: int, end: int
) -> Tile:
    """left[first : first + TILE_ROWS, start:end] @ right[start:end, block]"""
    sums = Tile()
    index = start
    while index < end:
        values = right[index & ROW_BITS, block & ROW_BITS]
        for row in range(TILE_ROWS):
            factor = left[first + row, index & ROW_BITS]
            for column in range(TILE_COLUMNS):
                sums[row, column] = sums[row, column] + factor * values[column]
        index += 1
    return sums


@wp.func(inline=True)
def tile_start(wanted: int, rows: int) -> int:
    """There must be a tile's rows or more. The last tile may overlap the one before it."""
    return wp.min(wanted, rows - TILE_ROWS) & ROW_BITS


@specialised_kernel
def dense_layer(
    inputs: wp.array2d[float],  # (rows, fan in)
    weights: wp.array2d[Row],  # (fan in + 1, fan out / 16) The last row is the bias.
    least: float,  # 0 for a ReLU.
    outputs: wp.array2d[Row],  # (rows, fan out / 16)
) -> None:
    """A thread takes a tile of rows."""
    first = tile_start(wp.tid() * TILE_ROWS, inputs.shape[0])
    fan_in = inputs.shape[1]
    for block in range(weights.shape[1]):
        sums = product(inputs, first, weights, block, 0, fan_in)
        for row in range(TILE_ROWS):
            outputs[first + row, block] = at_least(sums[row] + weights[fan_in, block], least)


@specialised_kernel
def input_gradients(
    by_output: wp.array2d[float],  # (rows, fan out)
    transposed_weights: wp.array2d[Row],  # (fan out, fan in / 16)
    inputs: wp.array2d[Row],  # (rows, fan in / 16) A ReLU gave them.
    by_input: wp.array2d[Row],  # The gradient before that ReLU.
) -> None:
    """A thread takes a tile of rows."""
    first = tile_start(wp.tid() * TILE_ROWS, inputs.shape[0])
    for block in range(inputs.shape[1]):
        sums = product(by_output, first, transposed_weights, block, 0, by_output.shape[1])
        for row in range(TILE_ROWS):
            by_input[first + row, block] = where_positive(inputs[first + row, block], sums[row])


@specialised_kernel
def add_weight_gradients(
    transposed_inputs: wp.array2d[float],  # (fan in, rows)
    by_output: wp.array2d[Row],  # (rows, fan out / 16)
    by_weight: wp.array2d[Row],  # (fan in + 1, fan out / 16)
) -> None:
    """A thread adds what a stretch of rows gives. On the CPU, threads take their turns in order."""
    start = wp.tid() * STRETCH
    end = wp.min(start + STRETCH, by_output.shape[0])
    fan_in = transposed_inputs.shape[0]
    for block in range(by_output.shape[1]):
        total = by_weight[fan_in, block]
        for sample in range(start, end):
            total += by_output[sample & ROW_BITS, block]
        by_weight[fan_in, block] = total
        for wanted in range(0, fan_in, TILE_ROWS):
            first = tile_start(wanted, fan_in)
            sums = product(transposed_inputs, first, by_output, block, start, end)
            for row in range(TILE_ROWS):
                is_new = float(first + row >= wanted)
                by_weight[first + row, block] = by_weight[first + row, block] + sums[row] * is_new


@specialised_kernel
def transpose(matrix: wp.array2d[float], transposed: wp.array2d[float]) -> None:
    """A CPU graph cannot hold `wp.copy` of a strided array."""
    row = wp.tid()
    for column in range(matrix.shape[1]):
        transposed[column, row] = matrix[row, column]
