"""A simulator's worlds as named arrays, for a checkpoint."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obbydsl.sim import Simulator

logger = logging.getLogger("obby")


def save_worlds(simulator: Simulator, shards: int = 1) -> dict[str, NDArray[Any]]:
    snapshot = simulator.save()
    characters = snapshot.characters
    signature = f"{snapshot.fingerprint} {shards}".encode()
    return {
        "worlds.signature": np.frombuffer(signature, np.uint8),
        "worlds.memory": snapshot.memory,
        **{
            f"worlds.character.{name}": np.ascontiguousarray(characters[name])
            for name in characters.dtype.names or ()
        },
    }


def load_worlds(simulator: Simulator, arrays: Mapping[str, NDArray[Any]], shards: int = 1) -> bool:
    """Whether they fit. Another device or version may have laid them out differently."""
    fresh = save_worlds(simulator, shards)
    alike = all(name in arrays and arrays[name].shape == each.shape for name, each in fresh.items())
    if not (alike and np.array_equal(fresh["worlds.signature"], arrays["worlds.signature"])):
        logger.warning("The saved worlds do not fit this simulator, so episodes start anew.")
        return False
    snapshot = simulator.save()
    snapshot.memory[...] = arrays["worlds.memory"]
    for name in snapshot.characters.dtype.names or ():
        snapshot.characters[name] = arrays[f"worlds.character.{name}"]
    simulator.restore(snapshot)
    return True
