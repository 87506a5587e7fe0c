import json
import os
from pathlib import Path

import pytest

from obbycli.options import parse_variants
from obbydsl import load_level
from obbydsl.errors import UsageError


def test_check_gives_one_json_value_with_places_counted_from_one(obby):
    Path("a.obby").write_text("spawn\ngoal { ahaed: 4 }\ntrain { objective bonsu }")
    status, output, _ = obby("check", "a.obby", "--json")
    found = json.loads(output)["diagnostics"]
    assert status == 1
    assert [(d["file"], d["line"], d["column"], d["severity"]) for d in found] == [
        ("a.obby", 2, 8, "error"),
        ("a.obby", 3, 19, "warning"),
    ]
    assert "did you mean `ahead`?" in found[0]["message"]


def test_check_takes_params_and_variants(obby):
    Path("a.obby").write_text("param most = 3\nassert variant <= most\nspawn, goal")
    assert obby("check", "a.obby", "--variants", "0..3")[0] == 0
    status, _, errors = obby("check", "a.obby", "--variants", "0..9")
    assert (status, errors.count("error:")) == (1, 1)
    assert "variant 4" in errors
    assert obby("check", ".", "--variant", "9", "--set", "most=9")[0] == 0
    assert obby("check", "a.obby", "--set", "least=9")[0] == 2


def test_check_accepts_a_library_and_refuses_a_missing_file(obby):
    Path("a.obby").write_text("obstacle beam() { block }")
    assert obby("check", "a.obby")[:2] == (0, "Checked 1 file: no errors.\n")
    assert obby("check", "b.obby")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "status", "file", "words"),
    [
        (["missing.obby"], 2, "missing.obby", "no file or bundled level"),
        (["folder"], 2, "folder", "holds no .obby levels"),
        (["empty.obby"], 1, "empty.obby", "no spawn and no goal"),
        (["wide.obby"], 1, "wide.obby", "not UTF-8"),
        (["binary.obby"], 1, "binary.obby", "not UTF-8"),
        (["x" * 300], 1, "x" * 300, "cannot read"),
        (["a.obby", "--set", "gap=1"], 2, "a.obby", "no param `gap`"),
        (["a.obby", "--set", "gap"], 2, "", "NAME=VALUE"),
        (["a.obby", "--variants", "3..1"], 2, "", "A..B"),
        (["a.obby", "--variant", "9" * 30], 2, "a.obby", "a variant is a whole number"),
        (["a.obby", "--variant", "-1"], 2, "", "--variant"),
        ([], 2, "", "PATH"),
    ],
)
def test_check_answers_any_bad_input_with_one_json_value(obby, arguments, status, file, words):
    Path("folder").mkdir()
    Path("a.obby").write_text("spawn, goal")
    Path("empty.obby").touch()
    Path("wide.obby").write_text("spawn, goal", encoding="utf-16")
    Path("binary.obby").write_bytes(b"\x89PNG\0")
    code, output, _ = obby("check", *arguments, "--json")
    (found,) = json.loads(output)["diagnostics"]
    assert (code, found["file"], found["line"], found["column"]) == (status, file, 1, 1)
    assert found["severity"] == "error"
    assert words in found["message"]


def test_check_goes_on_after_a_missing_file(obby):
    Path("a.obby").write_text("spawn, gaol")
    status, output, errors = obby("check", "missing.obby", "a.obby", ".")
    assert (status, output) == (2, "Checked 1 file: 2 errors.\n")
    assert "missing.obby" in errors
    assert "did you mean `goal`?" in errors


def test_fmt_leaves_other_kinds_of_file_and_read_only_ones_and_goes_on(obby, monkeypatch):
    names = ["notes.txt", "locked.obby", "open.obby"]
    for name in names:
        Path(name).write_text("block   one")
    # A real mode would not do, as root may write to any file.
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK or "lock" not in str(path))
    status, _, errors = obby("fmt", *names)
    assert [Path(name).read_text() for name in names] == ["block   one"] * 2 + ["block one\n"]
    assert status == 2
    assert "notes.txt is not a .obby file" in errors
    assert "cannot write locked.obby: it is read-only" in errors


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("ada's_run", "Ada's Run"),
        ('"[b]x\\ {#', '"[b]x\\ {#'),
        ("_", "Untitled"),
        ("\udce9", "\ufffd"),
    ],
)
def test_new_keeps_any_name_as_text(obby, name, title):
    assert obby("new", name)[0] == 0
    assert load_level(f"{name}.obby").name == title


def test_a_new_level_is_found_by_its_name_before_a_bundled_one(obby):
    obby("new", "tower")
    assert load_level("tower") == load_level("tower.obby")
    assert load_level("hard/tower").parts != load_level("tower").parts


def test_new_copies_only_the_text_of_a_level(obby):
    Path("scene.json").write_text(load_level("lava_field").model_dump_json())
    assert obby("new", "copy", "--from", "scene.json")[0] == 2
    assert not Path("copy.obby").exists()


def test_fmt_tidies_what_it_can_and_check_changes_nothing(obby):
    Path("a.obby").write_text("block{up:1}")
    assert obby("fmt", "--check", "a.obby")[0] == 1
    assert Path("a.obby").read_text() == "block{up:1}"
    Path("b.obby").write_text("block{")
    assert obby("fmt", ".")[0] == 1
    assert [Path(f"{name}.obby").read_text() for name in "ab"] == ["block { up: 1 }\n", "block{"]
    assert obby("fmt", "--check", "a.obby")[0] == 0


def test_new_writes_a_tidy_level_and_never_overwrites(obby):
    assert obby("new", "my_tower")[0] == 0
    assert load_level("my_tower.obby").name == "My Tower"
    assert obby("fmt", "--check", "my_tower.obby")[0] == 0
    assert obby("new", "my_tower.obby", "--from", "lava_field")[0] == 1
    assert load_level("my_tower.obby").name == "My Tower"


def test_levels_lists_suites_but_not_the_standard_library(obby):
    rows = json.loads(obby("levels", "--json")[1])["levels"]
    assert ("starter", "lava_field") in {(row["suite"], row["name"]) for row in rows}
    assert "std" not in {row["suite"] for row in rows}
    assert "lava_field" in obby("levels", "starter")[1]


def test_variants_include_both_ends():
    assert list(parse_variants("2..4")) == [2, 3, 4]
    assert list(parse_variants(None, 7)) == [7]
    for text in ("4..2", "a..b", "-1..2", "0..999999999"):
        with pytest.raises(UsageError):
            parse_variants(text)
