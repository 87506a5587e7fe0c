"""The XML encoding, of .rbxlx and .rbxmx files."""

import base64
import math
import re
from collections.abc import Callable, Container
from xml.parsers import expat

from obbydsl.formats.roblox.instances import (
    MAX_DEPTH,
    MAX_INSTANCES,
    CFrame,
    Instance,
    Malformed,
    Rgb,
    Token,
    Value,
    single,
    too_deep,
    too_many_instances,
)
from obbydsl.scene.base import Vec3

_CONTROL_CODE = re.compile(rb"&#(?:[0-8]|1[124-9]|2[0-9]|3[01]);")
"""Studio writes these, though XML forbids them."""

_MAX_ELEMENT_DEPTH = MAX_DEPTH + 16
_TRUTHS = {"true": True, "false": False}

Fields = dict[str, str]
"""The text of each element inside a property, by its tag, and the property's own under ""."""


def read_xml(data: bytes, wanted: Container[str] | None) -> Instance:
    parser = expat.ParserCreate()
    tree = _Tree(wanted)
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.pieces.append
    try:
        parser.Parse(_CONTROL_CODE.sub(b"", data), True)
    except expat.ExpatError as error:
        if not tree.opened:
            raise Malformed("it is not a Roblox place or model") from None
        cut_short = not data.rstrip().endswith(b"</roblox>")
        problem = "the file is cut short" if cut_short else "its XML is damaged"
        raise Malformed(f"{problem} ({error})") from None
    except (LookupError, ValueError) as error:
        raise Malformed(f"its XML cannot be read ({error})") from None
    except Malformed as error:
        raise Malformed(f"{error} (line {parser.CurrentLineNumber:,})") from None
    return tree.finish()


def _refuse_doctype(*_: object) -> None:
    raise Malformed("it has a DOCTYPE, which no Roblox file has")


class _Tree:
    def __init__(self, wanted: Container[str] | None) -> None:
        self.opened = False
        self.pieces: list[str] = []
        self._wanted = wanted
        self._root = self._instance = Instance("DataModel")
        self._count = self._depth = 0
        self._open: list[tuple[str, str]] = []
        """The tag and name of each open element."""
        self._fields: Fields = {}
        self._shared: dict[str, Value] = {}
        self._shared_uses: list[tuple[Instance, str, str]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.opened and tag != "roblox":
            raise Malformed(f"it is XML of another kind, which starts with <{tag[:40]}>")
        self.opened = True
        self._open.append((tag, attributes.get("name") or attributes.get("md5", "")))
        self.pieces.clear()
        if tag == "Item":
            self._instance = self._instance.add(Instance(attributes.get("class", "")))
            self._count += 1
            self._depth += 1
            if self._count > MAX_INSTANCES:
                raise too_many_instances()
        if self._depth > MAX_DEPTH or len(self._open) > _MAX_ELEMENT_DEPTH:
            raise too_deep()

    def end(self, tag: str) -> None:
        _, name = self._open.pop()
        holder = self._open[-1][0] if self._open else ""
        if tag == "Item":
            self._instance = self._instance.parent or self._root
            self._depth -= 1
        elif holder == "Properties":
            if self._wanted is None or name in self._wanted:
                self._set_property(tag, name)
            self._fields.clear()
        elif holder == "SharedStrings":
            self._shared[name] = self._value("BinaryString", "a shared string")
        else:
            self._fields[tag] = "".join(self.pieces)

    def finish(self) -> Instance:
        for instance, name, key in self._shared_uses:
            if key not in self._shared:
                raise Malformed(f"its property `{name}` uses a shared string that the file lacks")
            instance.properties[name] = self._shared[key]
        return self._root

    def _set_property(self, tag: str, name: str) -> None:
        if tag in ("SharedString", "NetAssetRef"):
            self._shared_uses.append((self._instance, name, "".join(self.pieces).strip()))
        elif tag in _READERS:
            self._instance.properties[name] = self._value(tag, f"the property `{name[:40]}`")

    def _value(self, tag: str, subject: str) -> Value:
        self._fields[""] = "".join(self.pieces)
        try:
            return _READERS[tag](self._fields)
        except KeyError, ValueError:
            raise Malformed(f"{subject} is not a valid {tag}") from None


def _float(text: str) -> float:
    """Old versions of Studio wrote as Windows did: `1.#INF`, `-1.#IND` and `-nan(ind)`."""
    if "#" in text or "(" in text:
        return float(text.replace("1.#", "")) if "INF" in text else math.nan
    return float(text)


def _integer(fields: Fields) -> int:
    number = int(fields[""])
    if number.bit_length() > 64:
        raise ValueError
    return number


def _vector(fields: Fields, keys: tuple[str, str, str] = ("X", "Y", "Z")) -> Vec3:
    x, y, z = (single(_float(fields[key])) for key in keys)
    return x, y, z


def _cframe(fields: Fields) -> CFrame:
    a, b, c = (_vector(fields, (f"R{row}0", f"R{row}1", f"R{row}2")) for row in range(3))
    return CFrame(_vector(fields), (a, b, c))


_READERS: dict[str, Callable[[Fields], Value]] = {
    "string": lambda fields: fields[""].encode(),
    "ProtectedString": lambda fields: fields[""].encode(),
    "BinaryString": lambda fields: base64.b64decode(fields[""]),
    "bool": lambda fields: _TRUTHS[fields[""].strip().lower()],
    "int": _integer,
    "int64": _integer,
    "token": lambda fields: Token(_integer(fields)),
    "float": lambda fields: single(_float(fields[""])),
    "double": lambda fields: _float(fields[""]),
    "Color3uint8": lambda fields: Rgb(_integer(fields) & 0xFFFFFF),
    "Vector3": _vector,
    "CoordinateFrame": _cframe,
}
