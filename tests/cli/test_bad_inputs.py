"""No bad input gives a traceback, loses a file, or leaves `--json` without its JSON."""

import re
import shutil
from pathlib import Path

import pytest

import bad_inputs

COMMANDS = dict(bad_inputs.commands())
TOO_LONG_TO_RUN = {("demo",), ("report",)}
"""With sound inputs. Other tests do that."""


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("bad_inputs"))
        patch.setattr("obbydsl.view.has_display", lambda: False)
        bad_inputs.furnish()
        yield


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_each_bad_input_of_a_command_ends_cleanly(furnished, words):
    line = bad_inputs.Line(words, COMMANDS[words])
    lines = list(line.bad_lines())
    if words not in TOO_LONG_TO_RUN:
        lines.append((line.sound(), False))
    faults = {ascii(each): bad_inputs.fault_of(each, is_refused) for each, is_refused in lines}
    assert len(faults) > 1
    assert {each: fault for each, fault in faults.items() if fault} == {}


def test_a_place_given_as_a_level_is_sent_to_import(furnished):
    status, _, errors = bad_inputs.run("solve", "a.rbxlx")
    assert status == 2
    assert "`obby import`" in errors


@pytest.mark.parametrize("command", ["check", "fmt", "test"])
def test_the_files_of_a_run_are_not_among_a_folders_levels(furnished, tmp_path, command):
    shutil.copytree("run", tmp_path / "runs" / "a")
    (tmp_path / "sources").mkdir()
    (tmp_path / "sources" / "mine.obby").write_text("spawn\ngoal\n")
    status, output, errors = bad_inputs.run(command, tmp_path)
    assert (status, errors) == (0, "")
    assert re.search(r"\b1 (file|level)\b", output)


def test_a_fault_of_the_system_is_a_message_too(furnished, monkeypatch):
    monkeypatch.setattr(Path, "rglob", lambda *_: Path("gone").read_text())
    assert bad_inputs.run("check", "run") == (1, "", "error: gone: No such file or directory\n")
