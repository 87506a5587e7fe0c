"""Putting off Ctrl-C until a moment at which the work can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def deferring_interrupts() -> Iterator[threading.Event]:
    """Yield an event that SIGINT or SIGTERM sets, and deliver the signal once the block is over.

    A second signal is delivered at once.
    """
    asked = threading.Event()
    caught: list[int] = []
    with ExitStack() as handlers:

        def defer(number: int, frame: object) -> None:
            asked.set()
            caught.append(number)
            handlers.close()

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if (usual := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    signal.signal(number, defer)
                    handlers.callback(signal.signal, number, usual)
        yield asked
    if caught:
        signal.raise_signal(caught[0])
