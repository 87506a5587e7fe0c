"""What each kind of part looks like from afar: its role, and the colour of that."""

from functools import cache

from obbydsl.scene import Part, Scene

Color = tuple[float, float, float, float]
"""Red, green, blue and opacity, from 0 to 1."""

ROLE_COLORS = {
    "goal": "#2f7df6",
    "spawn": "#3dc26b",
    "kill": "#ff5a14",
    "teleport": "#8a4ff0",
    "button": "#e8457c",
    "door": "#e8457c",
    "checkpoint": "#ffcf3f",
    "pushable": "#cf9a5a",
    "bounce": "#f673c8",
    "conveyor": "#454c5c",
    "speed_pad": "#14b8a6",
    "jump_pad": "#a3d635",
    "ice": "#b5ecff",
    "fade": "#f5dfae",
    "blink": "#cdbcf7",
    "gate": "#35c9dd",
    "motions": "#8fa9d6",
}
"""By the field of `Part` that gives the role. The first that applies wins."""

PLAIN = "#d5d9e0"
TRUSS = "#e0a52e"
REGION = "#7fb2d9"
KEYS = ("#e8457c", "#12a5b8", "#9b5de5", "#e6a800", "#5c9e31", "#b5651d")
"""A button shares one of these with whatever it works."""

SKY_TOP = "#c9dcf2"
SKY_BOTTOM = "#fbfcfe"
INK = "#1d2433"
REGION_OPACITY = 0.28
FAINTEST = 0.06
"""Even an invisible part leaves this trace, since it can still be walked into."""


@cache
def rgba(color: str, opacity: float = 1.0) -> Color:
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return red / 255, green / 255, blue / 255, opacity


def mix(color: Color, other: Color, share: float) -> Color:
    """`share` of the way to another colour, as opaque as before."""
    red, green, blue = (a + (b - a) * share for a, b in zip(color[:3], other[:3], strict=True))
    return red, green, blue, color[3]


def with_opacity(color: Color, opacity: float) -> Color:
    return color[0], color[1], color[2], opacity


WHITE = rgba("#ffffff")
DARK = rgba(INK)


def role_of(part: Part) -> str | None:
    return next((role for role in ROLE_COLORS if getattr(part, role)), None)


def key_colors(scene: Scene) -> dict[str, str]:
    """A colour for each button, by name."""
    buttons = [part for part in scene.parts if part.button]
    return {part.name: part.color or KEYS[n % len(KEYS)] for n, part in enumerate(buttons)}


def color_of(part: Part, keys: dict[str, str]) -> Color:
    opacity = 1.0 - part.transparency
    if not part.solid and not part.transparency:
        opacity = 0.6 if part.kill else REGION_OPACITY
    return rgba(part.color or _usual_color(part, keys), max(opacity, FAINTEST))


def _usual_color(part: Part, keys: dict[str, str]) -> str:
    role = role_of(part)
    if role == "button":
        return keys[part.name]
    if role in ("door", "motions") and part.buttons_needed:
        return keys[part.buttons_needed[0]]
    if role:
        return ROLE_COLORS[role]
    if part.shape == "truss":
        return TRUSS
    return PLAIN if part.solid else REGION
