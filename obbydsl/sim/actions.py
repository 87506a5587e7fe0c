"""Checking actions from the host, and getting them onto the device."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obbydsl.errors import UsageError

ACTION_SIZES = (2, 8, 3, 2)
"""Move or not; one of eight directions; turn not at all, left or right; jump or not."""


class ActionWriter:
    """Fills one (worlds, 4) array of actions, step after step."""

    def __init__(self, target: Any) -> None:
        self._target = target
        self._host = target.numpy()  # On the CPU, this is the array itself.
        # Written out in full, since NumPy is slow to broadcast over rows this short.
        self._sizes = np.tile(ACTION_SIZES, (len(target), 1))

    def write(self, actions: ArrayLike) -> None:
        given = np.asarray(actions)
        if given.shape != self._host.shape or given.dtype.kind not in "iubf":
            raise UsageError(
                f"actions must be numbers of shape {self._host.shape}, "
                f"not {given.dtype} of shape {given.shape}"
            )
        wrong = (given < 0) | (given >= self._sizes)
        if given.dtype.kind == "f":
            wrong |= given != np.floor(given)
        if wrong.any():
            raise _out_of_range(given, wrong)
        self._host[...] = given
        if self._target.device.is_cuda:
            self._target.assign(self._host)


def _out_of_range(actions: NDArray[Any], wrong: NDArray[np.bool_]) -> UsageError:
    world = int(wrong.any(axis=1).argmax())
    return UsageError(
        f"the action {actions[world].tolist()} of world {world} "
        f"is not in MultiDiscrete({list(ACTION_SIZES)})"
    )
