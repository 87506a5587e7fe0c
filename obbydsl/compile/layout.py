"""The rows of the tables that levels compile to. They never change while a simulation runs.

Lengths are in studs and times in ticks, so a speed is in studs per tick. Every index counts
from the start of its table, across all the levels of a batch, and NONE stands for no index.
"""

import warp as wp

NONE = -1
HEADINGS = 16
PACKET = 16
"""Rays are cast this many at a time, one to a SIMD lane."""

# Features. A kernel is built for the set that its batch uses, and has no code for the rest.
SHAPES = 1 << 0
DYNAMICS = 1 << 1
CRATES = 1 << 2
FEATURE_NAMES = {SHAPES: "shapes", DYNAMICS: "dynamics", CRATES: "crates"}

# Shapes.
ALIGNED_BOX = 0
BOX = 1
WEDGE = 2
CYLINDER = 3
BALL = 4

# Part flags.
SOLID = 1 << 0
KILL = 1 << 1
GOAL = 1 << 2
CHECKPOINT = 1 << 3
RESPAWN = 1 << 4
TRUSS = 1 << 5
CONVEYOR = 1 << 6
BOUNCE = 1 << 7
SPEED_PAD = 1 << 8
JUMP_PAD = 1 << 9
ICE = 1 << 10
TELEPORT = 1 << 11
BUTTON = 1 << 12
MARKED = 1 << 13
MOVES = 1 << 14
FADES = 1 << 15
BLINKS = 1 << 16
DOOR = 1 << 17
CRATE = 1 << 18
VANISHES = FADES | BLINKS | DOOR
CHANGES = MOVES | CRATE | VANISHES
REACTS = (
    KILL | GOAL | CHECKPOINT | BOUNCE | SPEED_PAD | JUMP_PAD | TELEPORT | BUTTON | MARKED | FADES
)

# How a motion repeats.
BACK_AND_FORTH = 0
LOOP = 1
ONCE = 2

# Reward shaping.
PROGRESS = 0
SPARSE = 1
INVERSE_DISTANCE = 2

# What a crate keeps in a world's memory, from its first slot.
CRATE_OFFSET = 0
CRATE_TRAVEL = 3
CRATE_VELOCITY = 6
CRATE_GROUND = 9
CRATE_SLOTS = 10

Lanes = wp.types.vector(length=PACKET, dtype=wp.float32)


@wp.struct
class Bounds:
    """The upright box that holds a part wherever it goes: all that the broad phase reads."""

    centre: wp.vec3
    half: wp.vec3
    flags: int
    top_speed: float


@wp.struct
class Form:
    """A part's geometry at rest."""

    centre: wp.vec3
    extent: wp.vec3  # Half the size of the upright box around it.
    shape: int
    flags: int
    half: wp.vec3
    rotation: wp.mat33
    first_motion: int
    motion_count: int


@wp.struct
class Behaviour:
    """The numbers behind a part's flags."""

    marks: wp.uint64  # Bits that a touch sets in `Character.touched`.
    door_buttons: wp.uint64
    belt: wp.vec3  # In the part's own frame.
    stage: int  # A checkpoint's place in the course, from 1.
    bounce_speed: float
    walk_speed: float
    walk_ticks: int
    jump_speed: float
    jump_ticks: int
    grip: float
    destination: int
    button_slot: int
    button_ticks: float
    fade_slot: int
    fade_delay: float
    fade_gone: float
    blink_period: float
    blink_share: float
    blink_phase: float
    crate_slot: int


@wp.struct
class Motion:
    """A slide along `vector`, or a turn by `angle` about it."""

    vector: wp.vec3
    pivot: wp.vec3  # From the part's centre at rest.
    angle: float  # In radians. It is 0 for a slide.
    duration: float
    phase: float
    repeat: int
    smooth: int
    clock: int  # NONE for the episode's clock.


@wp.struct
class Clock:
    """Time that passes only while some buttons are pressed."""

    buttons: wp.uint64
    slot: int
    length: float
    released_rate: float  # -1 to run back, or 0 to stand still.


@wp.struct
class Target:
    """A checkpoint or a goal, with the length of the course that is left after it."""

    part: int
    beyond: float


@wp.struct
class RayPacket:
    """Unit directions for a character that faces -Z, and the columns that they fill."""

    x: Lanes
    y: Lanes
    z: Lanes
    count: int
    distance_column: int
    hazard_column: int  # NONE for pixels of the depth image.


@wp.struct
class Grid:
    """A lattice that wraps around. Each cell lists the parts that matter to a point in it."""

    cells_per_stud: float
    shape: wp.vec3i  # Powers of two.
    first_cell: int


@wp.struct
class Level:
    """One level's settings, and where its rows are."""

    half: wp.vec3
    gravity: float
    walk_speed: float
    climb_speed: float
    jump_speed: float
    step_height: float
    slope_cosine: float
    slope_tangent: float
    ticks_per_action: int
    coasting_ticks: int  # The same, or 0 where every tick must be taken in full.
    tick_limit: int
    abyss: float  # Whatever falls below this height is lost.

    contact_grid: Grid
    sight_grid: Grid
    mover_grid: Grid

    first_part: int
    part_count: int
    spawn: int
    first_target: int
    checkpoint_count: int
    goal_count: int
    first_clock: int
    clock_count: int
    button_count: int  # Buttons hold the first slots of a world's memory.
    first_crate: int
    crate_count: int
    memory_size: int

    shaping: int
    shaping_weight: float
    goal_reward: float
    death_reward: float

    centre: wp.vec3  # With `scale`, maps the level into [-1, 1] for observations.
    scale: wp.vec3


@wp.struct
class Sight:
    """The sensors, which all the levels of a batch share."""

    range: float
    above: float  # How far over the eye any ray reaches.
    below: float
    descent: float  # Every ray drops by at least this for each stud across.
    packet_count: int
    mover_count: int
    mover_column: int
    button_count: int
    button_column: int


@wp.struct
class Model:
    """Every table of a batch."""

    levels: wp.array[Level]
    compass: wp.array[wp.vec2]  # For each level, the (x, z) of forward at each heading.
    bounds: wp.array[Bounds]
    forms: wp.array[Form]
    behaviours: wp.array[Behaviour]
    motions: wp.array[Motion]
    clocks: wp.array[Clock]
    targets: wp.array[Target]
    crates: wp.array[int]
    cells: wp.array[wp.vec2i]  # The first and the one past the last of a cell's entries.
    entries: wp.array[int]
    packets: wp.array[RayPacket]
    sight: Sight
