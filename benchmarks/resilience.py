"""Whether runs survive being killed, a full disk and damaged checkpoints, in flat memory.

Each trial breaks a small run of `obby train`, resumes it, and compares its last checkpoint and its
metrics with those of an unbroken run. The full disk is a real one, in a Linux mount namespace.
"""

import argparse
import multiprocessing
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil

import obbycli.main
import obbyrl
from obbydsl.errors import ObbyError
from obbyrl.runs.checkpoints import LATEST, read_checkpoint

OBBY = [sys.executable, "-m", "obbycli"]
SCRATCH = "policies/*/checkpoints/.partial-*"
ISOLATED = ["unshare", "--map-root-user", "--mount"]
ON_A_SMALL_DISK = """
size=$1 disk=$2 copy=$3; shift 3
mount -t tmpfs -o "size=$size" tmpfs "$disk" || exit 99
"$@"; status=$?
cp -r "$disk/run" "$copy"; exit $status
"""
"""The disk ends with the namespace, so the run is copied out: as if space had been made."""


def start_command(out: Path, level: str, settings: Sequence[str]) -> list[str]:
    flags = [f"--with={setting}" for setting in settings]
    return [*OBBY, "train", level, *flags, "--device=cpu", "--threads=1", f"--out={out}"]


def resume_command(out: Path) -> list[str]:
    return [*OBBY, "train", "--device=cpu", "--threads=1", f"--resume={out}"]


def final_state(run: Path) -> tuple[dict[str, bytes], list[str], list[list[str]]]:
    """The last checkpoint's arrays, the checkpoints' names, and the metrics less their times."""
    (latest,) = run.rglob(LATEST)
    arrays = {name: array.tobytes() for name, array in read_checkpoint(latest).arrays.items()}
    rows = [line.split(",") for line in (latest.parents[1] / "metrics.csv").read_text().split()]
    names = sorted(path.name for path in latest.parent.iterdir())
    return arrays, names, [row[:2] + row[3:] for row in rows]


def saved_steps(run: Path) -> int:
    return max((read_checkpoint(path).status.steps for path in run.rglob(LATEST)), default=0)


def kill_repeatedly(
    run: Path, start: list[str], steps: int, kills: int, seed: int
) -> tuple[list[int], int]:
    """Start or resume a run, and SIGKILL it past a random step. Gives the steps that were saved
    at each kill, and how many kills cut a checkpoint short.

    Chance alone would seldom hit a write, so every other kill waits for one.
    """
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["obbyrl", "obbycli.main"])  # It saves only the imports.
    dice, saved, mid_write = random.Random(seed), [], 0
    for kill, step in enumerate(sorted(dice.uniform(0, 0.75 * steps) for _ in range(kills))):
        command = resume_command(run) if (run / "run.json").exists() else start
        process = processes.Process(target=_obby, args=(command,), daemon=True)
        moments = _moments(run, step, in_a_write=kill % 2 == 1 and saved_steps(run) < step)
        process.start()
        for has_come in moments:
            while process.is_alive() and not has_come():
                time.sleep(0.0005)
        time.sleep(dice.choice([0, dice.uniform(0, 0.01)]))
        process.kill()
        process.join()
        if process.exitcode != -signal.SIGKILL:
            raise RuntimeError(f"the run ended with {process.exitcode} before kill {kill + 1}")
        mid_write += any(run.glob(SCRATCH))
        saved.append(saved_steps(run))
    return saved, mid_write


def _obby(command: list[str]) -> None:
    sys.argv = ["obby", *command[len(OBBY) :]]
    obbycli.main.main()


def _moments(run: Path, step: float, in_a_write: bool) -> list[Callable[[], bool]]:
    began = time.time()

    def is_training() -> bool:
        return any(path.stat().st_mtime > began for path in run.glob("policies/*/events.*"))

    def is_past_the_step() -> bool:
        (table,) = run.glob("policies/*/metrics.csv")
        rows = table.read_text().splitlines()[1:]
        return bool(rows) and int(rows[-1].partition(",")[0]) >= step

    return [is_training, is_past_the_step, lambda: not in_a_write or any(run.glob(SCRATCH))]


