"""A real `obby` window on a virtual screen of its own, worked by real key and mouse events."""

import os
import queue
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
from PIL import ImageGrab

PATIENCE = 120
"""Seconds. A cold kernel cache on a busy machine takes a good part of them."""


def is_available():
    return bool(shutil.which("Xvfb") and shutil.which("xdotool"))


@contextmanager
def virtual_screen(size=(640, 400)):
    """Yields the name of a new display."""
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0"]
    with subprocess.Popen(
        [*command, f"{size[0]}x{size[1]}x24"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


class App:
    def __init__(self, display, *arguments, size=(640, 400)):
        self.display = display
        self._environment = os.environ | {"DISPLAY": display}
        command = [sys.executable, "-X", "faulthandler", "-m", "obbycli", *map(str, arguments)]
        self.process = subprocess.Popen(
            [*command, "--size", f"{size[0]}x{size[1]}"],
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.output = []
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stdout.close()

    def send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self._environment, check=True)

    def screen(self):
        return np.array(ImageGrab.grab(xdisplay=self.display).convert("RGB")).astype(int)

    def wait_until(self, condition, pause=0.1):
        """The first screen that meets a condition."""
        deadline = time.monotonic() + PATIENCE
        while not condition(screen := self.screen()):
            assert self.process.poll() is None, "".join(self.output)
            assert time.monotonic() < deadline, "".join(self.output)
            time.sleep(pause)
        return screen

    def wait_for_line(self, text):
        while text not in (line := self._lines.get(timeout=PATIENCE)):
            pass
        return line

    def quit(self):
        """Press Escape, and give all that was printed."""
        self.send("key", "Escape")
        status = self.process.wait(PATIENCE)
        self._reader.join()
        assert status == 0, "".join(self.output)
        return "".join(self.output)

    def _read(self):
        for line in self.process.stdout:
            self.output.append(line)
            self._lines.put(line)


def green(image):
    """Which pixels have the spawn's hue."""
    red, middle, blue = np.moveaxis(np.asarray(image).astype(int)[..., :3], -1, 0)
    return (middle > red + 60) & (middle > blue + 40)


def blue(image):
    red, middle, last = np.moveaxis(np.asarray(image).astype(int)[..., :3], -1, 0)
    return (last > red + 110) & (last > middle + 60) & (middle > red + 30)


def magenta(image):
    red, middle, last = np.moveaxis(np.asarray(image).astype(int)[..., :3], -1, 0)
    return (red > 150) & (last > 150) & (middle < 40)


def centre(mask):
    """The mean (x, y) of some pixels."""
    return np.argwhere(mask).mean(axis=0)[::-1]
