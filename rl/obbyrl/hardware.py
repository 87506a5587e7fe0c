"""How the learner uses a machine: its device, its precision and its threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import torch
import warp as wp

from obbydsl.errors import UsageError
from obbydsl.scene import Training
from obbydsl.sim.device import resolve_device, usable_cores
from obbyrl.kernels.dense import TILE_COLUMNS

Job = Callable[[], None]

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}
WIDEST_KERNEL_LAYER = 192
WIDEST_LAYER_TO_MATCH_BF16 = 64


def learner_device(name: Any) -> Any:
    """A Warp device that torch can use too. Warp may see a GPU that a CPU build of torch cannot."""
    device = resolve_device(name)
    if device.is_cpu or torch.cuda.is_available():
        return device
    if str(name).lower() == "auto":
        return resolve_device("cpu")
    raise UsageError("this torch cannot use the GPU: install a CUDA build of it, or use the cpu")


def torch_device(device: Any) -> torch.device:
    """Torch's name for a Warp device."""
    return torch.device(str(device))


def choose_precision(
    wanted: Literal["auto", "fp32", "bf16"], device: Any
) -> Literal["fp32", "bf16"]:
    """`auto` is bf16 where the hardware has it. Emulated, it is ten times slower than fp32."""
    if wanted != "auto":
        return wanted
    if device.is_cuda:
        return "bf16" if device.arch >= 80 else "fp32"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"


def suits_kernels(width: int, device: Any) -> bool:
    """Whether layers of this width are quicker as our Warp kernels than in torch's fp32."""
    return bool(device.is_cpu) and width <= WIDEST_KERNEL_LAYER and width % TILE_COLUMNS == 0


def policy_precision(settings: Training, device: Any) -> Literal["fp32", "bf16"]:
    """Our kernels compute in fp32, and on narrow layers they are as quick as torch's bf16."""
    is_narrow = settings.width <= WIDEST_LAYER_TO_MATCH_BF16
    if settings.precision == "auto" and is_narrow and suits_kernels(settings.width, device):
        return "fp32"
    return choose_precision(settings.precision, device)


def keep_freed_memory() -> None:
    """Free one large block. glibc then keeps smaller ones for reuse, where it would otherwise give
    each minibatch's memory back to the system and fault it in again."""
    torch.empty(30 << 20, dtype=torch.uint8)


@contextmanager
def computing_on(device: Any) -> Iterator[None]:
    """Give torch one thread, as ours share out the cores, and on CUDA put it on Warp's stream."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        if device.is_cuda:
            stack.enter_context(torch.cuda.stream(wp.stream_to_torch(device)))
        yield


class Workers:
    """Runs independent jobs side by side. Torch and Warp both release the GIL while they work."""

    def __init__(self, threads: int | None) -> None:
        if threads is not None and threads < 1:
            raise UsageError(f"the number of threads must be at least 1, not {threads}")
        self.threads = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self.threads, "obbyrl", torch.set_num_threads, (1,))

    def run(self, jobs: Sequence[Job]) -> None:
        count = min(self.threads, len(jobs))
        mine, *others = (jobs[first::count] for first in range(count))
        running = [self._pool.submit(run_in_turn, share) for share in others]
        try:
            run_in_turn(mine)
        finally:
            wait(running)
        for future in running:
            future.result()


def run_in_turn(jobs: Sequence[Job]) -> None:
    for job in jobs:
        job()