def fill_a_disk(
    run: Path, size: int, start: Callable[[Path], list[str]]
) -> subprocess.CompletedProcess[str]:
    """Train on a disk of `size` bytes, and leave what is left in `run`."""
    with tempfile.TemporaryDirectory() as disk:
        script = ["sh", "-c", ON_A_SMALL_DISK, "sh", str(size), disk, str(run)]
        command = [*ISOLATED, *script, *start(Path(disk, "run"))]
        return subprocess.run(command, capture_output=True, text=True)


def refused_damages(run: Path, count: int, seed: int) -> int:
    """How many cuts and bit flips of the latest checkpoint make resuming fail clearly."""
    (latest,) = run.rglob(LATEST)
    good, dice, refused = latest.read_bytes(), random.Random(seed), 0
    for trial in range(count):
        place = dice.randrange(len(good) if trial % 2 else 2000)
        flipped = bytes([good[place] ^ 1 << dice.randrange(8)])
        latest.write_bytes(good[:place] + (flipped + good[place + 1 :] if trial % 3 else b""))
        try:
            obbyrl.resume(run, device="cpu", threads=1)
        except ObbyError as error:
            refused += f"{latest} is damaged" in str(error)
    return refused


def memory_by_tenths(run: Path, level: str, **settings: object) -> list[float]:
    """The greatest resident megabytes in each tenth of a run."""
    process, peaks = psutil.Process(), [0.0] * 10

    def watch(progress: obbyrl.Progress) -> None:
        tenth = min(10 * progress.steps // progress.total_steps, 9)
        peaks[tenth] = max(peaks[tenth], process.memory_info().rss / 1e6)

    obbyrl.train(level, run, device="cpu", threads=1, watcher=watch, **settings)
    return peaks


class Trials:
    """Each prints what it found, and says whether the run came through."""

    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self._folder, self._options = folder, options
        self._unbroken = folder / "unbroken"
        subprocess.run(self._start(self._unbroken), check=True, capture_output=True)

    def kills(self) -> bool:
        run, options = self._folder / "killed", self._options
        saved, mid_write = kill_repeatedly(
            run, self._start(run), options.steps, options.kills, options.seed
        )
        print(f"SIGKILL: {len(saved)} kills, {mid_write} inside a checkpoint's write")
        print("  thousands of steps saved at each:", *(steps // 1000 for steps in saved))
        return self._resumes_exactly(run)

    def full_disk(self) -> bool:
        run = self._folder / "full"
        size = sum(path.stat().st_size for path in self._unbroken.rglob("*.safetensors")) // 2
        done = fill_a_disk(run, size, self._start)
        if not run.exists():
            sys.exit(f"cannot make a small disk: {done.stderr}")
        print(f"Full disk: status {done.returncode}, {done.stderr.splitlines()[-1]}")
        print(f"  steps kept: {saved_steps(run):,}")
        return done.returncode == 1 and saved_steps(run) > 0 and self._resumes_exactly(run)

    def damage(self) -> bool:
        run, count = self._folder / "damaged", self._options.damages
        shutil.copytree(self._unbroken, run)
        refused = refused_damages(run, count, self._options.seed)
        print(f"Damaged checkpoint: {refused} of {count} named as such")
        next(run.rglob(LATEST)).unlink()
        max(run.rglob("step-*")).unlink()
        return refused == count and self._resumes_exactly(run)

    def _start(self, out: Path) -> list[str]:
        settings = ["worlds=256", f"steps={self._options.steps}", "objective=moments"]
        return start_command(out, self._options.level, settings)

    def _resumes_exactly(self, run: Path) -> bool:
        obbyrl.resume(run, device="cpu", threads=1)
        is_same = final_state(run) == final_state(self._unbroken)
        print(f"  once resumed, identical to an unbroken run: {is_same}", flush=True)
        return is_same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", default="windmill")
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--damages", type=int, default=30)
    parser.add_argument("--long-steps", type=int, default=20_000_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials(Path(scratch), options)
        passed = all([trials.kills(), trials.full_disk(), trials.damage()])
        if options.long_steps:
            long = {"steps": options.long_steps, "worlds": 256}
            peaks = memory_by_tenths(Path(scratch, "long"), options.level, **long)
            print("Memory in MB, by tenths of a long run:", *(f"{peak:.1f}" for peak in peaks))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
