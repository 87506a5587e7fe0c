"""The simulator's speed: against MuJoCo, as levels grow, and through each adapter.

python -m benchmarks.simulation [mujoco] [scaling] [adapters] [build] [--device DEVICE]

Each comparison takes turns between its sides, and reports their medians.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import warp as wp
from numpy.typing import NDArray

from obbydsl import load_level
from obbydsl.scene import Move, Part, Scene, Spin
from obbydsl.sim import ACTION_SIZES, Simulator
from obbydsl.sim.device import resolve_device, usable_cores

ROUNDS = 5
STEPS = 120
WORLDS = 4096
GPU_WORLDS = (4096, 65_536)

Rate = Callable[[], float]


def random_actions(worlds: int, steps: int = STEPS) -> NDArray[np.int32]:
    """Random, but more often forward than not, so that characters get out among the parts."""
    rng = np.random.default_rng(0)
    actions = rng.integers(0, ACTION_SIZES, (steps, worlds, 4), dtype=np.int32)
    onward = rng.random((steps, worlds)) < 0.6
    actions[onward, :3] = (1, 0, 0)
    return actions


def medians(rates: dict[str, Rate]) -> dict[str, float]:
    rounds = [{name: rate() for name, rate in rates.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(each[name] for each in rounds) for name in rates}


def timed(reset: Callable[[], Any], step: Callable[[Any], Any], actions: Any, worlds: int) -> Rate:
    def rate() -> float:
        reset()
        wp.synchronize()
        began = time.perf_counter()
        for action in actions:
            step(action)
        wp.synchronize()
        return len(actions) * worlds / (time.perf_counter() - began)

    return rate


def raw_rate(scene: Scene, worlds: int, device: str, threads: int | None = None) -> Rate:
    """Recorded launches on actions that are already on the device, as a learner uses them."""
    simulator = Simulator(scene, worlds, device=device, threads=threads)
    actions = wp.array(random_actions(worlds), dtype=wp.int32, device=simulator.device)
    launches = [simulator.bind(actions[step], simulator.outputs) for step in range(STEPS)]
    return timed(simulator.reset, lambda launch: launch(), launches, worlds)


def show(rates: dict[str, float], reference: str) -> None:
    for name, rate in rates.items():
        print(f"  {name:<42}{rate / 1e6:>9.3f} M steps/s {rate / rates[reference]:>8.2f}×")


def against_mujoco(device: str) -> None:
    from benchmarks import mujoco_peer

    scene, cores = load_level("lava_field"), usable_cores()
    actions = random_actions(1024)
    print(f"The lava field with {scene.sensors.rays} rays a step, on {cores} cores")
    rates = {
        "MuJoCo rollout": lambda: mujoco_peer.steps_per_second(scene, actions, cores),
        "obby": raw_rate(scene, WORLDS, "cpu"),
        "obby, one CPU thread": raw_rate(scene, WORLDS, "cpu", threads=1),
    }
    show(medians(rates), "MuJoCo rollout")
    if resolve_device(device).is_cuda:
        against_mujoco_warp(scene, device)


def against_mujoco_warp(scene: Scene, device: str) -> None:
    from benchmarks.mujoco_warp_peer import Peer

    for worlds in GPU_WORLDS:
        print(f"The same on a GPU, with {worlds:,} worlds")
        peer = Peer(scene, random_actions(worlds), resolve_device(device))
        rates = {"MuJoCo Warp": peer.steps_per_second, "obby": raw_rate(scene, worlds, device)}
        show(medians(rates), "MuJoCo Warp")


def stepping_stones(count: int, moving: float) -> Scene:
    """A square field of turned blocks, 12 studs apart, over a floor. The spawn is in its middle."""
    rng = np.random.default_rng(1)
    side = math.ceil(math.sqrt(count))
    lattice = [(x - side // 2 + 0.5, z - side // 2 + 0.5) for x in range(side) for z in range(side)]
    lattice.sort(key=lambda place: math.hypot(*place))
    parts = [
        Part(name="floor", spawn=True, position=(0, 0, 0), size=(12 * side, 1, 12 * side)),
        Part(name="goal", goal=True, position=(6 * side, 1, 6 * side), size=(2, 1, 2)),
    ]
    for number, (x, z) in enumerate(lattice[: count - 2]):
        position = (12 * x, rng.uniform(1, 3), 12 * z)
        motion = Spin(pivot=position, duration=4) if number % 8 else Move(by=(6, 2, 0), duration=4)
        stone = Part(
            name=f"stone{number}",
            position=position,
            size=(5, 2, 5),
            rotation=(0, rng.uniform(0, 90), 0),
            kill=number % 5 == 4,
            motions=(motion,) if number % 4 < 4 * moving else (),
        )
        parts.append(stone)
    return Scene(parts=tuple(parts))


def scaling(device: str) -> None:
    print("Levels of equal local density")
    rates = {
        f"{count:,} parts{', a quarter moving' * bool(moving)}": raw_rate(
            stepping_stones(count, moving), WORLDS, device
        )
        for count, moving in ((20, 0), (2000, 0), (2000, 0.25), (30_000, 0))
    }
    show(medians(rates), "20 parts")


def adapters(device: str) -> None:
    import torch

    from obbyrl.adapters.tensors import TensorEnv

    scene = load_level("lava_field")
    for worlds in (1, 256, WORLDS, 65_536):
        print(f"The lava field, {worlds:,} worlds")
        actions = random_actions(worlds)
        wide = actions.astype(np.int64)  # As Gymnasium's spaces give them.
        rates = {"raw": raw_rate(scene, worlds, device)}
        for mode in ("next_step", "same_step"):
            options = {"level": scene, "device": device, "autoreset_mode": mode}
            env = gymnasium.make_vec("obbydsl:Obby-v0", worlds, **options)
            rates[f"gymnasium.make_vec, {mode}"] = timed(env.reset, env.step, wide, worlds)
        tensors = TensorEnv(scene, worlds, device=device)
        on_device = torch.from_numpy(actions).to(tensors.actions.device).unbind()
        rates["TensorEnv"] = timed(tensors.reset, tensors.step, on_device, worlds)
        if worlds == 1:
            single = gymnasium.make("obbydsl:Obby-v0", level=scene)
            rates["gymnasium.make"] = timed(single.reset, single.step, wide[:, 0], 1)
        show(medians(rates), "raw")


def build(device: str) -> None:
    print("A whole process that builds a simulator, from an empty kernel cache and then again")
    levels = {
        "boxes": "block { ahead: 4 }",
        "every feature": "ball { ahead: 4, spin { period: 4s } }\ncrate { on: here }",
    }
    for name, parts in levels.items():
        with tempfile.TemporaryDirectory() as cache:
            seconds = []
            for gap in (4, 5):
                text = f"spawn\n{parts}\ngoal {{ ahead: {gap} }}"
                code = "import obbydsl, obbydsl.sim\n"
                code += f"obbydsl.sim.Simulator(obbydsl.parse_level({text!r}), device={device!r})"
                began = time.perf_counter()
                environment = os.environ | {"WARP_CACHE_PATH": cache}
                subprocess.run([sys.executable, "-c", code], env=environment, check=True)
                seconds.append(time.perf_counter() - began)
        print(f"  {name}: {seconds[0]:.1f} s cold, {seconds[1]:.2f} s after editing a number")


def main() -> None:
    studies = {
        "mujoco": against_mujoco,
        "scaling": scaling,
        "adapters": adapters,
        "build": build,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(studies))
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    for name in arguments.studies or studies:
        studies[name](arguments.device)


if __name__ == "__main__":
    main()
