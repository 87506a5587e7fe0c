"""The two encodings, and the refusal of what is neither."""

import random
import struct
import tracemalloc
from compression import zstd

import lz4.block
import pytest

from obbydsl import ObbyError
from obbydsl.formats.importing import import_level
from obbydsl.formats.roblox.attributes import unpack_attributes
from obbydsl.formats.roblox.export_place import export_place
from obbydsl.formats.roblox.instances import MAX_FILE_BYTES, SQUARE_ROTATIONS
from obbydsl.formats.roblox.read_file import read_file
from obbydsl.scene.geometry import rotation_matrix
from roblox_samples import (
    binary_file,
    chunk,
    class_chunk,
    differences,
    everything,
    node,
    packed_text,
    parents_chunk,
)

TWO_PARTS = (class_chunk(b"Part", [5, 2]), parents_chunk([5, 2], [-1, 5]))


def read(tmp_path, data):
    path = tmp_path / "file.rbxl"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return read_file(path)


def property_data(name, kind, values):
    return bytes(4) + packed_text(name) + bytes([kind]) + values


def item(properties="", children=""):
    return f'<Item class="Part"><Properties>{properties}</Properties>{children}</Item>'


@pytest.mark.parametrize(
    "pack",
    [lambda data: b"", lambda data: lz4.block.compress(data, store_size=False), zstd.compress],
    ids=["plain", "lz4", "zstd"],
)
def test_binary_values_match_hand_arithmetic(tmp_path, pack):
    # 1.5 is 3FC00000 and -2 is C0000000. With the sign moved last: 7F800000 and 80000001.
    data = property_data(b"Transparency", 0x04, bytes.fromhex("7f80 8000 0000 0001"))
    names = property_data(b"Name", 0x01, packed_text("é".encode()) + packed_text(b"\xff"))
    chunks = [chunk(b"PROP", data, pack(data)), chunk(b"PROP", names), chunk(b"NEW!", b"?")]
    (outer,) = read(tmp_path, binary_file(TWO_PARTS[0], *chunks, TWO_PARTS[1])).children
    (inner,) = outer.children
    assert (outer.name, outer.properties) == ("é", {"Transparency": 1.5})
    assert (inner.name, inner.properties) == ("\ufffd", {"Transparency": -2.0})


def test_numbered_rotations_are_those_of_the_format():
    angles = {0x02: (0, 0, 0), 0x03: (90, 0, 0), 0x0A: (0, 0, 90), 0x0D: (-90, -90, 0)}
    angles |= {0x1B: (0, -90, -90), 0x20: (0, 90, 0), 0x23: (0, -90, 180)}
    assert len(SQUARE_ROTATIONS) == 24
    assert all(SQUARE_ROTATIONS[number] == rotation_matrix(angles[number]) for number in angles)


def test_attributes_of_other_types_are_stepped_over():
    def entry(name, kind, value):
        return packed_text(name) + bytes([kind]) + value

    entries = [
        entry(b"Colour", 0x0F, bytes(12)),
        entry(b"Pose", 0x14, bytes(13 + 36)),
        entry(b"Item", 0x15, packed_text(b"Material") + bytes(4)),
        entry(b"Speed", 0x04, struct.pack("<i", -7)),
        entry(b"Future", 0xEE, b"?"),
    ]
    assert unpack_attributes(struct.pack("<I", 5) + b"".join(entries)) == {"Speed": -7.0}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_xml_as_it_is_really_saved(tmp_path, encoding):
    values = '<string name="Name">é &amp; <![CDATA[<b>]]></string><float name="A">-INF</float>'
    values += '<bool name="B"> True </bool><SharedString name="Tags">k</SharedString>'
    shared = '<SharedStrings><SharedString md5="k">YQ\r\nBi</SharedString></SharedStrings>'
    text = f"<roblox>\r\n{item(values)}\r\n{shared}</roblox>\r\n"
    (found,) = read(tmp_path, text.encode(encoding)).children
    assert (found.name, found.tags) == ("é & <b>", ("a", "b"))
    assert found.properties == {"A": float("-inf"), "B": True}


