"""The columns of an observation, and the rays that fill them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obbydsl.compile import layout
from obbydsl.compile.table import Table
from obbydsl.errors import ObbyError
from obbydsl.scene import Camera, Part, Scene, Sensors

POSITION_COLUMN = 0
VELOCITY_COLUMN = 3
HEADING_COLUMN = 6
TARGET_COLUMN = 8
CONTACT_COLUMN = 12
RAY_COLUMN = 16
COLUMNS_PER_MOVER = 10
DEFAULT_MOVERS = 2
STEEPEST_DESCENT = 10.0


@dataclass(frozen=True)
class ObservationLayout:
    """Where each sense lies in an observation's row. `docs/simulator.md` gives the units."""

    sensors: Sensors

    @property
    def movers(self) -> int:
        return self.sensors.movers or 0

    @property
    def image_shape(self) -> tuple[int, int] | None:
        """The depth image's (height, width). It ends the row, line by line from the top left."""
        camera = self.sensors.camera
        return (camera.height, camera.width) if camera else None

    @property
    def columns(self) -> dict[str, slice]:
        widths = {
            "position": VELOCITY_COLUMN - POSITION_COLUMN,
            "velocity": HEADING_COLUMN - VELOCITY_COLUMN,
            "heading": TARGET_COLUMN - HEADING_COLUMN,
            "target": CONTACT_COLUMN - TARGET_COLUMN,
            "contacts": RAY_COLUMN - CONTACT_COLUMN,
            "ray_distances": self.sensors.rays,
            "ray_hazards": self.sensors.rays,
            "movers": self.movers * COLUMNS_PER_MOVER,
            "buttons": self.sensors.buttons or 0,
            "depth": math.prod(self.image_shape or (0,)),
        }
        columns = {}
        start = 0
        for name, width in widths.items():
            columns[name] = slice(start, start + width)
            start += width
        return columns

    @property
    def size(self) -> int:
        return int(self.columns["depth"].stop)


def changes(part: Part) -> bool:
    """Whether a part ever moves or vanishes."""
    return bool(part.motions or part.pushable or part.fade or part.blink or part.door)


def shared_sensors(scenes: Sequence[Scene]) -> Sensors:
    """The sensors of a batch. Its levels must agree, but the most `movers` and `buttons` win."""
    first = scenes[0]
    counts = {"movers": max(map(_movers, scenes)), "buttons": max(map(_buttons, scenes))}
    for scene in scenes:
        for name in Sensors.model_fields.keys() - counts.keys():
            if getattr(scene.sensors, name) != getattr(first.sensors, name):
                raise ObbyError(
                    f"levels `{first.name}` and `{scene.name}` cannot share a batch, "
                    f"because their sensors differ in `{name}`"
                )
    return first.sensors.model_copy(update=counts)


def _movers(scene: Scene) -> int:
    if scene.sensors.movers is not None:
        return scene.sensors.movers
    return DEFAULT_MOVERS if any(map(changes, scene.parts)) else 0


def _buttons(scene: Scene) -> int:
    if scene.sensors.buttons is not None:
        return scene.sensors.buttons
    return sum(part.button is not None for part in scene.parts)


def ray_directions(sensors: Sensors) -> NDArray[np.float64]:
    """(rays, 3) unit vectors: ring by ring, each from straight ahead and then to the left."""
    rings = np.array_split(np.arange(sensors.rays), len(sensors.pitches))
    yaw = np.concatenate([np.linspace(0, math.tau, len(ring), endpoint=False) for ring in rings])
    pitch = np.radians(np.repeat(sensors.pitches, [len(ring) for ring in rings]))
    level = np.cos(pitch)
    return np.stack([-np.sin(yaw) * level, np.sin(pitch), -np.cos(yaw) * level], axis=1)


def pixel_directions(camera: Camera) -> NDArray[np.float64]:
    """(height * width, 3) unit vectors through the centres of a pinhole camera's pixels."""
    pixel = 2 * math.tan(math.radians(camera.fov) / 2) / camera.height
    across = (np.arange(camera.width) - (camera.width - 1) / 2) * pixel
    upward = ((camera.height - 1) / 2 - np.arange(camera.height)) * pixel
    x, y = (plane.ravel() for plane in np.meshgrid(across, upward))
    sine, cosine = math.sin(math.radians(camera.pitch)), math.cos(math.radians(camera.pitch))
    directions = np.stack([x, y * cosine + sine, y * sine - cosine], axis=1)
    return np.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))


def compile_sight(observation: ObservationLayout, packets: Table) -> Any:
    """Fill the table of ray packets, and return the `Sight` that describes it."""
    sensors, columns = observation.sensors, observation.columns
    directions = ray_directions(sensors)
    _pack(packets, directions, columns["ray_distances"].start, columns["ray_hazards"].start)
    if sensors.camera:
        pixels = pixel_directions(sensors.camera)
        _pack(packets, pixels, columns["depth"].start, None)
        directions = np.concatenate([directions, pixels])

    sight = layout.Sight()
    sight.range = sensors.range
    sight.above = sensors.range * float(directions[:, 1].max(initial=0.0))
    sight.below = -sensors.range * float(directions[:, 1].min(initial=0.0))
    highest = math.asin(directions[:, 1].max(initial=-1.0))
    sight.descent = min(max(0.0, -math.tan(highest)), STEEPEST_DESCENT)
    sight.packet_count = len(packets)
    sight.mover_count = observation.movers
    sight.mover_column = columns["movers"].start
    sight.button_count = sensors.buttons or 0
    sight.button_column = columns["buttons"].start
    return sight


def _pack(packets: Table, directions: NDArray[np.float64], first: int, hazard: int | None) -> None:
    for start in range(0, len(directions), layout.PACKET):
        some = directions[start : start + layout.PACKET]
        x, y, z = np.resize(some, (layout.PACKET, 3)).T
        packets.add(
            x=x,
            y=y,
            z=z,
            count=len(some),
            distance_column=first + start,
            hazard_column=layout.NONE if hazard is None else hazard + start,
        )
