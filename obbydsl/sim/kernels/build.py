"""How kernels are built: each in a module of its own, cached on disk by the hash of its code."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import warp as wp

from obbydsl.errors import ObbyError, UsageError
from obbydsl.sim.device import cache_fault, start_warp

OPTIONS = {
    "enable_backward": False,
    "max_unroll": 0,  # LLVM vectorises a loop far better than the copies that Warp makes of it.
}
SLOW_SECONDS = 0.7
"""A build that takes less than this is not worth a notice."""

logger = logging.getLogger("obby")


def specialised_kernel(function: Callable[..., None]) -> Any:
    """Make a kernel of a function, which may close over constants."""
    return wp.kernel(function, module="unique", module_options=OPTIONS)


@contextmanager
def _announcing(message: str) -> Iterator[None]:
    """Log a message if the block takes a while."""
    notice = threading.Timer(SLOW_SECONDS, logger.warning, [message])
    notice.start()
    try:
        yield
    finally:
        notice.cancel()


def load(kernel: Any, device: Any, description: str) -> None:
    """Build a kernel, or fetch it from the cache."""
    notice = f"Building {description} for {device}. This is done once, and then cached."
    with nullcontext() if _is_cached(kernel, wp.get_device(device)) else _announcing(notice):
        try:
            wp.load_module(kernel.module, device=device)
        except OSError as error:
            raise ObbyError(cache_fault(error)) from error


def _is_cached(kernel: Any, device: Any) -> bool:
    block_size = 1 if device.is_cpu else None  # As Warp loads it. The hash depends on this.
    folder = Path(wp.config.kernel_cache_dir, kernel.module.get_module_identifier(block_size))
    binaries = (".o",) if device.is_cpu else (".cubin", ".ptx")
    return any(file.suffix in binaries for file in folder.glob("*"))


def build_cuda_binary(kernel: Any, folder: Path, architecture: int = 90) -> list[Path]:
    """Write a kernel's CUDA source and binary into `folder`, and list them. This needs no GPU."""
    start_warp()
    known = wp.get_cuda_supported_archs()
    if architecture not in known:
        choices = ", ".join(map(str, known)) or "none, since this build of Warp has no CUDA"
        raise UsageError(f"cannot build for sm_{architecture}; the choices are {choices}")
    with _announcing(f"Building a CUDA binary for sm_{architecture}."):
        (binary,) = wp.compile_aot_module(
            kernel.module, arch=architecture, module_dir=folder, use_ptx=False
        )
    return [folder / (binary.name.partition(".sm")[0] + ".cu"), binary]
