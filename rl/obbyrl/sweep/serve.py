"""A local worker's process: `python -m obbyrl.sweep.serve DEVICE THREADS [PLUGIN...]`.

It reads runs' folders and writes their news, as lines of JSON. When its input ends, as it does
if the sweep dies, it saves and exits.
"""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from queue import SimpleQueue

from obbyrl.objectives import load_plugin
from obbyrl.sweep.workers import train_here


def serve(device: str, threads: str, *plugins: str) -> None:
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A plugin may print.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def reply(**news: object) -> None:
        with suppress(BrokenPipeError):
            os.write(replies, f"{json.dumps(news)}\n".encode())

    folders: SimpleQueue[Path] = SimpleQueue()
    threading.Thread(target=_listen, args=(folders,), daemon=True).start()
    for plugin in plugins:
        load_plugin(Path(plugin))
    while True:
        fault = train_here(
            folders.get(), device, int(threads), lambda progress: reply(progress=asdict(progress))
        )
        sys.stdout.flush()
        reply(fault=fault)


def _listen(folders: SimpleQueue[Path]) -> None:
    for line in sys.stdin:
        folders.put(Path(json.loads(line)))
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    serve(*sys.argv[1:])
