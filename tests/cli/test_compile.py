"""`obby compile`."""

import json
import subprocess
import sys

from obbydsl import load_level


def compile_(*arguments):
    command = [sys.executable, "-m", "obbycli", "compile", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_it_writes_a_scene_that_loads_and_tells_what_it_built(tmp_path):
    result = compile_("lava_field", "-o", tmp_path / "scene.json")
    assert (result.returncode, result.stderr) == (0, "")
    assert "11 (11 block)" in result.stdout
    assert len(json.loads((tmp_path / "scene.json").read_text())["parts"]) == 11
    assert load_level(tmp_path / "scene.json") == load_level("lava_field")


def test_it_emits_cuda_source_and_binary(tmp_path):
    summary = json.loads(compile_("lava_field", "--cuda", tmp_path, "--json").stdout)
    assert (summary["features"], summary["tables"]["forms"]["rows"]) == (["boxes"], 11)
    assert "__global__" in (tmp_path / "step.cu").read_text()
    assert (tmp_path / "step.sm90.cubin").read_bytes().startswith(b"\x7fELF")


def test_it_will_not_write_a_scene_over_a_level(tmp_path):
    level = tmp_path / "mine.obby"
    level.write_text("spawn\ngoal { ahead: 4 }\n")
    assert compile_(level, "-o", level).returncode == 2
    assert level.read_text().startswith("spawn")
