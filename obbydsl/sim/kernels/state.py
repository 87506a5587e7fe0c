"""What changes while a world runs: one `Character`, and one row of memory for its mechanisms.

Positions are relative to `Character.origin`, which follows the character in whole strides, so
float32 is as exact a million studs out as at the spawn. Times are in ticks.
"""

from typing import TYPE_CHECKING, Annotated

import warp as wp

from obbydsl.compile.layout import NONE, Level, Model

if TYPE_CHECKING:
    type Ref[T] = Annotated[T, "passed by reference"]
else:
    Ref = wp.ref

# How an episode stands.
RUNNING = 0
WON = 1
KILLED = 2
FELL = 3
CRUSHED = 4
TIMED_OUT = 5

UP = wp.constant(wp.vec3(0.0, 1.0, 0.0))


@wp.struct
class Character:
    """With its row of memory, the whole state of a world."""

    pressed: wp.uint64  # A bit for each button.
    touched: wp.uint64  # The marks of the parts that the latest action touched.
    origin: wp.vec3
    position: wp.vec3  # The centre of the body.
    velocity: wp.vec3  # Its own, without what carries it.
    pace: wp.vec3  # What it really covered in the latest tick, sideways.
    truss_normal: wp.vec3
    flown: wp.vec3  # With `found_footing`, how far it has come since.
    level: int
    tick: int
    steps: int
    outcome: int
    heading: int
    ground: int  # The part that it stands on.
    truss: int  # The part that it clings to.
    against_wall: int
    against_ceiling: int
    found_footing: int  # Whether it stood, clung or bounced during the latest action.
    jumps: int
    deaths: int
    stage: int  # The farthest checkpoint touched, from 1.
    respawn: int
    arrival: int  # A teleporter that it was put on, which waits until it has left.
    course_left: float  # As last paid for.
    set_back: int  # Whether it has died, and not yet made up the ground.
    boosted_walk_speed: float
    boosted_walk_until: int
    boosted_jump_speed: float
    boosted_jump_until: int


@wp.struct
class States:
    """Many worlds, live or saved."""

    characters: wp.array[Character]  # (worlds,)
    memory: wp.array2d[float]  # (worlds, slots). All zeros at the start of an episode.


@wp.struct
class Pose:
    """Where a part's motions have taken it."""

    part: int
    time: float
    shift: wp.vec3
    extent: wp.vec3
    rotation: wp.mat33


@wp.struct
class World:
    """One world, as a thread holds it. After inlining, this lives in registers."""

    model: Model
    level: Level
    character: Character
    memory: wp.array[float]
    features: int  # A constant in each kernel, so that unused code is dropped.
    fraction: float  # How much of the present tick has passed.
    last_pose: Pose  # A substep asks for the same pose many times.


@wp.struct
class Mover:
    """An upright box on the move: the character, or a crate."""

    position: wp.vec3
    velocity: wp.vec3
    half: wp.vec3
    margin: float  # See `compile.reach`.
    reach: wp.vec3  # How far it can get, along each axis, in this substep.
    step_height: float
    part: int  # A crate's own index.
    feels: bool  # Whether its touches have effects.
    ground: int
    truss: int
    wall: int  # What stopped its latest walk.
    wall_normal: wp.vec3
    grazed: int  # A reactive part that it hit, and may since have slid off.
    launch: float  # The speed of a bounce, which waits for the end of the substep.
    perched: bool  # Halfway up the steep side of a ledge that it is stepping onto.
    carried: bool  # Perhaps into a wall, and by a part that has since jumped out of reach.
    hit_ceiling: bool
    bounced: bool
    crushed: bool
    destination: int  # A part that a touch is sending it to.


@wp.func(inline=True)
def open_world(model: Model, states: States, index: int, features: int) -> World:
    """Take up a world. Its memory changes in place; write its character back when done."""
    world = World()
    world.model = model
    world.character = states.characters[index]
    world.level = model.levels[world.character.level]
    world.memory = states.memory[index]
    world.features = features
    world.last_pose.part = NONE
    return world


@wp.func
def copy_world(source: States, source_index: int, target: States, target_index: int) -> None:
    target.characters[target_index] = source.characters[source_index]
    for slot in range(source.memory.shape[1]):
        target.memory[target_index, slot] = source.memory[source_index, slot]


@wp.func(inline=True)
def uses(world: Ref[World], feature: int) -> bool:
    return (world.features & feature) != 0


@wp.func
def has(flags: int, wanted: int) -> bool:
    return (flags & wanted) != 0


@wp.func(inline=True)
def part_has(world: Ref[World], part: int, wanted: int) -> bool:
    """Whether `part`, which may be NONE, has any of the wanted flags."""
    if part < 0:
        return False
    return has(world.model.forms[part].flags, wanted)


@wp.func
def footing_position(character: Character) -> wp.vec3:
    """Where it last had footing in the latest action, or else where it is."""
    return character.position - character.flown


@wp.func(inline=True)
def now(world: Ref[World]) -> float:
    return float(world.character.tick) + world.fraction


@wp.func(inline=True)
def feet(world: Ref[World]) -> wp.vec3:
    """The centre of the character's soles, in the level's frame."""
    return world.character.origin + (world.character.position - UP * world.level.half[1])


@wp.func
def recall(memory: wp.array[float], slot: int) -> wp.vec3:
    return wp.vec3(memory[slot], memory[slot + 1], memory[slot + 2])


@wp.func
def remember(memory: wp.array[float], slot: int, vector: wp.vec3) -> None:
    memory[slot] = vector[0]
    memory[slot + 1] = vector[1]
    memory[slot + 2] = vector[2]
