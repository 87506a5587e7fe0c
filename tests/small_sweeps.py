"""A level, a plugin and settings for sweeps whose runs take a fraction of a second."""

from pathlib import Path

from obbyrl.runs.checkpoints import read_checkpoint
from small_runs import ROLLOUT, SMALL, STROLL

STEPS = 10 * ROLLOUT
AXES = {name: [value] for name, value in {**SMALL, "steps": STEPS}.items()}
FLAGS = [f"--with={name}={value}" for name, (value,) in AXES.items()]
GAP = STROLL.replace("ahead: 0", "ahead: gap").replace("spawn", "param gap = 0\nspawn")

PLUGIN = """
import os, signal, time
from pathlib import Path
from obbyrl import Objective, register_objective

HERE = Path({here!r})


@register_objective("moody")
class Moody(Objective):
    '''Learns like `bonus`, notes each rollout, and halfway does as its `mood` says.'''

    mood: str = "calm"

    def loss(self, samples):
        return -samples.entropy.mean()

    def scale(self, progress, mean_entropy):
        with (HERE / f"rollouts-{{self.mood}}").open("a") as notes:
            print(round(progress * 10), file=notes)
        if progress == 0.5:
            self.act()
        return 0.01

    def act(self):
        if self.mood == "raises":
            print("a plugin may print")
            raise KeyError("no such thing")
        if self.mood == "dies" or (self.mood == "faints" and not (HERE / "fainted").exists()):
            (HERE / "fainted").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        give_up = time.monotonic() + 600
        while self.mood == "waits" and not (HERE / "go on").exists() and time.monotonic() < give_up:
            time.sleep(0.02)
"""


def write_files(folder):
    (folder / "gap.obby").write_text(GAP)
    (folder / "plugin.py").write_text(PLUGIN.format(here=str(folder)))


def rollouts(folder, mood):
    return [int(line) for line in (folder / f"rollouts-{mood}").read_text().split()]


def weights(run):
    (latest,) = Path(run).rglob("latest.safetensors")
    return {name: array.tobytes() for name, array in read_checkpoint(latest).arrays.items()}
