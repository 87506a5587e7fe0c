"""The gap between an upright box and a part: the one thing that collisions know of a shape.

Each shape offers axes that might separate the two. The widest gap along any of them never
overstates the distance, and is negative exactly when they overlap.
"""

import warp as wp

from obbydsl.compile.layout import ALIGNED_BOX, BALL, BOX, CYLINDER, SHAPES, WEDGE
from obbydsl.compile.reach import TOUCH
from obbydsl.sim.kernels.motion import Body
from obbydsl.sim.kernels.state import UP, Ref, World, uses
from obbydsl.sim.kernels.vectors import greater, largest, outside, to_local, world_axis

PARALLEL = 0.9999999
TIE = 1.0e-5
"""An axis must beat the ones before it by this much, so that rounding cannot tilt a floor."""


@wp.struct
class Gap:
    """A plane between the box and the part. Its normal points at the box."""

    normal: wp.vec3
    distance: float


@wp.struct
class Pair:
    """A part, and an upright box at `offset` from its centre."""

    body: Body
    offset: wp.vec3
    half: wp.vec3


@wp.func
def support(body: Body, direction: wp.vec3) -> float:
    """How far a part reaches from its centre along a unit direction."""
    local = to_local(body.rotation, direction)
    reach = wp.cw_mul(local, body.half)
    if body.shape == WEDGE:
        return wp.abs(reach[0]) + greater(wp.abs(reach[1] + reach[2]), reach[2] - reach[1])
    if body.shape == CYLINDER:
        return wp.abs(reach[1]) + wp.sqrt(reach[0] * reach[0] + reach[2] * reach[2])
    return wp.abs(reach[0]) + wp.abs(reach[1]) + wp.abs(reach[2])


@wp.func
def try_direction(pair: Pair, normal: wp.vec3, best: Ref[Gap]) -> None:
    distance = wp.dot(normal, pair.offset) - wp.dot(wp.abs(normal), pair.half)
    distance -= support(pair.body, normal)
    if distance > best.distance + TIE:
        best.normal = normal
        best.distance = distance


@wp.func
def try_axis(pair: Pair, axis: wp.vec3, best: Ref[Gap]) -> None:
    length_squared = wp.length_sq(axis)
    if length_squared > 1.0e-10:
        facing = wp.where(wp.dot(axis, pair.offset) < 0.0, -1.0, 1.0)
        normal = axis * (facing / wp.sqrt(length_squared))
        try_direction(pair, normal, best)
        if pair.body.shape == WEDGE:  # The only shape that is not symmetric about its centre.
            try_direction(pair, -normal, best)


@wp.func
def try_edge(pair: Pair, edge: wp.vec3, best: Ref[Gap]) -> None:
    """The axes across an edge of the part and each edge of the box."""
    for index in range(3):
        try_axis(pair, wp.cross(edge, world_axis(index)), best)


@wp.func(inline=False)
def box_gap(pair: Pair, bound: Gap) -> Gap:
    best = bound
    axes = wp.transpose(pair.body.rotation)
    for index in range(3):
        try_axis(pair, axes[index], best)
    # When one axis is upright, the edges give no axis that the faces have not.
    if largest(wp.abs(pair.body.rotation[1])) < PARALLEL:
        for index in range(3):
            try_edge(pair, axes[index], best)
    return best


@wp.func(inline=False)
def wedge_gap(pair: Pair, bound: Gap) -> Gap:
    best = bound
    axes = wp.transpose(pair.body.rotation)
    slope = wp.normalize(axes[1] * pair.body.half[1] + axes[2] * pair.body.half[2])
    try_axis(pair, wp.cross(axes[0], slope), best)
    try_edge(pair, slope, best)
    for index in range(3):
        try_axis(pair, world_axis(index), best)
        try_axis(pair, axes[index], best)
        try_edge(pair, axes[index], best)
    return best


@wp.func
def try_corner(pair: Pair, axis: wp.vec3, corner: wp.vec3, best: Ref[Gap]) -> None:
    """A corner of the box against a cylinder's side, and the corner's edges against its rims."""
    height = wp.dot(corner, axis)
    try_axis(pair, corner - axis * height, best)
    from_rim = corner - axis * (wp.sign(height) * pair.body.half[1])
    for index in range(3):
        edge = world_axis(index)
        # Where the edge's line meets the rim's plane, scaled so that nothing is divided.
        crossing = from_rim * wp.dot(axis, edge) - edge * wp.dot(axis, from_rim)
        try_axis(pair, wp.cross(edge, wp.normalize(wp.cross(axis, crossing))), best)


@wp.func(inline=False)
def cylinder_gap(pair: Pair, bound: Gap) -> Gap:
    best = bound
    axis = pair.body.rotation * UP
    try_axis(pair, axis, best)
    for index in range(3):
        try_axis(pair, world_axis(index), best)
    if largest(wp.abs(axis)) >= PARALLEL:
        nearest = outside(pair.offset, pair.half)
        try_axis(pair, nearest - axis * wp.dot(nearest, axis), best)
        return best
    try_edge(pair, axis, best)
    for index in range(8):
        if best.distance > TOUCH:
            break
        signs = wp.vec3(float(index & 1), float(index >> 1 & 1), float(index >> 2)) * 2.0
        try_corner(pair, axis, pair.offset + wp.cw_mul(signs, pair.half) - pair.half, best)
    return best


@wp.func
def upright_gap(offset: wp.vec3, half: wp.vec3) -> Gap:
    """Between two upright boxes whose half sizes add up to `half`. A floor wins a tie."""
    gaps = wp.abs(offset) - half
    widest = largest(gaps)
    y = float(gaps[1] == widest)
    x = float(gaps[0] == widest) * (1.0 - y)
    z = 1.0 - x - y
    normal = wp.vec3(x * wp.sign(offset[0]), y * wp.sign(offset[1]), z * wp.sign(offset[2]))
    return Gap(normal, widest)


@wp.func(inline=False)
def ball_gap(pair: Pair) -> Gap:
    nearest = outside(pair.offset, pair.half)
    distance = wp.length(nearest)
    if distance > 1.0e-6:
        return Gap(nearest / distance, distance - pair.body.half[0])
    return upright_gap(pair.offset, pair.half + pair.body.half)


@wp.func(inline=True)
def gap_between(world: Ref[World], body: Body, offset: wp.vec3, half: wp.vec3) -> Gap:
    """The gap to a box at `offset` from the part's centre. It is exact once they are in touch."""
    gap = upright_gap(offset, half + body.extent)
    if body.shape == ALIGNED_BOX or gap.distance > TOUCH:
        return gap
    pair = Pair(body, offset, half)
    if not uses(world, SHAPES) or body.shape == BOX:
        return box_gap(pair, gap)
    if body.shape == BALL:
        return ball_gap(pair)
    if body.shape == WEDGE:
        return wedge_gap(pair, gap)
    return cylinder_gap(pair, gap)
