"""Small maths for the hot loops."""

import warp as wp


@wp.func
def lesser(a: float, b: float) -> float:
    """One instruction, where `wp.min` spends three on NaN."""
    return wp.where(a < b, a, b)


@wp.func
def greater(a: float, b: float) -> float:
    return wp.where(a > b, a, b)


@wp.func
def largest(vector: wp.vec3) -> float:
    return greater(vector[0], greater(vector[1], vector[2]))


@wp.func
def outside(offset: wp.vec3, half: wp.vec3) -> wp.vec3:
    """The part of an offset from a box's centre that lies beyond the box."""
    return wp.vec3(
        offset[0] - lesser(greater(offset[0], -half[0]), half[0]),
        offset[1] - lesser(greater(offset[1], -half[1]), half[1]),
        offset[2] - lesser(greater(offset[2], -half[2]), half[2]),
    )


@wp.func
def flat(vector: wp.vec3) -> wp.vec3:
    return wp.vec3(vector[0], 0.0, vector[2])


@wp.func
def world_axis(index: int) -> wp.vec3:
    return wp.vec3(float(index == 0), float(index == 1), float(index == 2))


@wp.func
def unsigned(index: int) -> int:
    """Shows LLVM that an index is not negative, so that it drops Warp's wrapping of those."""
    return index & 0x7FFFFFFF


@wp.func
def to_local(rotation: wp.mat33, vector: wp.vec3) -> wp.vec3:
    return wp.transpose(rotation) * vector
