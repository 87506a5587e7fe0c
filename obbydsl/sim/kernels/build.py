"""How kernels are built: each in a module of its own, cached on disk by the hash of its code."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import warp as wp

OPTIONS = {
    "enable_backward": False,
    "max_unroll": 0,  # LLVM vectorises a loop far better than the copies that Warp makes of it.
}
SLOW_SECONDS = 0.7
"""Loading a kernel that is already built takes less than this."""

logger = logging.getLogger("obby")


def specialised_kernel(function: Callable[..., None]) -> Any:
    """Make a kernel of a function, which may close over constants."""
    return wp.kernel(function, module="unique", module_options=OPTIONS)


def load(kernel: Any, device: Any, description: str) -> None:
    """Build a kernel, or fetch it from the cache. If that takes a while, say why."""
    message = f"Building {description} for {device}. This is done once, and then cached."
    notice = threading.Timer(SLOW_SECONDS, logger.warning, [message])
    notice.start()
    try:
        wp.load_module(kernel.module, device=device)
    finally:
        notice.cancel()


def build_cuda_binary(kernel: Any, folder: Path, architecture: int = 90) -> list[Path]:
    """Write a kernel's CUDA source and binary into `folder`. This needs no GPU."""
    binaries = wp.compile_aot_module(
        kernel.module, arch=architecture, module_dir=folder, use_ptx=False
    )
    sources = [folder / (binary.name.partition(".sm")[0] + ".cu") for binary in binaries]
    return [*sources, *binaries]
