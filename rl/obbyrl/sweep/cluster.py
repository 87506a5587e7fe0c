"""Workers on an existing Ray cluster. Runs are kept here, so its nodes need no shared disk."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from obbydsl.errors import ObbyError, UsageError
from obbyrl.runs import Run
from obbyrl.session import Watcher
from obbyrl.sweep.mirror import Mirror
from obbyrl.sweep.remote import RemoteTrainer
from obbyrl.sweep.workers import Hiring, Resources, WorkerLost

SECONDS_TO_CLOSE = 5.0


@contextmanager
def ray_workers(
    address: str, resources: Resources | None = None, plugins: Sequence[Path] = ()
) -> Iterator[Hiring]:
    """Join the cluster at `address`, as `ray.init` spells it. This never starts one."""
    wanted = resources or Resources()
    check_request(address, wanted)
    contents = [(plugin.name, plugin.read_bytes()) for plugin in plugins]
    ray = _connect(address.strip())

    def hire(runs: int) -> list[RayWorker]:
        needs, room = demand(wanted, ray.cluster_resources())
        return [RayWorker(ray, needs, contents) for _ in range(min(wanted.jobs or room, runs))]

    try:
        yield hire
    finally:
        ray.shutdown()


def check_request(address: str, wanted: Resources) -> None:
    """Refuse what no cluster could grant, and an address at which Ray would start its own."""
    if wanted.device.lower() not in ("auto", "cpu", "cuda"):
        raise UsageError(f"on a cluster the device is auto, cpu or cuda, not `{wanted.device}`")
    if address.strip() in ("", "local"):
        raise UsageError("--ray needs the address of a running cluster, such as HOST:6379 or auto")


def demand(resources: Resources, cluster: Mapping[str, float]) -> tuple[dict[str, float], int]:
    """What a run asks Ray for, and how many runs the cluster has room for."""
    device, threads = resources.device.lower(), resources.threads or 1
    on_gpu = device == "cuda" or (device == "auto" and "GPU" in cluster)
    room = int(cluster.get("CPU", 0) // threads)
    if on_gpu:
        room = min(room, int(cluster.get("GPU", 0)) * resources.runs_per_gpu)
    if not (room or resources.jobs):
        raise UsageError(
            f"the cluster has no room for a run of {threads} CPU{' and a GPU' * on_gpu}; "
            "give --jobs to wait for it to grow"
        )
    return {"num_cpus": threads, "num_gpus": resources.gpu_share * on_gpu}, room


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise UsageError("a sweep on a cluster needs Ray: pip install ray") from error
    try:
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        raise ObbyError(f"cannot join the Ray cluster at {address}: {error}") from error
    return ray


class RayWorker:
    """Drives one actor, and copies its run's files here as they change."""

    def __init__(self, ray: Any, needs: dict[str, float], plugins: list[tuple[str, bytes]]) -> None:
        self._ray = ray
        self._kind = ray.remote(**needs)(RemoteTrainer)
        self._arguments = ("cuda" if needs["num_gpus"] else "cpu", needs["num_cpus"], plugins)
        self._actor: Any = None
        self._stopped = threading.Event()

    def train(self, run: Run, watcher: Watcher) -> None:
        mirror = Mirror(run.folder)
        try:
            with run.locked():
                self._actor = self._actor or self._kind.remote(*self._arguments)
                self._await(self._actor.start.remote(mirror.changes()))
                fault = self._follow(mirror, watcher)
        except BaseException:
            self.close()
            raise
        if fault is not None:
            raise ObbyError(fault)

    def stop(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        actor, self._actor = self._actor, None
        if actor is not None:
            with suppress(self._ray.exceptions.RayError):
                self._ray.get(actor.close.remote(), timeout=SECONDS_TO_CLOSE)
            self._ray.kill(actor)

    def _follow(self, mirror: Mirror, watcher: Watcher) -> str | None:
        while True:
            news = self._await(self._actor.news.remote())
            mirror.take(news.files)
            if news.progress:
                watcher(news.progress)
            if news.ended:
                return None if news.fault is None else str(news.fault)

    def _await(self, call: Any) -> Any:
        while not self._stopped.is_set():
            try:
                return self._ray.get(call, timeout=0.5)
            except self._ray.exceptions.GetTimeoutError:
                continue
            except self._ray.exceptions.RayError as error:
                lines = [line.strip() for line in str(error).splitlines() if line.strip()]
                raise WorkerLost(f"Ray says: {lines[-1]}") from error
        raise WorkerLost("the sweep was stopped")
