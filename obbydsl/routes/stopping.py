"""Lets a caller stop the analysis of a level, which takes seconds for thousands of parts."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

CHECK_INTERVAL = 64

_should_stop: ContextVar[Callable[[], bool]] = ContextVar("should_stop", default=bool)


class AnalysisStopped(Exception):
    pass


@contextmanager
def stopping_when(should_stop: Callable[[], bool]) -> Iterator[None]:
    """Within the block, the analysis raises `AnalysisStopped` soon after this becomes true."""
    token = _should_stop.set(should_stop)
    try:
        yield
    finally:
        _should_stop.reset(token)


def stoppable[Item](items: Iterable[Item]) -> Iterator[Item]:
    """The items of one of the analysis's long loops."""
    should_stop = _should_stop.get()
    for count, item in enumerate(items):
        if count % CHECK_INTERVAL == 0 and should_stop():
            raise AnalysisStopped
        yield item
