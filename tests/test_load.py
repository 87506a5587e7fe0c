import gc
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

from obbydsl import LevelError, find_levels, load_level, load_levels, open_level, parse_level
from obbydsl.diagnostics import SourceFile
from obbydsl.errors import ObbyError, UsageError
from obbydsl.load import Level
from obbydsl.reference import reference_page
from obbydsl.syntax.collection import collector_paused
from source_mutations import ROOT, documented_levels

PARAMS = """
param gap = 4
param pad = (8, 1, 8)
param paint = "red"
param wait = 2s
param icy = false
spawn
goal { ahead: gap, size: pad, color: paint, fade { delay: wait }, if icy { ice } }
"""


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.obby").write_text(text, encoding="utf-8")
    return folder / f"{next(iter(files))}.obby"


@pytest.mark.parametrize(
    "params",
    [
        {"gap": "3 + 4", "pad": "2,1,2", "paint": "blue", "wait": "5s", "icy": "True"},
        {"gap": 7, "pad": (2, 1, 2), "paint": '"blue"', "wait": 5, "icy": True},
        {
            "gap": np.int64(7),
            "pad": np.array([2, 1, 2]),
            "paint": "#00f",
            "wait": "5",
            "icy": np.True_,
        },
    ],
)
def test_params_are_read_as_the_type_of_their_default(params):
    goal = parse_level(PARAMS, params=params).parts[1]
    assert (goal.position, goal.color, goal.fade.delay) == ((0, 0, -12), "#0000ff", 5)
    assert goal.ice


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"gpa": 1}, "no param `gpa`; did you mean `gap`"),
        ({"gap": "wide"}, "`gap` needs a number"),
        ({"gap": float("nan")}, "`gap` needs a number"),
        ({"gap": None}, "`gap` needs a number"),
        ({"wait": "3deg"}, "`wait` needs a time"),
        ({"pad": [1, 2]}, "`pad` needs a vector"),
    ],
)
def test_a_bad_param_is_wrong_usage(params, message):
    with pytest.raises(UsageError, match=message):
        parse_level(PARAMS, params=params)


def test_imports_are_found_from_the_importing_file_and_read_once(tmp_path):
    (tmp_path / "lib").mkdir()
    write(
        tmp_path / "lib",
        beams='import "sizes.obby"\nobstacle beam() { block { size: (wide, 1, 9) } }',
        sizes="param wide = 2",
    )
    path = write(
        tmp_path, a='import "lib/beams.obby"\nimport "lib/sizes.obby"\nspawn, beam, fork, goal'
    )
    level = open_level(path)
    assert level.scene({"wide": 3}).parts[1].size == (3, 1, 9)
    assert [file.stem for file in level.sources][:3] == ["a", "sizes", "beams"]
    assert "obstacle fork" in list(level.sources.values())[-1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": 'import "b.obby"', "b": 'import "a.obby"'}, "cycle: a.obby -> b.obby -> a.obby"),
        ({"a": 'import "b.obby"', "b": "block"}, "can only define things"),
        ({"a": 'import "b.obby"', "b": "let x ="}, r"b\.obby:1:8"),
        (
            {"a": 'import "b.obby", import "c.obby"', "b": "let x = 1", "c": "let x = 2"},
            "two imported",
        ),
    ],
)
def test_a_bad_import_is_explained(tmp_path, files, message):
    with pytest.raises(LevelError, match=message):
        load_level(write(tmp_path, **files))


def test_a_link_cannot_import_another_type_of_file(tmp_path):
    (tmp_path / "notes.txt").write_text("private words")
    (tmp_path / "b.obby").symlink_to(tmp_path / "notes.txt")
    with pytest.raises(LevelError, match=r"only \.obby files") as caught:
        load_level(write(tmp_path, a='import "b.obby"'))
    assert "private" not in str(caught.value)


def test_a_file_as_windows_saves_it_gives_the_same_scene(tmp_path):
    text = 'level "Café"\nspawn\nblock é {\n  ahead: 4  # über\n}\ngoal\n'
    path = tmp_path / "a.obby"
    path.write_bytes(text.replace("\n", "\r\n").replace("  ", "\t").encode("utf-8-sig"))
    assert load_level(path).without_sources() == parse_level(text).without_sources()
    path.write_bytes(text.encode("cp1252"))
    with pytest.raises(LevelError, match=r"(?s)not UTF-8.*a\.obby:1:11"):
        load_level(path)


def test_a_compiled_scene_loads_as_it_was_saved(tmp_path):
    scene, path = load_level("lava_field"), tmp_path / "scene.json"
    path.write_text(scene.model_dump_json())
    assert load_level(path) == scene == load_level("starter/lava_field")
    path.write_text('{"parts": 3}')
    with pytest.raises(ObbyError, match="not a compiled scene: `parts`"):
        load_level(path)


def test_a_suite_leaves_out_libraries_and_shares_params(tmp_path):
    write(tmp_path, a=PARAMS, b="spawn, goal", c="obstacle x() { block }")
    assert [path.stem for path in find_levels([tmp_path, tmp_path / "a.obby"])] == ["a", "b"]
    scenes = load_levels([tmp_path], params={"gap": 2}, variants=range(2))
    assert [(s.name, s.variant, s.parts[1].position[2]) for s in scenes] == [
        ("a", 0, -10),
        ("a", 1, -10),
        ("b", 0, -8),
        ("b", 1, -8),
    ]
    with pytest.raises(UsageError, match="did you mean `lava_field`"):
        find_levels(["lava_feild"])


def test_an_error_can_cross_to_another_process():
    with pytest.raises(LevelError) as caught:
        parse_level("spwan")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_loading_a_level_imports_nothing_heavy():
    code = (
        "import sys, obbycli.main, obbydsl; obbydsl.load_level('lava_field'); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "torch", "warp", "pyvista"} & set(loaded.stdout.split())


@pytest.mark.parametrize("place", documented_levels())
def test_every_level_in_the_manual_compiles(place):
    diagnostics = Level(SourceFile(place, documented_levels()[place])).check().diagnostics
    assert [each.render() for each in diagnostics if each.severity == "error"] == []


def test_the_manuals_python_example_runs(capsys):
    page = (ROOT / "docs/language.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "did you mean `spawn`?" in capsys.readouterr().out


def test_the_reference_page_is_current():
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert page == reference_page(), "run: python -m obbydsl.reference > docs/reference.md"


def test_a_build_leaves_little_for_the_cycle_collector():
    text = "spawn\nfor n in range(500) { block }\ngoal"
    parse_level(text)
    with collector_paused():
        gc.collect()
        parse_level(text)
        assert gc.collect() < 500
