import json
from pathlib import Path

import pytest

from obbycli.main import main
from obbycli.options import parse_variants
from obbydsl import load_level
from obbydsl.errors import UsageError


@pytest.fixture
def obby(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder, and gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["obby", *arguments])
        with pytest.raises(SystemExit) as caught:
            main()
        return (caught.value.code, *capsys.readouterr())

    return run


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
