"""A level at rest as a web page that can be turned and zoomed, drawn by vtk.js."""

import html
import io
import json
import re
import zipfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from obbydsl.errors import ObbyError
from obbydsl.files import write_text
from obbydsl.scene import Scene
from obbydsl.view.framing import Angles, best_angles, course_points, overview
from obbydsl.view.overlay import Overlay, Paths
from obbydsl.view.stage import Stage, quietly

PAGE_SIZE = (1200, 900)
REMOTE_ICONS = "https://kitware.github.io/vtk-js/icon/"
"""vtk.js would fetch its logo from here, which would tell a third party of each visit."""
CANVAS = '<div class="content" style="position:fixed;inset:0"></div>'
"""Without this, vtk.js empties the whole body for itself."""
CAPTION_STYLE = (
    "position:fixed;top:12px;left:12px;z-index:9;padding:8px 12px;border-radius:6px;"
    "background:#ffffffe6;color:#1d2433;font:15px/1.5 sans-serif;pointer-events:none"
)


@quietly()
def save_page(scene: Scene, path: Path, *, paths: Paths = (), angles: Angles | None = None) -> None:
    """One HTML file, which needs no network. Writing it needs no OpenGL."""
    if not find_spec("trame_vtk"):
        raise ObbyError("writing HTML needs the `html` extra: pip install trame-vtk")
    from trame_vtk.tools.vtksz2html import write_html  # type: ignore[import-untyped]

    overlay = Overlay.of(paths)
    points = course_points(scene, overlay.paths)
    stage = Stage(PAGE_SIZE)
    try:
        stage.show(scene, overlay)
        stage.look(overview(points, angles or best_angles(scene, points), 4 / 3))
        stage.fit_depth()
        page = io.StringIO()
        write_html(_archive(stage.window), page)
    finally:
        stage.close()
    text = page.getvalue().replace(REMOTE_ICONS, "data:,")
    head, tail = re.split(r"<title>.*?</title>|(?=</head>)", text, maxsplit=1)
    body, _, end = tail.rpartition("</body>")
    title = f"<title>{html.escape(scene.name)}</title>"
    write_text(path, f"{head}{title}{body}{CANVAS}{_caption(scene, overlay)}</body>{end}")


def _archive(window: Any) -> bytes:
    """What vtk.js loads. PyVista's own export would start a web server to make the same."""
    from trame_vtk.modules.vtk import serializers  # type: ignore[import-untyped]

    serializers.initialize_serializers()
    context = serializers.SynchronizationContext()
    context.set_ignore_last_dependencies(True)
    state = serializers.serialize(None, window, serializers.reference_id(window), context, 1)
    camera = window.GetRenderers().GetFirstRenderer().GetActiveCamera()
    state["extra"] = {"centerOfRotation": camera.GetFocalPoint()}
    arrays = {
        entry["hash"]: {**entry, "content": context.get_cached_data_array(entry["hash"], False)}
        for entry in serializers.extract_array_hash(state)
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("index.json", json.dumps({"hashes": arrays, "scene": state}))
    return packed.getvalue()


def _caption(scene: Scene, overlay: Overlay) -> str:
    rows = [f"<b>{html.escape(scene.name)}</b>"]
    for name, (red, green, blue, opacity) in overlay.legend:
        color = f"rgb({red:.0%} {green:.0%} {blue:.0%} / {opacity})"
        rows.append(f'<span style="color:{color}">&#9644;</span> {html.escape(name)}')
    return f'<div id="caption" style="{CAPTION_STYLE}">{"<br>".join(rows)}</div>'
