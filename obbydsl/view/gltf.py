"""A level at rest as glTF 2.0, with a named node for each part.

VTK's exporter would lose the names and the transparency, and its textures fail validation.
"""

import base64
import io
import json
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from obbydsl.files import replacing
from obbydsl.scene import Scene
from obbydsl.view.builder import build_mesh
from obbydsl.view.lava import lava_coordinates, lava_image, lava_tints
from obbydsl.view.mesh import WORLD, Finish, Mesh, at_rest
from obbydsl.view.overlay import Overlay, Paths
from obbydsl.view.solids import TRIANGLE_CORNERS, normals

FLOAT, VERTICES = 5126, 34962
LINE_STRIP, TRIANGLES = 3, 4
GAMMA = 2.2

_UNLIT = "KHR_materials_unlit"
_MATTE = {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.8}}
_GLOW = {"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": {_UNLIT: {}}}
_MATERIALS: dict[Finish, dict[str, Any]] = {
    Finish.MATTE: _MATTE,
    Finish.GLOW: _GLOW,
    Finish.LAVA: _GLOW
    | {"pbrMetallicRoughness": {"metallicFactor": 0, "baseColorTexture": {"index": 0}}},
    Finish.GLASS: _MATTE | {"alphaMode": "BLEND"},
    Finish.HAZE: _GLOW | {"alphaMode": "BLEND", "doubleSided": True},
}


def save_gltf(scene: Scene, path: Path, *, paths: Paths = ()) -> None:
    """One self-contained `.gltf` or `.glb`. A unit is a stud, and +Y is up."""
    model, mesh, rest = _Model(), build_mesh(scene), at_rest(scene)
    order = np.argsort(mesh.owners, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(mesh.owners[order])) + 1):
        owner, matrix = int(mesh.owners[rows[0]]), np.eye(4)
        if owner != WORLD:
            matrix[:3, :3], matrix[:3, 3] = rest.rotations[owner], rest.positions[owner]
        name = "hints" if owner == WORLD else scene.parts[owner].name
        model.add_node(name, model.faces(mesh[rows]), matrix)
    overlay = Overlay.of(paths)
    for number, (line, color) in enumerate(zip(overlay.paths, overlay.colors, strict=True), 1):
        if len(line) > 1:
            colors = np.tile(color, (len(line), 1))
            strip = model.primitive(LINE_STRIP, Finish.GLOW, line, colors)
            model.add_node(f"path {number}", [strip], np.eye(4))
    with replacing(path) as scratch:
        scratch.write_bytes(model.encode(scene.name, binary=path.suffix.lower() == ".glb"))


class _Model:
    def __init__(self) -> None:
        self._lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._buffer = bytearray()
        picture = io.BytesIO()
        Image.fromarray(lava_image()).save(picture, "png")
        self._add("images", bufferView=self._view(picture.getvalue()), mimeType="image/png")
        self._add("textures", source=0)
        for finish, material in _MATERIALS.items():
            self._add("materials", name=finish.name.lower(), **material)

    def add_node(self, name: str, primitives: list[dict[str, Any]], matrix: NDArray[Any]) -> None:
        placed = {} if (matrix == np.eye(4)).all() else {"matrix": matrix.T.ravel().tolist()}
        self._add("nodes", name=name, mesh=self._add("meshes", primitives=primitives), **placed)

    def faces(self, mesh: Mesh) -> list[dict[str, Any]]:
        primitives = []
        mesh = mesh[np.flatnonzero(normals(mesh.quads).any(axis=1))]
        for finish in map(Finish, np.unique(mesh.finishes).tolist()):
            alike = mesh[mesh.finishes == finish]
            colors, more = alike.colors, {"NORMAL": np.repeat(normals(alike.quads), 6, axis=0)}
            if finish == Finish.LAVA:
                colors = lava_tints(alike.quads)
                more["TEXCOORD_0"] = _per_vertex(lava_coordinates(alike.quads).reshape(-1, 4, 2))
            points, shades = _per_vertex(alike.quads), _per_vertex(colors) / 255
            primitives.append(self.primitive(TRIANGLES, finish, points, shades, **more))
        return primitives

    def primitive(
        self, mode: int, finish: Finish, points: NDArray[Any], colors: NDArray[Any], **more: Any
    ) -> dict[str, Any]:
        linear = colors ** (GAMMA, GAMMA, GAMMA, 1.0)
        arrays = {"POSITION": points, "COLOR_0": linear, **more}
        attributes = {name: self._accessor(array) for name, array in arrays.items()}
        return {"attributes": attributes, "mode": mode, "material": int(finish)}

    def encode(self, name: str, binary: bool) -> bytes:
        buffer: dict[str, object] = {"byteLength": len(self._buffer)}
        if not binary:
            content = base64.b64encode(self._buffer).decode()
            buffer["uri"] = f"data:application/octet-stream;base64,{content}"
        document = {
            "asset": {"version": "2.0", "generator": "obby"},
            "extensionsUsed": [_UNLIT],
            "scene": 0,
            "scenes": [{"name": name, "nodes": list(range(len(self._lists["nodes"])))}],
            "buffers": [buffer],
        }
        text = json.dumps(document | self._lists, separators=(",", ":")).encode()
        if not binary:
            return text
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self._buffer), b"BIN\0") + self._buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def _add(self, kind: str, **entry: Any) -> int:
        self._lists[kind].append(entry)
        return len(self._lists[kind]) - 1

    def _view(self, data: bytes, **more: int) -> int:
        start = len(self._buffer)
        self._buffer += data + bytes(-len(data) % 4)
        return self._add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def _accessor(self, array: NDArray[Any]) -> int:
        values = array.astype("<f4")
        return self._add(
            "accessors",
            bufferView=self._view(values.tobytes(), target=VERTICES),
            componentType=FLOAT,
            count=len(values),
            type=f"VEC{values.shape[1]}",
            min=values.min(axis=0).tolist(),
            max=values.max(axis=0).tolist(),
        )


def _per_vertex(per_corner: NDArray[Any]) -> NDArray[Any]:
    return per_corner[:, TRIANGLE_CORNERS].reshape(-1, per_corner.shape[-1])
