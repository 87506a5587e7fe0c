"""The same level, character and rays in MuJoCo, stepped by its threaded `rollout`."""

import time

import mujoco
import numpy as np
from mujoco import rollout
from numpy.typing import NDArray

from obbydsl.compile.reach import EYE_HEIGHT
from obbydsl.compile.sensors import ray_directions
from obbydsl.scene import Part, Scene
from obbydsl.scene.base import TICKS_PER_SECOND

HEIGHT_CHECK_TICK = 2 * TICKS_PER_SECOND
"""Later some walk off the edge. Those have no contacts, which is in MuJoCo's favour."""


def _numbers(values: object) -> str:
    return " ".join(map(str, np.ravel(values)))


def _box(part: Part) -> str:
    x, y, z = part.rotation
    place = f'pos="{_numbers(part.position)}" euler="{y} {x} {z}"'
    return f'<geom type="box" size="{_numbers(np.divide(part.size, 2))}" {place}/>'


def build_model(scene: Scene) -> mujoco.MjModel:
    """MuJoCo reads its sensors on every tick, so it gets one tick's share of a step's rays."""
    character, spawn = scene.character, scene.spawn
    half = np.array(character.size) / 2
    start = np.add(spawn.position, (0, spawn.size[1] / 2 + half[1], 0))
    boxes = "".join(_box(part) for part in scene.parts)
    rays = ray_directions(scene.sensors)[:: scene.ticks_per_action]
    sites = "".join(
        f'<site name="ray{number}" pos="0 {EYE_HEIGHT * half[1]} 0" zaxis="{_numbers(ray)}"/>'
        for number, ray in enumerate(rays)
    )
    sensors = "".join(
        f'<rangefinder site="ray{number}" cutoff="{scene.sensors.range}"/>'
        for number in range(len(rays))
    )
    return mujoco.MjModel.from_xml_string(f"""<mujoco>
      <compiler eulerseq="yxz"/>
      <size memory="256K"/>
      <option timestep="{1 / TICKS_PER_SECOND}" gravity="0 {-character.gravity} 0"/>
      <default><geom condim="1"/></default>
      <worldbody>{boxes}
        <body pos="{_numbers(start)}">
          <joint name="x" type="slide" axis="1 0 0"/>
          <joint name="y" type="slide" axis="0 1 0"/>
          <joint name="z" type="slide" axis="0 0 1"/>
          <geom type="box" size="{_numbers(half)}" mass="1"/>{sites}
        </body>
      </worldbody>
      <actuator>
        <velocity joint="x" kv="{TICKS_PER_SECOND}"/><motor joint="y"/>
        <velocity joint="z" kv="{TICKS_PER_SECOND}"/>
      </actuator>
      <sensor>{sensors}</sensor>
    </mujoco>""")


def controls(scene: Scene, actions: NDArray[np.int32]) -> NDArray[np.float64]:
    """(worlds, ticks, 3) controls that walk as (steps, worlds, 4) actions say.

    A rollout has no feedback, so it cannot tell when the character is on the ground. A jump is
    given only if there has been time to land since the last.
    """
    character = scene.character
    move, direction, turn, jump = np.moveaxis(actions, -1, 0)
    angle = np.radians(22.5 * np.cumsum(np.take([0, 1, -1], turn), axis=0) + 45 * direction)
    speed = character.walk_speed * move
    walk = np.stack([-np.sin(angle) * speed, np.zeros_like(speed), -np.cos(angle) * speed], axis=-1)
    control = np.repeat(walk, scene.ticks_per_action, axis=0)

    launch = np.sqrt(2 * character.gravity * character.jump_height)
    lands_at = np.zeros(actions.shape[1])
    for step, wants in enumerate(jump):
        tick = step * scene.ticks_per_action
        jumps = (wants == 1) & (lands_at <= tick)
        control[tick, jumps, 1] = launch * TICKS_PER_SECOND
        lands_at[jumps] = tick + 2 * launch / character.gravity * TICKS_PER_SECOND
    return np.ascontiguousarray(control.swapaxes(0, 1))


def check_heights(heights: NDArray[np.floating]) -> None:
    if not np.isfinite(heights).all() or np.median(heights) < -1:
        raise RuntimeError("MuJoCo's characters fell through the floor, so its time means nothing")


def steps_per_second(scene: Scene, actions: NDArray[np.int32], threads: int) -> float:
    model = build_model(scene)
    workspaces = [mujoco.MjData(model) for _ in range(threads)]
    control = controls(scene, actions)
    worlds, ticks, _ = control.shape
    whole = mujoco.mjtState.mjSTATE_FULLPHYSICS
    start = np.zeros((worlds, mujoco.mj_stateSize(model, whole)))
    state = np.ones((worlds, ticks, start.shape[1]))
    readings = np.ones((worlds, ticks, model.nsensordata))
    with rollout.Rollout(nthread=threads) as pool:
        began = time.perf_counter()
        pool.rollout(model, workspaces, start, control, state=state, sensordata=readings)
        seconds = time.perf_counter() - began
    check_heights(state[:, HEIGHT_CHECK_TICK, 2])
    return worlds * len(actions) / seconds
