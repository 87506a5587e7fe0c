"""Captions and legends as small RGBA images, for pictures, videos and windows alike."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from obbydsl.view.overlay import COLORMAP, Overlay
from obbydsl.view.palette import INK, Color
from obbydsl.words import printable

Corner = Literal["top left", "top right", "bottom left", "bottom right"]

PAPER = "#ffffffe6"
ALARM = "#7f1020f0"
MAX_COLUMNS = 130
MAX_LINES = 14
SCALE_ROWS = 5


def text_size(frame_height: int) -> int:
    return max(12, round(frame_height / 46))


def text_panel(text: str, size: int, *, code: bool = False, alarm: bool = False) -> Image.Image:
    lines = [line[:MAX_COLUMNS] for line in text.splitlines()[:MAX_LINES]]
    return _panel([(line, None) for line in lines], size, code or alarm, alarm)


def key_panel(overlay: Overlay, size: int) -> Image.Image | None:
    rows: list[tuple[str, Color | None]] = list(overlay.legend)
    if overlay.scale:
        title, low, high = overlay.scale
        rows += [(title, None)] if title else []
        for share in np.linspace(1, 0, SCALE_ROWS) if high > low else [0.0]:
            value = low + share * (high - low)
            number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
            rows.append((number, matplotlib.colormaps[COLORMAP](float(share))))
    return _panel(rows, size, False, False) if rows else None


def origin(corner: Corner, panel: tuple[int, int], frame: tuple[int, int]) -> tuple[int, int]:
    """A panel's top left pixel in a frame."""
    gap = text_size(frame[1]) * 2 // 3
    x = gap if "left" in corner else frame[0] - panel[0] - gap
    y = gap if "top" in corner else frame[1] - panel[1] - gap
    return x, y


def stamp(frame: NDArray[np.uint8], panel: Image.Image | None, corner: Corner) -> NDArray[np.uint8]:
    if panel is None:
        return frame
    image = Image.fromarray(frame)
    image.paste(panel, origin(corner, panel.size, image.size), panel)
    return np.array(image)


@cache
def _font(size: int, code: bool) -> ImageFont.FreeTypeFont:
    name = "DejaVuSansMono.ttf" if code else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)


def _panel(
    rows: Sequence[tuple[str, Color | None]], size: int, code: bool, alarm: bool
) -> Image.Image:
    """Each row is a line of text, perhaps after a swatch."""
    font, pad, pitch, indent = _font(size, code), size * 0.6, size * 1.4, size * 1.8
    rows = [(printable(text), color) for text, color in rows]
    widths = [font.getlength(text) + (indent if color else 0) for text, color in rows]
    width, height = int(max(widths, default=0) + 2 * pad), int(len(rows) * pitch + pad)
    panel = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(panel)
    pen.rounded_rectangle((0, 0, width - 1, height - 1), size // 3, ALARM if alarm else PAPER)
    for number, (text, color) in enumerate(rows):
        middle = pad / 2 + (number + 0.5) * pitch
        if color and color[3]:
            swatch = tuple(round(channel * 255) for channel in color)
            pen.line((pad, middle, pad + size * 1.3, middle), swatch, size // 3)
        start = (pad + (indent if color else 0), middle)
        pen.text(start, text, "white" if alarm else INK, font, anchor="lm")
    return panel
