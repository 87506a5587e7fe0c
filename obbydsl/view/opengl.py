"""Finds out what VTK can do here. It crashes where there is no OpenGL, so a child process tries."""

import importlib
import subprocess
import sys
from contextlib import suppress
from functools import cache

PROBE_SECONDS = 60
PROBE = """
import vtkmodules.vtkRenderingOpenGL2
from vtkmodules.vtkRenderingCore import vtkRenderWindow
window = vtkRenderWindow()
window.SetOffScreenRendering(True)
window.SetSize(8, 8)
window.Render()
if "OpenGL version string" in window.ReportCapabilities():
    print(window.GetClassName(), flush=True)
"""
WINDOWLESS = ("vtkEGLRenderWindow", "vtkOSOpenGLRenderWindow")


@cache
def _backend() -> str:
    """The class of VTK's window, or nothing if it cannot draw."""
    command = [sys.executable, "-P", "-c", PROBE]
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        return ""
    return probe.stdout.strip() if probe.returncode == 0 else ""


@cache
def load_what_must_precede_opengl() -> None:
    """Mesa makes its LLVM's symbols global, and Triton then crashes the process as it loads. Every
    optimiser of a CUDA build of torch loads Triton."""
    with suppress(ImportError):
        importlib.import_module("triton")


def has_opengl() -> bool:
    return bool(_backend())


def has_display() -> bool:
    """Whether a 3D window can be shown."""
    return has_opengl() and _backend() not in WINDOWLESS
