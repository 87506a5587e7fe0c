"""Checkpoints: safetensors files with a checksum, written whole or not at all."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from obbydsl.errors import ObbyError, UsageError, cannot
from obbydsl.files import is_there, replacing
from obbydsl.scene.base import Frozen

LATEST = "latest.safetensors"

Arrays = dict[str, NDArray[Any]]


class Status(Frozen):
    """How far training had come."""

    version: Literal[1] = 1
    steps: int
    seconds: float
    updates: int | None = None
    """A world model's."""
    reached_target: bool = False
    """Whether it stopped because of `stop_at`."""
    next_check: int = 0
    """The step before which `stop_at` is not checked again."""
    precision: str
    device: str


@dataclass(frozen=True)
class Checkpoint:
    status: Status
    arrays: Arrays


@dataclass(frozen=True)
class Checkpoints:
    """One policy's. Each holds all that training needs to go on."""

    folder: Path

    def milestones(self) -> list[Path]:
        """Those that are kept for good, from the earliest."""
        return sorted(self.folder.glob("step-*.safetensors"))

    def newest(self) -> Path | None:
        latest = self.folder / LATEST
        return latest if is_there(latest) else next(reversed(self.milestones()), None)

    def find(self, number: int | None) -> Path:
        """The newest, or the milestone of this number, from 1."""
        newest, milestones = self.newest(), self.milestones()
        if newest is None:
            raise ObbyError(f"there is no checkpoint in {self.folder} yet")
        if number is None:
            return newest
        if not 1 <= number <= len(milestones):
            raise UsageError(
                f"there is no checkpoint {number} among the {len(milestones)} in {self.folder}"
            )
        return milestones[number - 1]

    def save(self, checkpoint: Checkpoint, *, milestone: bool) -> None:
        status = checkpoint.status
        data = pack_arrays(checkpoint.arrays, status.model_dump_json(exclude_none=True))
        moment = "-".join(f"{n:014}" for n in (status.steps, status.updates) if n is not None)
        # The milestone goes first: a run that is resumed from the latest would not come back to it.
        names = [f"step-{moment}.safetensors"] if milestone else []
        for name in [*names, LATEST]:
            write_durably(self.folder / name, data)

    def sweep(self) -> None:
        """Remove the scratch files that a killed process left."""
        for path in self.folder.glob(".partial-*"):
            path.unlink()


def write_durably(path: Path, data: bytes) -> None:
    """Whole or not at all, even if the power fails."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def pack_arrays(arrays: Arrays, status: str = "") -> bytes:
    return safetensors.numpy.save(arrays, {"status": status, "sha256": _checksum(arrays, status)})


def unpack_arrays(path: Path) -> tuple[Arrays, str]:
    """The arguments of `pack_arrays`. A damaged file raises ValueError."""
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise ObbyError(cannot("read", path, error)) from error
    except (SafetensorError, TypeError) as error:
        raise ValueError(error) from error
    status = metadata.get("status", "")
    if metadata.get("sha256") != _checksum(arrays, status):
        raise ValueError("its checksum does not match")
    return arrays, status


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        arrays, status = unpack_arrays(path)
        return Checkpoint(Status.model_validate_json(status), arrays)
    except ValueError as error:
        raise ObbyError(
            f"the checkpoint {path} is damaged ({error}); delete it to use the one before"
        ) from error


def _checksum(arrays: Mapping[str, NDArray[Any]], status: str) -> str:
    digest = hashlib.sha256(status.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
