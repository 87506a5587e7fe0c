"""How quickly real places are imported, and whether damaged ones can crash the importer.

python -m benchmarks.roblox [courses] [fuzz] [--data FOLDER] [--mutations N]

FOLDER holds roblox/SOURCES.tsv and the places that it lists. By default it is $OBBY_DATA.
"""

import argparse
import csv
import json
import os
import random
import statistics
import struct
import tempfile
import time
from collections import Counter
from compression import zstd
from pathlib import Path

import lz4.block

from benchmarks.processes import obby
from obbydsl import ObbyError, parse_level
from obbydsl.formats.importing import import_level
from obbydsl.formats.roblox.read_binary import MAGIC, ZSTD_MAGIC
from tests.roblox_samples import chunk


def listed_courses(data: Path) -> dict[Path, int]:
    with (data / "roblox" / "SOURCES.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["workspace_parts"]]
    return {data / "roblox" / row["file"]: int(row["workspace_parts"]) for row in rows}


def courses(data: Path, folder: Path) -> None:
    print("obby import, whole process, median of 3")
    for path, count in listed_courses(data).items():
        level = folder / f"{path.stem}.obby"
        runs = [obby("import", path, "-o", level, "--json") for _ in range(3)]
        seconds = statistics.median(run.seconds for run in runs)
        summary = json.loads(runs[0].output)["notes"][0]
        verdict = "passes" if obby("check", level).status == 0 else "FAILS"
        print(f"  {path.name:18}{seconds:5.2f} s  check {verdict}  {count:5} listed  {summary}")
    for level in sorted(folder.glob("template-*.obby")):
        answer = json.loads(obby("solve", level, "--json").output)
        print(f"  {level.stem}: solved {answer['solved']}, in {answer['search_seconds']:.2f} s")


def uncompressed(data: bytes) -> bytes:
    """A binary file with plain chunks, so that damage reaches the code behind the unpacking."""
    pieces, place = [data[:32]], 32
    while place < len(data):
        name, packed, length = struct.unpack_from("<4sII", data, place)
        body = data[place + 16 : place + 16 + (packed or length)]
        place += 16 + len(body)
        if packed and body.startswith(ZSTD_MAGIC):
            body = zstd.decompress(body)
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
    parser.add_argument("studies", nargs="*", default=["courses", "fuzz"])
    parser.add_argument("--data", type=Path, default=os.environ.get("OBBY_DATA"))
    parser.add_argument("--mutations", type=int, default=1000)
    options = parser.parse_args()
    if options.data is None:
        parser.error("give --data, or set OBBY_DATA")
    with tempfile.TemporaryDirectory() as name:
        if "courses" in options.studies:
            courses(options.data, Path(name))
        if "fuzz" in options.studies:
            fuzz(options.data, Path(name), options.mutations)


if __name__ == "__main__":
    main()
