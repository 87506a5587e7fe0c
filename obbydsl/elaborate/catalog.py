"""Every kind of block and every property of the language, each described once."""

from dataclasses import dataclass, replace
from typing import Any

from obbydsl import scene
from obbydsl.elaborate.forms import Form, Property, by_name, field_property, model_form
from obbydsl.elaborate.value_types import (
    ANGLE,
    ANGLES,
    ANYTHING,
    AXIS,
    COLOUR,
    NUMBER,
    PART,
    PARTS,
    TIME,
    VECTOR,
)
from obbydsl.elaborate.values import show
from obbydsl.scene import training
from obbydsl.scene.base import Vec3
from obbydsl.syntax import tree

PLACEMENT = by_name(
    Property("ahead", NUMBER, "The gap from the current part's far edge to its near edge.", "0"),
    Property("up", NUMBER, "The rise from the current part's top to its top.", "0"),
    Property("right", NUMBER, "How far its centre is to the right of the current part's.", "0"),
    Property("turn", ANGLE, "Swings the heading to the left first. It faces that way.", "0deg"),
    Property("from", PARTS, "Goes on from another part, or joins several."),
    Property("on", PARTS, "Stands on a part. `ahead`, `right` and `up` shift it from the centre."),
    Property("at", VECTOR, "Its centre, in place of all of the above."),
    Property(
        "heading", ANGLE, "Sets the heading, in degrees to the left of -Z. It faces that way."
    ),
    Property("rotate", ANGLES, "Tilts it in place, in Roblox's order. No edge or heading changes."),
)
TRAITS = by_name(
    field_property(scene.Part, "color", type=COLOUR, doc="Its colour. By default, its role's."),
    *(
        field_property(scene.Part, name)
        for name in ("transparency", "solid", "kill", "goal", "spawn", "gate", "pushable")
    ),
)
"""Properties of a part that a group or a call can set for all of its parts."""

_SHAPE = field_property(scene.Part, "shape", doc="The shape that fills its size.")
_SIZE = field_property(scene.Part, "size", doc="Its width, height and length.", required=False)
_TIMING = by_name(
    Property("period", TIME, "The time of one whole cycle: there and back, or one revolution."),
    Property("duration", TIME, "The time of a one-way trip, in place of `period`."),
    field_property(
        scene.Move,
        "repeat",
        default="",
        doc='With `duration`, the default is "once". With `period` it is "loop" for whole '
        'revolutions, and otherwise "back_and_forth".',
    ),
    field_property(scene.Move, "phase"),
    field_property(scene.Move, "easing"),
    field_property(scene.Move, "when", type=PARTS),
)
_MOVE = by_name(field_property(scene.Move, "by", doc="The whole trip, in the course's frame."))
_SPIN = by_name(
    Property("axis", AXIS, "The direction of the axis, in the course's frame.", '"y"'),
    Property("pivot", VECTOR, "A point on the axis, measured from the centre.", "(0, 0, 0)"),
    field_property(scene.Spin, "angle"),
)
MOTIONS = {
    name: Form(name, model.__doc__ or "", own | _TIMING, model=model)
    for name, model, own in (("move", scene.Move, _MOVE), ("spin", scene.Spin, _SPIN))
}
BEHAVIOURS = MOTIONS | {
    form.name: form
    for form in (
        Form("kill", "Kills at a touch, as `kill: true` does.", {}),
        model_form("checkpoint", scene.Checkpoint),
        model_form("conveyor", scene.Conveyor),
        model_form("bounce", scene.Bounce),
        model_form("speed_pad", scene.SpeedPad),
        model_form("jump_pad", scene.JumpPad),
        model_form("ice", scene.Ice),
        model_form("fade", scene.Fade),
        model_form("blink", scene.Blink),
        model_form("teleport", scene.Teleport, to=PART),
        model_form("button", scene.Button),
        model_form("door", scene.Door, when=PARTS),
    )
}


@dataclass(frozen=True)
class Kind:
    """A built-in kind of part. One that is named after a behaviour has that behaviour."""

    form: Form
    fields: dict[str, Any]
    """What it sets in the IR's `Part` unless told otherwise."""


def _kind(name: str, size: Vec3, doc: str, **fields: Any) -> tuple[str, Kind]:
    fields["size"] = tuple(map(float, size))
    properties = PLACEMENT | by_name(_SIZE, _SHAPE) | TRAITS
    for key, value in fields.items():
        properties[key] = replace(properties[key], default=show(value))
    if name in BEHAVIOURS:
        properties |= BEHAVIOURS[name].properties
    blocks = {key: form for key, form in BEHAVIOURS.items() if key != name}
    return name, Kind(Form(name, doc, properties, blocks), fields)


