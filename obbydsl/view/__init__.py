"""Seeing a level. Importing this loads none of PyVista, Matplotlib and Warp."""

from obbydsl.view.framing import Angles
from obbydsl.view.moment import sight
from obbydsl.view.opengl import has_display, has_opengl
from obbydsl.view.overlay import Overlay
from obbydsl.view.pictures import save_contact_sheet, save_picture
from obbydsl.view.renderer import Renderer
from obbydsl.view.topdown import draw_map

__all__ = [
    "Angles",
    "Overlay",
    "Renderer",
    "draw_map",
    "has_display",
    "has_opengl",
    "save_contact_sheet",
    "save_picture",
    "sight",
]
