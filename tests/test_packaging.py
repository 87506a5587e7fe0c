"""The wheel holds all of the source, under the right names."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {
    "cli/obbycli": "obbycli",
    "grammar": "obbydsl/grammar",
    "levels": "obbydsl/levels",
    "obbydsl": "obbydsl",
    "rl/obbyrl": "obbyrl",
}


def test_the_wheel_holds_every_source_file_and_nothing_else(tmp_path):
    wanted = set()
    for folder, package in INSTALLED_AS.items():
        copy = tmp_path / folder
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        files = (path.relative_to(copy) for path in copy.rglob("*") if path.is_file())
        wanted |= {f"{package}/{path.as_posix()}" for path in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)

    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