KINDS = dict(
    [
        _kind("block", (4, 1, 4), "A box."),
        _kind("cylinder", (4, 1, 4), "An upright cylinder.", shape="cylinder"),
        _kind("ball", (4, 4, 4), "A ball.", shape="ball"),
        _kind("wedge", (4, 4, 8), "A ramp that slopes down along the heading.", shape="wedge"),
        _kind("truss", (2, 10, 2), "A box that can be climbed.", shape="truss"),
        _kind("spawn", (8, 1, 8), "Where the character starts. A level has one.", spawn=True),
        _kind("goal", (8, 1, 8), "A touch wins. A level has at least one.", goal=True),
        _kind("lava", (4, 1, 4), "A touch kills.", kill=True),
        _kind("checkpoint", (8, 1, 8), "Marks progress along the course, in the order written."),
        _kind("button", (2, 0.5, 2), "Opens doors and starts motions that name it in `when`."),
        _kind("door", (8, 10, 1), "Is gone while its buttons are pressed."),
        _kind("crate", (4, 4, 4), "Falls, can be pushed, and presses buttons.", pushable=True),
        _kind("region", (8, 8, 8), "A space that can be entered, to avoid or visit.", solid=False),
        _kind("gate", (8, 8, 1), "A region that tells routes apart.", solid=False, gate=True),
    ]
)
GROUP = Form(
    "group",
    "Parts that are placed, moved, coloured or named together.",
    PLACEMENT
    | by_name(replace(_SIZE, doc="With this, the course treats it as one part of this size."))
    | TRAITS,
    BEHAVIOURS,
)
LEVEL = replace(
    model_form(
        "level",
        scene.Scene,
        without=("version", "name", "variant", "parts", "expectations", "train"),
    ),
    doc='The level\'s name and settings, as in `level "Lift Off" { time_limit: 30s }`.',
)
OBJECTIVES = {
    name: model_form(name, model) for name, model in training.OBJECTIVE_PARAMETERS.items()
}
OBJECTIVE = Form(
    "objective", "The entropy objective, as in `objective bonus { weight: 0.01 }`.", {}
)
_TRAIN = model_form("train", scene.Training, without=("objective",))
TRAIN = replace(
    _TRAIN, doc="How to train on this level.", blocks={"objective": OBJECTIVE, **_TRAIN.blocks}
)

_CONSTRAINTS = model_form("expect", scene.Constraints, avoid=PARTS, via=PARTS).properties
EXPECTATIONS = {
    "route": Form("expect route", "Search finds a route.", _CONSTRAINTS),
    "no_route": Form("expect no_route", "Search finds no route.", _CONSTRAINTS),
    "routes": Form(
        "expect routes",
        "Search finds just `count` distinct routes.",
        by_name(field_property(scene.Expectation, "count", required=True)) | dict(_CONSTRAINTS),
    ),
}
EXPECT = Form("expect", "A claim for `obby test`: `route`, `no_route` or `routes`.", _CONSTRAINTS)
SETTINGS = {"level": LEVEL, "train": TRAIN, "expect": EXPECT}

NAMES = {
    "here": "The current part.",
    "so_far": "The box around all parts so far, before any tilt or motion. It reads as a part.",
    "variant": "The number of the variant that is being built.",
    "pi": "3.14159...",
}
PART_MEMBERS = {
    "position": "Its centre at rest, in the terms that `at` uses.",
    "size": "Its size.",
    "top": "The height of its top.",
    "bottom": "The height of its underside.",
    "heading": "The heading with which the course leaves it.",
}
GROUP_MEMBERS = {
    "first": "The first of its parts that is on the course.",
    "last": "The last of its parts that is on the course.",
}
SYNONYMS = {
    **dict.fromkeys(("position", "pos", "location"), "at"),
    **dict.fromkeys(("rotation", "orientation"), "rotate"),
    **dict.fromkeys(("width", "height", "length", "scale", "radius"), "size"),
    **dict.fromkeys(("gap", "forward", "distance"), "ahead"),
    **dict.fromkeys(("part", "box", "platform", "cube", "wall", "floor"), "block"),
    **dict.fromkeys(("finish", "end", "exit"), "goal"),
    **dict.fromkeys(("speed", "time"), "period"),
    "to": "by",
    "cancollide": "solid",
    "start": "spawn",
    "sphere": "ball",
    "ladder": "truss",
    "killbrick": "lava",
    "random": "uniform",
}
"""Words that people try, and the words that they mean. They are only ever suggested."""
OPPOSITES = {"left": "right", "down": "up", "back": "ahead", "behind": "ahead"}


def obstacle_form(obstacle: tree.Obstacle) -> Form:
    """What a call may say. A parameter takes the place of a property with the same name."""
    own = by_name(
        *(
            Property(
                each.name.text,
                ANYTHING,
                f"A parameter of `{obstacle.name.text}`.",
                each.default.span.text if each.default else "",
                required=each.default is None,
            )
            for each in obstacle.parameters
        )
    )
    properties = own | PLACEMENT | TRAITS | own
    return Form(obstacle.name.text, tree.comment_above(obstacle.span), properties, BEHAVIOURS)


def is_group_behaviour(block: tree.Block) -> bool:
    """Whether a block in a group is a behaviour of the group, and not one of its parts."""
    form = BEHAVIOURS.get(block.kind.text)
    if form is None or block.kind.text not in KINDS:
        return form is not None
    return block.label is None and all(
        isinstance(entry, tree.Property) and entry.name.text in form.properties
        for entry in block.body
    )
