"""How quickly places are imported and exported, and whether damaged ones can crash the importer.

python -m benchmarks.roblox [courses] [size] [fuzz] [--data FOLDER] [--mutations N]

FOLDER holds roblox/SOURCES.tsv and the places that it lists. By default it is $OBBY_DATA.
"""

import argparse
import csv
import json
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import lz4.block
import zstandard

from obbydsl import ObbyError, parse_level
from obbydsl.formats.importing import import_level
from obbydsl.formats.roblox.read_binary import MAGIC
from obbydsl.formats.roblox.write_xml import write_xml
from tests.roblox_samples import chunk, part, script, spawn, thing

KILL = "script.Parent.Touched:Connect(function(hit) hit.Parent.Humanoid.Health = 0 end)"


def obby(*arguments: object) -> tuple[float, subprocess.CompletedProcess[str]]:
    """The seconds that a whole process takes, and its result."""
    command = [sys.executable, "-m", "obbycli", *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    return time.perf_counter() - start, done


def listed_courses(data: Path) -> dict[Path, int]:
    with (data / "roblox" / "SOURCES.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["workspace_parts"]]
    return {data / "roblox" / row["file"]: int(row["workspace_parts"]) for row in rows}


def courses(data: Path, folder: Path) -> None:
    print("obby import, whole process, median of 3")
    for path, count in listed_courses(data).items():
        level = folder / f"{path.stem}.obby"
        runs = [obby("import", path, "-o", level, "--json") for _ in range(3)]
        seconds = statistics.median(seconds for seconds, _ in runs)
        summary = json.loads(runs[0][1].stdout)["notes"][0]
        verdict = "passes" if obby("check", level)[1].returncode == 0 else "FAILS"
        print(f"  {path.name:18}{seconds:5.2f} s  check {verdict}  {count:5} listed  {summary}")
    for level in sorted(folder.glob("template-*.obby")):
        answer = json.loads(obby("solve", level, "--json")[1].stdout)
        print(f"  {level.stem}: solved {answer['solved']}, in {answer['search_seconds']:.2f} s")


def size(folder: Path) -> None:
    print("A made-up XML place with a kill script in every tenth part, whole processes")
    for count in (1000, 10_000, 50_000):
        parts = (
            part("Part", (n % 200 * 6, n % 5, -9 - n // 200 * 6), *[script(KILL)][: n % 10 == 0])
            for n in range(count - 1)
        )
        root = thing("DataModel", "", thing("Workspace", "Workspace", spawn(), *parts))
        (folder / "big.rbxlx").write_text(write_xml(root), encoding="utf-8")
        there, first = obby("import", folder / "big.rbxlx", "-o", folder / "big.obby")
        back, second = obby("export", folder / "big.obby", "-o", folder / "big.rbxlx")
        first.check_returncode()
        second.check_returncode()
        print(f"  {count:7,} parts: import {there:5.2f} s, export {back:5.2f} s")


def uncompressed(data: bytes) -> bytes:
    """A binary file with plain chunks, so that damage reaches the code behind the unpacking."""
    pieces, place = [data[:32]], 32
    while place < len(data):
        name, packed, length = struct.unpack_from("<4sII", data, place)
        body = data[place + 16 : place + 16 + (packed or length)]
        place += 16 + len(body)
        if packed and body.startswith(zstandard.FRAME_HEADER):
            body = zstandard.decompress(body, length)
        elif packed:
            body = lz4.block.decompress(body, uncompressed_size=length)
        pieces.append(chunk(name, body))
    return b"".join(pieces)


def fuzz(data: Path, folder: Path, mutations: int) -> None:
    """Each damaged file must give a level that passes its checks, or a refusal."""
    files = [path.read_bytes() for path, count in listed_courses(data).items() if count < 200]
    files = [uncompressed(each) if each.startswith(MAGIC) else each for each in files]
    files = [each for each in files if len(each) < 500_000]
    draws, outcomes, slowest = random.Random(0), Counter[str](), 0.0
    for _ in range(mutations):
        damaged = bytearray(draws.choice(files))
        for _ in range(draws.choice((1, 10, 100))):
            damaged[draws.randrange(len(damaged))] = draws.choice(
                b"\0\x7f\xff09e.(" + draws.randbytes(8)
            )
        (folder / "damaged.rbxl").write_bytes(damaged)
        start = time.perf_counter()
        try:
            text = import_level(folder / "damaged.rbxl").text("a damaged place")
        except ObbyError:
            outcomes["refused"] += 1
        else:
            parse_level(text)
            outcomes["imported"] += 1
        slowest = max(slowest, time.perf_counter() - start)
    print(f"{mutations:,} damaged files: {dict(outcomes)}, no crash, slowest {slowest:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["courses", "size", "fuzz"])
    parser.add_argument("--data", type=Path, default=os.environ.get("OBBY_DATA"))
    parser.add_argument("--mutations", type=int, default=1000)
    options = parser.parse_args()
    if options.data is None and {"courses", "fuzz"} & set(options.studies):
        parser.error("`courses` and `fuzz` need --data, or OBBY_DATA")
    with tempfile.TemporaryDirectory() as name:
        if "courses" in options.studies:
            courses(options.data, Path(name))
        if "size" in options.studies:
            size(Path(name))
        if "fuzz" in options.studies:
            fuzz(options.data, Path(name), options.mutations)


if __name__ == "__main__":
    main()
