"""Starting Warp quietly, and choosing where to run."""

import os
import sys
import tempfile
from functools import cache
from typing import Any

import warp as wp

from obbydsl.errors import ObbyError, UsageError

NO_DRIVER_NOTICE = "Could not find or load the NVIDIA CUDA driver"
STDERR = 2


@cache
def start_warp() -> None:
    """Initialise Warp without its banner, and without its warning that there is no GPU."""
    wp.config.log_level = max(wp.config.log_level, wp.LOG_WARNING)
    # The warning comes from native code, so only the file descriptor can catch it.
    with tempfile.TemporaryFile("w+", errors="replace") as caught:
        original = os.dup(STDERR)
        os.dup2(caught.fileno(), STDERR)
        try:
            wp.init()
        except OSError as error:
            raise ObbyError(cache_fault(error)) from error
        finally:
            os.dup2(original, STDERR)
            os.close(original)
        caught.seek(0)
        sys.stderr.writelines(line for line in caught if NO_DRIVER_NOTICE not in line)


def cache_fault(error: OSError) -> str:
    return f"cannot keep kernels in their cache ({error}); set WARP_CACHE_PATH to another folder"


def resolve_device(name: Any = "auto") -> Any:
    """The Warp device for `auto` (a GPU if there is one), `cpu`, `cuda` or `cuda:N`."""
    start_warp()
    wanted = str(name).lower()
    if wanted == "auto":
        return wp.get_preferred_device()
    known = [str(device) for device in wp.get_devices()]
    if wanted == "cuda" and wp.is_cuda_available():
        return wp.get_device("cuda")
    if wanted in known:
        return wp.get_device(wanted)
    raise UsageError(f"there is no device `{name}` here; choose from: auto, {', '.join(known)}")


def usable_cores() -> int:
    """How many cores this process may run on."""
    return os.process_cpu_count() or 1
