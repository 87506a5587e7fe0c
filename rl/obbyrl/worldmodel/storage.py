"""What a world model keeps in a run: its networks in the checkpoints, and its replay beside them.

A replay only grows, so each checkpoint writes one file of the entries that are new, and lists where
all the files so far end.
"""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from obbydsl.errors import ObbyError, UsageError
from obbyrl.hardware import learner_device
from obbyrl.policy import copy_arrays
from obbyrl.runs import Run
from obbyrl.runs.checkpoints import (
    Checkpoint,
    pack_arrays,
    read_checkpoint,
    unpack_arrays,
    write_durably,
)
from obbyrl.runs.folder import SOURCE, as_argument
from obbyrl.runs.manifest import PolicyRecord
from obbyrl.runs.metrics import TABLE
from obbyrl.worldmodel.agent import Agent
from obbyrl.worldmodel.replay import Entries, Replay
from obbyrl.worldmodel.settings import Recipe

REPLAY = "replay"
BOUNDS = "replay.bounds"

Arrays = Mapping[str, NDArray[Any]]


class ReplayFiles:
    """The part of a replay that one folder holds."""

    def __init__(self, folder: Path, replay: Replay) -> None:
        self._folder, self._replay = folder, replay
        self._bounds = [replay.size]

    def save(self) -> dict[str, NDArray[np.int64]]:
        """Write what is new, and return what a checkpoint needs to find it all."""
        first, end = self._bounds[-1], self._replay.size
        if end > first:
            new = self._replay.since(first)._asdict()
            data = pack_arrays({name: column.cpu().numpy() for name, column in new.items()})
            write_durably(self._folder / _name(first, end), data)
            self._bounds.append(end)
        return {BOUNDS: np.array(self._bounds, np.int64)}

    def load(self, arrays: Arrays, device: torch.device) -> None:
        for path in replay_paths(self._folder, arrays):
            self._replay.add(Entries(*(column.to(device) for column in _read_entries(path))))
        self._bounds = arrays[BOUNDS].tolist()
        if self._replay.size != self._bounds[-1]:
            raise ObbyError(f"the replay in {self._folder} does not fit its checkpoint")

    def sweep(self) -> None:
        """Remove the files that a killed process wrote after its last checkpoint."""
        kept = set(itertools.starmap(_name, itertools.pairwise(self._bounds)))
        for path in [*self._folder.glob("entries-*"), *self._folder.glob(".partial-*")]:
            if path.name not in kept:
                path.unlink()


def _read_entries(path: Path) -> Entries:
    try:
        columns, _ = unpack_arrays(path)
        return Entries(**{name: torch.tensor(each) for name, each in columns.items()})
    except (ValueError, TypeError) as error:
        raise ObbyError(f"the replay's file {path} is damaged ({error})") from error


def _name(first: int, end: int) -> str:
    return f"entries-{first:012}-{end:012}.safetensors"


def replay_paths(folder: Path, arrays: Arrays) -> Iterator[Path]:
    if BOUNDS not in arrays:
        raise ObbyError(f"the checkpoint does not list the replay in {folder}")
    return (folder / _name(*pair) for pair in itertools.pairwise(arrays[BOUNDS].tolist()))


def load_replay(run: Run, record: PolicyRecord, arrays: Arrays, device: torch.device) -> Replay:
    """An explorer's, as it stood at the checkpoint that `arrays` are from."""
    replay = Replay()
    ReplayFiles(run.policy_folder(record) / REPLAY, replay).load(arrays, device)
    return replay


def world_model_of(run: Run) -> tuple[PolicyRecord, Recipe]:
    policy = run.manifest.policies[0]
    if policy.world_model is None:
        raise UsageError(f"{run.folder} has no world model: make one with `obby explore`")
    return policy, policy.world_model


def legacy(run: Run) -> dict[Path, Path]:
    """The files that an adaptation starts from, by their places in it: an explorer's last
    checkpoint and its replay, or all that a zero-shot run has, to go on with real episodes."""
    policy, recipe = world_model_of(run)
    newest = run.checkpoints(policy).newest()
    saved = newest and read_checkpoint(newest)
    if not (newest and saved and recipe.is_finished(saved.status.updates)):
        raise ObbyError(
            f"{run.folder} has not finished: "
            f"go on with `obby train --resume {as_argument(run.folder)}`"
        )
    if recipe.adaptation:
        paths = [newest, *run.policy_folder(policy).glob(TABLE), *run.folder.glob(f"{SOURCE}/*")]
        return {path.relative_to(run.folder): path for path in paths}
    paths = list(replay_paths(run.policy_folder(policy) / REPLAY, saved.arrays))
    for path in paths:
        _read_entries(path)  # So that damage shows before a run is written.
    return {Path(SOURCE, path.name): path for path in [newest, *paths]}


def inherit(run: Run, agent: Agent, replay: Replay) -> None:
    """Give an adaptation the model and the replay of its source."""
    folder = run.folder / SOURCE
    paths = [path for path in folder.glob("*.safetensors") if not path.match("entries-*")]
    if len(paths) != 1:
        raise ObbyError(f"{folder} should hold the checkpoint that the adaptation starts from")
    arrays = read_checkpoint(paths[0]).arrays
    copy_arrays(arrays, agent.model_state())
    agent.refresh()
    ReplayFiles(folder, replay).load(arrays, agent.generator.device)


def load_agent(
    run: Run, record: PolicyRecord, recipe: Recipe, saved: Checkpoint, device: Any
) -> Agent:
    """In float32, to be looked at."""
    agent = Agent(
        run.scenes(record.levels[0])[0],
        recipe.final_settings.model_copy(update={"precision": "fp32"}),
        learner_device(device),
        curious=recipe.method == "plan2explore" and not recipe.adaptation,
        has_task=recipe.final_task is not None,
    )
    copy_arrays(saved.arrays, agent.state())
    agent.refresh()
    return agent
