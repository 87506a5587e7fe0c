"""Training speed, end to end, against Stable-Baselines3's PPO on the same simulator.

Both get the same level, worlds, rollout, minibatch size, epochs and layer widths. Ours is timed
through `obbyrl.train`, with its metrics and checkpoints. Runs alternate, and medians are shown.
"""

import argparse
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import obbyrl
from obbydsl import find_levels, load_level
from obbydsl.scene import Training
from obbyrl.adapters.sb3 import ObbyVecEnv

DEFAULTS = Training()
ROLLOUT = DEFAULTS.worlds * DEFAULTS.horizon
PEER_STEPS = 16 * ROLLOUT
OUR_STEPS = 80 * ROLLOUT
SUITE = "classic"


class Backbone(BaseFeaturesExtractor):
    """Our network, in the only form in which Stable-Baselines3 shares layers between its heads."""

    def __init__(self, observation_space: Any) -> None:
        super().__init__(observation_space, DEFAULTS.width)
        sizes = [observation_space.shape[0]] + [DEFAULTS.width] * (DEFAULTS.layers - 1)
        self.layers = torch.nn.Sequential()
        for size in sizes:
            self.layers.extend([torch.nn.Linear(size, DEFAULTS.width), torch.nn.ReLU()])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations)


NETWORKS = {
    "our network": {"features_extractor_class": Backbone, "net_arch": []},
    "its own two networks": {"net_arch": [DEFAULTS.width] * DEFAULTS.layers},
}


def baselines_rate(level: str, network: str, device: str, worlds: int) -> float:
    rollout = worlds * DEFAULTS.horizon
    model = PPO(
        "MlpPolicy",
        ObbyVecEnv(level, worlds, device=device),
        n_steps=DEFAULTS.horizon,
        batch_size=rollout // DEFAULTS.minibatches,
        n_epochs=DEFAULTS.epochs,
        learning_rate=DEFAULTS.learning_rate,
        ent_coef=0.01,
        policy_kwargs=NETWORKS[network],
        seed=0,
        device=device,
    )
    model.set_logger(Logger(None, []))  # Its default leaves a folder behind.
    model.learn(rollout)
    began = time.perf_counter()
    model.learn(PEER_STEPS, reset_num_timesteps=False)
    return (model.num_timesteps - rollout) / (time.perf_counter() - began)


def our_rate(levels: Any, device: str, steps: int = OUR_STEPS, **options: Any) -> float:
    """As for the peer, all worlds play from the start, and the clock starts after one rollout."""
    marks: list[tuple[int, float]] = []

    def mark(progress: obbyrl.Progress) -> None:
        marks.append((progress.steps, time.perf_counter()))

    with tempfile.TemporaryDirectory() as out:
        obbyrl.train(levels, out, steps=steps, warm_up=0, device=device, watcher=mark, **options)
        return (marks[-1][0] - marks[1][0]) / (time.perf_counter() - marks[1][1])


def compare(contenders: dict[str, Callable[[], float]], repeats: int) -> None:
    """The first contender is the yardstick."""
    rounds = [[measure() for measure in contenders.values()] for _ in range(repeats)]
    rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for name, rate in zip(contenders, rates, strict=True):
        print(f"  {name:42} {rate / 1e6:6.2f} M steps/s {rate / rates[0]:6.2f}×")


def against_baselines(level: str, device: str, repeats: int, worlds: int = DEFAULTS.worlds) -> None:
    print(f"{level}: {worlds:,} worlds, {DEFAULTS.layers} × {DEFAULTS.width} units")
    peers = {
        f"Stable-Baselines3, {network}": partial(baselines_rate, level, network, device, worlds)
        for network in NETWORKS
    }
    ours = partial(our_rate, level, device, worlds=worlds)
    contenders = {
        "obby": ours,
        "obby, bf16 in torch": partial(ours, precision="bf16"),
        "obby, moments": partial(ours, objective="moments"),
        "obby, one thread": partial(ours, threads=1),
    }
    compare(peers | contenders, repeats)


def shared_policy(level: str, device: str, repeats: int) -> None:
    print(f"A shared policy over 16 copies of {level}, so that only the sharing differs")
    scene = load_level(level)
    objectives = ["bonus", "moments", "none", "moments"] * 4
    trains = [Training.model_validate({"objective": {"name": name}}) for name in objectives]
    mixed = [scene.model_copy(update={"train": train}) for train in trains]
    contenders = {
        "one level": partial(our_rate, scene, device),
        "16 levels": partial(our_rate, [scene] * 16, device, shared=True),
        "16 levels, three objectives": partial(our_rate, mixed, device, shared=True),
    }
    compare(contenders, repeats)


def shared_suite(level: str, device: str, repeats: int) -> None:
    print(f"A shared policy over the levels of `{SUITE}`, against as many steps of each alone")
    levels = find_levels([SUITE])

    def one_by_one() -> float:
        return statistics.harmonic_mean(our_rate(each, device, OUR_STEPS // 2) for each in levels)

    together = partial(our_rate, levels, device, OUR_STEPS * 2, shared=True)
    compare({"one by one": one_by_one, f"{len(levels)} levels together": together}, repeats)


def memory(level: str, device: str, repeats: int) -> None:
    print(f"Peak memory over a run of {level}")
    rollouts = 500 * repeats

    def report(progress: obbyrl.Progress) -> None:
        if progress.steps and progress.steps // ROLLOUT % (rollouts // 5) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"  {progress.steps / 1e6:6.1f} M steps: {peak:.0f} MiB")

    with tempfile.TemporaryDirectory() as out:
        obbyrl.train(level, out, steps=rollouts * ROLLOUT, device=device, watcher=report)


def main() -> None:
    studies = {
        "memory": memory,
        "baselines": against_baselines,
        "small": partial(against_baselines, worlds=512),
        "large": partial(against_baselines, worlds=8192),
        "shared": shared_policy,
        "suite": shared_suite,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(studies))
    parser.add_argument("--level", default="lava_field")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.studies or studies:
        studies[name](arguments.level, arguments.device, arguments.repeats)


if __name__ == "__main__":
    main()
