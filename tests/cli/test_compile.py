"""`obby compile`."""

import json
from pathlib import Path

from obbydsl import load_level


def test_it_writes_a_scene_that_loads_and_tells_what_it_built(obby):
    status, output, errors = obby("compile", "lava_field", "-o", "scene.json")
    assert (status, errors) == (0, "")
    assert "11 (11 block)" in output
    assert len(json.loads(Path("scene.json").read_text())["parts"]) == 11
    assert load_level("scene.json") == load_level("lava_field")


def test_it_emits_cuda_source_and_binary(obby):
    summary = json.loads(obby("compile", "lava_field", "--cuda", "out", "--json")[1])
    assert (summary["features"], summary["tables"]["forms"]["rows"]) == (["boxes"], 11)
    assert "__global__" in Path("out/step.cu").read_text()
    assert Path("out/step.sm90.cubin").read_bytes().startswith(b"\x7fELF")


def test_it_will_not_write_a_scene_over_a_level(obby):
    Path("mine.obby").write_text("spawn\ngoal { ahead: 4 }\n")
    assert obby("compile", "mine.obby", "-o", "mine.obby")[0] == 2
    assert Path("mine.obby").read_text().startswith("spawn")
