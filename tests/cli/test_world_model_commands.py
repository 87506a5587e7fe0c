import json
from pathlib import Path

from obbydsl.recording import Recording
from small_worlds import TINY_EXPLORER, YARD


def test_explore_adapt_eval_and_replay(obby):
    Path("yard.obby").write_text(YARD)
    settings = [f"--with={name}={value}" for name, value in TINY_EXPLORER.items()]
    status, output, errors = obby("explore", "yard.obby", *settings, "--steps=2k", "--updates=20")
    assert status == 0
    assert "obby adapt runs/yard-plan2explore --task goal" in output
    assert " steps and 20 updates in " in errors

    status, _, errors = obby("adapt", "runs/yard-plan2explore", "--task", "proch")
    assert (status, "`porch`" in errors) == (2, True)
    status, output, _ = obby("adapt", "runs/yard-plan2explore", "--task=porch", "--updates=20")
    assert (status, "obby eval runs/yard-porch" in output) == (0, True)
    assert Path("runs/yard-porch/levels/yard/sources/yard.obby").read_text() == YARD

    (level,) = json.loads(obby("eval", "runs/yard-porch", "--json", "--episodes=50")[1])["levels"]
    assert (level["name"], level["steps"], level["success_rate"] > 0) == ("Yard", 0, True)
    assert obby("replay", "runs/yard-porch", "-o", "takes.json")[0] == 0
    assert [part.name for part in Recording.load("takes.json").scene.parts if part.goal] == [
        "porch"
    ]
    assert obby("replay", "runs/yard-porch", "--route=1", "-o", "takes.json")[0] == 2
