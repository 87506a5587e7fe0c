import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from obbydsl.elaborate import catalog

PLUGIN = Path(__file__).parents[2] / "editors/neovim"
SESSION = Path(__file__).with_name("neovim_session.lua")
UNTIDY = 'spawn\nblock "é🔥"{ahaed:4,color:"red"} # note\nstairs\ngoal{up:min(1,pi,2)}\n'
TIDY = 'spawn\nblock "é🔥" { ahead: 4, color: "red" }  # note\nstairs\ngoal { up: min(1, pi, 2) }\n'


def has_neovim():
    test = "+lua os.exit(vim.fn.has('nvim-0.11') == 1 and 0 or 1)"
    command = ["nvim", "--clean", "--headless", test]
    return shutil.which("nvim") and subprocess.run(command, timeout=60).returncode == 0


def test_a_session_in_neovim(tmp_path):
    if not has_neovim():
        pytest.skip("needs Neovim 0.11 or later on the PATH")
    level = tmp_path / "level.obby"
    level.write_text(UNTIDY, encoding="utf-8", newline="\r\n")
    setup = tmp_path / "init.lua"
    setup.write_text("vim.opt.runtimepath:append(vim.env.OBBY_PLUGIN)")
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    done = subprocess.run(
        ["nvim", "--headless", "-u", setup, "-l", SESSION, sys.executable, level],
        env={**os.environ, **homes, "OBBY_PLUGIN": str(PLUGIN)},
        capture_output=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["marked"], seen["first_completion"]) == ("ahaed", "ahead")
    assert catalog.PLACEMENT["ahead"].doc in seen["hover"]
    assert seen["definition"].startswith("obstacle stairs(")
    assert level.read_bytes() == TIDY.replace("\n", "\r\n").encode()
    words = ("block", "stairs", "ahead", "4", "red", "note", "min", "pi")
    colours = [seen["colours"][word].removeprefix("obby") for word in words]
    assert " ".join(colours) == "Kind Kind Property Number String Comment Function Brackets"
