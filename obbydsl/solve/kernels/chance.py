"""Random numbers, and hashing."""

import warp as wp

from obbydsl.sim.kernels.state import Ref

MULTIPLIER = wp.constant(wp.uint64(0x5851F42D4C957F2D))
FRACTION_BITS = 24
STEP = 1.0 / (1 << FRACTION_BITS)


@wp.struct
class Dice:
    state: wp.uint64


@wp.func
def mix(key: wp.uint64, value: int) -> wp.uint64:
    """Fold one more number into a hash."""
    product = (key + wp.uint64(wp.uint32(value)) + wp.uint64(1)) * MULTIPLIER
    return product ^ (product >> wp.uint64(29))


@wp.func
def new_dice(seed: int, turn: int, row: int) -> Dice:
    return Dice(mix(mix(mix(mix(wp.uint64(0), seed), turn), row), 0))


@wp.func
def roll(dice: Ref[Dice]) -> float:
    """Uniform on [0, 1)."""
    dice.state = dice.state * MULTIPLIER + wp.uint64(1)
    return float(int(dice.state >> wp.uint64(64 - FRACTION_BITS))) * STEP


@wp.func
def roll_below(dice: Ref[Dice], count: int) -> int:
    return wp.min(int(roll(dice) * float(count)), count - 1)


@wp.func
def roll_signed(dice: Ref[Dice]) -> float:
    return 2.0 * roll(dice) - 1.0
