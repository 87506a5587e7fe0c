"""Workers on this machine: a process each, sharing out its cores or its GPUs."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import warp as wp

from obbydsl.errors import ObbyError
from obbydsl.sim.device import usable_cores
from obbyrl.hardware import learner_device
from obbyrl.runs import Run
from obbyrl.session import Progress, Watcher
from obbyrl.sweep.workers import Hiring, Resources, WorkerLost

VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"

Seat = tuple[str | None, int]
"""A worker's GPU, if it has one, and its number of threads."""


def local_workers(resources: Resources | None = None, plugins: Sequence[Path] = ()) -> Hiring:
    wanted = resources or Resources()
    gpus = _gpus(wanted.device)

    def hire(runs: int) -> list[LocalWorker]:
        return [LocalWorker(*seat, plugins) for seat in seats(wanted, runs, usable_cores(), gpus)]

    return hire


def seats(resources: Resources, runs: int, cores: int, gpus: Sequence[str]) -> list[Seat]:
    """Runs side by side use cores better than one run's threads do, so they come first."""
    room = len(gpus) * resources.runs_per_gpu or max(cores // (resources.threads or 1), 1)
    jobs = min(resources.jobs or room, runs)
    threads = resources.threads or max(cores // jobs, 1)
    return [(gpus[job % len(gpus)] if gpus else None, threads) for job in range(jobs)]


def _gpus(wanted: str) -> list[str]:
    """The GPUs to use, as `CUDA_VISIBLE_DEVICES` names them."""
    device = learner_device(wanted)
    if not device.is_cuda:
        return []
    count = wp.get_cuda_device_count()
    names = os.environ.get(VISIBLE_GPUS, ",".join(map(str, range(count)))).split(",")[:count]
    return [names[device.ordinal]] if ":" in wanted else names


class LocalWorker:
    """Talks to `obbyrl.sweep.serve`, a line of JSON at a time."""

    def __init__(self, gpu: str | None, threads: int, plugins: Sequence[Path]) -> None:
        device = "cpu" if gpu is None else "cuda"
        self._arguments = [device, str(threads), *map(str, plugins)]
        self._environment = {VISIBLE_GPUS: gpu or "", "OMP_NUM_THREADS": "1"}
        self._process: subprocess.Popen[str] | None = None
        self._stopped = False
        self._lock = threading.Lock()

    def train(self, run: Run, watcher: Watcher) -> None:
        process = self._send(run.folder)
        for line in process.stdout or ():
            if not line.endswith("\n"):
                break
            match json.loads(line):
                case {"progress": Mapping() as progress}:
                    watcher(Progress(**progress))
                case {"fault": None}:
                    return
                case {"fault": fault}:
                    raise ObbyError(fault)
        self.close()
        code = process.returncode
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        raise WorkerLost(f"its process {ending}")

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._hang_up()

    def close(self) -> None:
        with self._lock:
            self._hang_up()
            process, self._process = self._process, None
        if process and process.stdout:
            with process.stdout:
                process.stdout.read()
            process.wait()

    def _send(self, folder: Path) -> subprocess.Popen[str]:
        with self._lock:
            if self._stopped:
                raise WorkerLost("the sweep was stopped")
            # In a session of its own, Ctrl-C reaches it only once: through `stop`.
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-m", "obbyrl.sweep.serve", *self._arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | self._environment,
                text=True,
                start_new_session=True,
            )
            with suppress(BrokenPipeError):
                print(json.dumps(str(folder)), file=self._process.stdin, flush=True)
            return self._process

    def _hang_up(self) -> None:
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):
                self._process.stdin.close()
