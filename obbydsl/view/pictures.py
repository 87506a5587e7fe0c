"""Still pictures: of one level, or of many on a contact sheet."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from obbydsl.errors import UsageError
from obbydsl.files import checked_suffix, replacing
from obbydsl.scene import Scene
from obbydsl.view.framing import Angles
from obbydsl.view.overlay import Paths
from obbydsl.view.renderer import Kind, Renderer, Size

if TYPE_CHECKING:
    from PIL.Image import Image

    from obbydsl.sim import Poses

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
MAX_SHEET_LEVELS = 400
MAX_SHEET_PIXELS = 150_000_000
GUTTER = 6


def save_picture(
    scene: Scene,
    path: str | Path,
    *,
    paths: Paths = (),
    size: Size = (1600, 900),
    angles: Angles | None = None,
    poses: Poses | None = None,
    flat: bool = False,
) -> Kind:
    """Write a PNG or JPEG of a level, at rest unless `poses` are given. Tell which kind it is."""
    from PIL import Image

    target = checked_suffix(path, PICTURE_SUFFIXES)
    with Renderer(scene, size, paths=paths, angles=angles, flat=flat, smooth=True) as renderer:
        _write(Image.fromarray(renderer.frame(poses)), target)
    return renderer.kind


def save_contact_sheet(
    scenes: Sequence[Scene],
    path: str | Path,
    *,
    size: Size = (480, 300),
    angles: Angles | None = None,
    flat: bool = False,
) -> Kind:
    """Write a grid of named pictures, each of `size`."""
    from PIL import Image

    target = checked_suffix(path, PICTURE_SUFFIXES)
    most = min(MAX_SHEET_LEVELS, MAX_SHEET_PIXELS // max(size[0] * size[1], 1))
    if not 1 <= len(scenes) <= most:
        raise UsageError(f"a contact sheet holds 1 to {most} such pictures, not {len(scenes)}")
    columns = math.ceil(math.sqrt(len(scenes)))
    rows = math.ceil(len(scenes) / columns)
    width, height = size[0] + GUTTER, size[1] + GUTTER
    varied = len({scene.variant for scene in scenes}) > 1
    with Renderer(scenes[0], size, angles=angles, flat=flat, smooth=True) as renderer:
        sheet = Image.new("RGB", (columns * width + GUTTER, rows * height + GUTTER), "white")
        for number, scene in enumerate(scenes):
            renderer.show(scene)
            caption = f"{scene.name}, variant {scene.variant}" if varied else scene.name
            row, column = divmod(number, columns)
            corner = (GUTTER + column * width, GUTTER + row * height)
            sheet.paste(Image.fromarray(renderer.frame(caption=caption)), corner)
    _write(sheet, target)
    return renderer.kind


def _write(image: Image, path: Path) -> None:
    with replacing(path) as scratch:
        image.save(scratch, compress_level=3, quality=92)