def test_control_codes_that_studio_writes_are_dropped(tmp_path):
    text = "<roblox>" + item('<string name="Name">a&#0;b</string>') + "</roblox>"
    assert read(tmp_path, text).children[0].name == "ab"


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
BAD_SIZE = '<Vector3 name="size"><X>1</X><Y>one</Y><Z>1</Z></Vector3>'
ZEROS = zstd.compress(bytes(100_000_000))
REFUSED = {
    "it is empty": b"",
    "not a Roblox place or model": b"\x89PNG\r\n\x1a\n",
    "XML of another kind": "<html></html>",
    "Git LFS pointer": "version https://git-lfs.example/spec/v1\noid sha256:00\n",
    "has a DOCTYPE": f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><roblox>&e12;</roblox>',
    r"cut short \(.*line 2": "<roblox>\n<Item class=",
    "XML is damaged": "<roblox><Item></Other></roblox>",
    "XML cannot be read": '<?xml version="1.0" encoding="nothing"?><roblox/>',
    r"`size` is not a valid Vector3 \(line 1\)": f"<roblox>{item(BAD_SIZE)}</roblox>",
    r"nest deeper than the limit of 200 \(line": "<roblox>" + "<Item>" * 100_000,
    r"nest deeper than the limit of 200 \(": "<roblox>" + "<a>" * 100_000,
    "nest deeper than the limit of 200$": binary_file(
        class_chunk(b"Model", range(300)), parents_chunk(range(300), range(-1, 299))
    ),
    "inside themselves": binary_file(TWO_PARTS[0], parents_chunk([5, 2], [2, 5])),
    "parents does not match": binary_file(TWO_PARTS[0], parents_chunk([5, 2], [-1, 9])),
    "number of another object": binary_file(class_chunk(b"Part", [1, 1])),
    "copied as text": binary_file(*TWO_PARTS).replace(b"\r\n", b"\n", 1),
    "version 7": binary_file()[:14] + b"\7" + binary_file()[15:],
    "over the limit of 512 MB": binary_file(chunk(b"PROP", b"", b"bomb", size=2**32 - 1)),
    "not unpack to the size that it states": binary_file(chunk(b"PROP", b"", ZEROS, size=1000)),
    "PROP chunk at byte 32 is damaged": binary_file(chunk(b"PROP", b"", b"\xff" * 9, size=99)),
    "more objects than the limit": binary_file(
        chunk(b"INST", bytes(4) + packed_text(b"Part") + b"\0\xff\xff\xff\xff")
    ),
    "shared string that the file lacks": binary_file(
        TWO_PARTS[0], chunk(b"PROP", property_data(b"Tags", 0x1C, bytes(8))), TWO_PARTS[1]
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_by_name_and_cause_in_little_memory(tmp_path, message):
    tracemalloc.start()
    try:
        with pytest.raises(ObbyError, match=f"cannot read .*file.rbxl: .*{message}"):
            read(tmp_path, REFUSED[message])
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_an_oversized_file_is_refused(tmp_path):
    path = tmp_path / "huge.rbxl"
    with path.open("wb") as stream:
        stream.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ObbyError, match="larger than the limit of 256 MB"):
        read_file(path)


def test_every_truncation_is_refused(tmp_path):
    data = binary_file(*TWO_PARTS)
    for length in range(8, len(data)):
        with pytest.raises(ObbyError, match="cut short"):
            read(tmp_path, data[:length])


@pytest.mark.parametrize("compression", ["lz4", "zstd", "none"])
def test_what_rbx_dom_saves_as_binary_is_the_same_level(tmp_path, compression):
    export_place(everything(), tmp_path / "a.rbxlx")
    node("to_binary.js", "rbx-dom", tmp_path / "a.rbxlx", tmp_path / "a.rbxl", compression)
    assert import_level(tmp_path / "a.rbxl").scene == everything()


def test_damaged_places_give_a_level_or_a_refusal(tmp_path):
    export_place(everything(), tmp_path / "a.rbxlx")
    node("to_binary.js", "rbx-dom", tmp_path / "a.rbxlx", tmp_path / "a.rbxl", "none")
    whole = (tmp_path / "a.rbxl").read_bytes()
    script = range(whole.index(b"-- Drives"), whole.index(b"\nend)\n"))
    places = [place for place in range(len(whole)) if place not in script]
    draws, refused = random.Random(0), 0
    for _ in range(150):
        data = bytearray(whole)
        for place in draws.sample(places, 3):
            data[place] = draws.randrange(256)
        (tmp_path / "b.rbxl").write_bytes(data)
        try:
            assert import_level(tmp_path / "b.rbxl").text("b.rbxl")
        except ObbyError:
            refused += 1
    assert 0 < refused < 150


def test_each_of_studios_files_agrees_in_both_encodings(shared_data):
    cases = sorted((shared_data / "roblox" / "format-tests").glob("*/*/"))
    assert len(cases) > 50
    found = []
    for case in cases:
        binary, xml = (read_file(next(case.glob(f"{name}.*"))) for name in ("binary", "xml"))
        for root in (binary, xml):
            # Studio saves services in any order, and its selections only in binary.
            kept = (each for each in root.children if each.name != "FilteredSelection")
            root.children = sorted(kept, key=lambda each: (each.class_name, each.name))
        assert binary.children
        found += differences(binary, xml, case.name)
    assert found == ["default-inserted-part//Part.CFrame"]  # It was saved in two places.
