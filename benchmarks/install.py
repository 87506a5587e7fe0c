"""Install obby outside the checkout, from a wheel and from a git URL, and time `obby demo`.

python -m benchmarks.install

Both installs are of the last commit. Each demo starts with an empty kernel cache.
"""

import argparse
import os
import subprocess
import tempfile
import time
import venv
from pathlib import Path

GIT_URL = f"git+{Path(__file__).resolve().parents[1].as_uri()}"


def run(*command: object, **options: object) -> None:
    subprocess.run([str(word) for word in command], check=True, **options)


def time_demo(obby: Path, folder: Path) -> float:
    folder.mkdir()
    began = time.perf_counter()
    environment = os.environ | {"WARP_CACHE_PATH": str(folder / "cache")}
    run(obby, "demo", "--out", "demo", cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - began
    if not (folder / "demo" / "paths.png").stat().st_size:
        raise RuntimeError("the demo drew no picture")
    return seconds


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        venv.create(folder / "env", with_pip=True)
        pip = [folder / "env/bin/pip", "--quiet"]
        run(*pip, "wheel", "--no-deps", "--wheel-dir", folder, GIT_URL)
        for name, source in (("wheel", next(folder.glob("*.whl"))), ("git URL", GIT_URL)):
            run(*pip, "install", source)
            seconds = time_demo(folder / "env/bin/obby", folder / name)
            print(f"From a {name}: `obby demo` took {seconds:.1f} s", flush=True)
            run(*pip, "uninstall", "--yes", "obby")


if __name__ == "__main__":
    main()
