import json

import numpy as np
import pytest

from obbydsl import ObbyError, parse_level
from obbydsl.recording import Recording, Take

SCENE = parse_level('level "Café" {}\nspawn\nblock { ahead: 2, blink {} }\ngoal')
RECORDING = Recording(scene=SCENE, takes=(Take.of("é", np.array([[1, 7, 2, 1]]), "running"),))


def test_it_survives_a_save_and_a_windows_editor(tmp_path):
    path = tmp_path / "take.json"
    RECORDING.save(path)
    assert Recording.load(path) == RECORDING
    document = json.loads(path.read_text(encoding="utf-8"))
    assert document["takes"] == [{"label": "é", "actions": [[1, 7, 2, 1]], "outcome": "running"}]
    path.write_text(json.dumps(document, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert Recording.load(path) == RECORDING


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[1,7,2,1]", "[1,8,2,1]", r"at takes\.0\.actions\.0\.1: .* 7"),
        ('"version":1', '"version":2', "version 2, which needs a newer obby"),
        ('"version":1', '"version":"1"', "at version: Input should be 1"),
        ('"takes"', '"parts"', "is not a recording"),
        ('"label":"é"', '"label":"\\u001b[2J"', r"takes\.0\.label: it holds control codes"),
        ("]}]}", "]", "Invalid JSON"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    path = tmp_path / "take.json"
    text = RECORDING.model_dump_json(exclude={"takes": {0: {"outcome"}}})
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(ObbyError, match=message):
        Recording.load(path)
