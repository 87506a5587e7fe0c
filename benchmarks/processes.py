"""Timing a whole `obby` process."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple, Self


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    """At its peak."""
    status: int
    output: str
    errors: str

    def check(self) -> Self:
        if self.status:
            raise RuntimeError(f"obby ended with status {self.status}: {self.errors}")
        return self


def obby(*arguments: object) -> Finished:
    command = [sys.executable, "-m", "obbycli", *map(str, arguments)]
    with tempfile.TemporaryFile("w+", encoding="utf-8") as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8"
        ) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        errors.seek(0)
        code = os.waitstatus_to_exitcode(status)
        return Finished(seconds, usage.ru_maxrss / 1024, code, output, errors.read())
