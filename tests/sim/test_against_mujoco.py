"""Contacts and rays on random scenes, against an independent library."""

import math

import numpy as np
import pytest
from pytest import approx

from driving import simulator
from mujoco_oracle import Oracle
from obbydsl.compile.sensors import pixel_directions, ray_directions
from obbydsl.scene import Camera, Part, Scene, Sensors
from obbydsl.sim import Timeline
from random_levels import TOLERANCE, gaps_to_solids, random_geometry, random_level, wandering


@pytest.mark.parametrize("seed", range(60))
def test_the_gap_has_the_true_sign_and_never_overstates(seed):
    rng = np.random.default_rng(seed)
    part = Part(name="part", **random_geometry(rng, spread=1))
    far = Part(name="far", position=(0, 500, 0), size=(1, 1, 1), spawn=True, goal=True)
    scene = Scene(parts=(part, far))
    oracle, sim = Oracle(scene), simulator([scene], 60)

    # Bisect with our gap, from inside the part outward, to land on what we take for its surface.
    inside = np.add(part.position, rng.uniform(-0.9, 0.9, (60, 3)))
    outside = (
        inside + 20 * (ways := rng.normal(size=(60, 3))) / np.linalg.norm(ways, axis=1)[:, None]
    )
    saved = sim.save()
    saved.characters["origin"] = 0
    for _ in range(18):
        saved.characters["position"] = middle = (inside + outside) / 2
        sim.restore(saved)
        clear = (gaps := gaps_to_solids(sim))[:, None] > 0
        inside, outside = np.where(clear, inside, middle), np.where(clear, middle, outside)
        if _ in (2, 17):
            true = np.array([oracle.distances(centre - (0, 2.6, 0))[0] for centre in middle])
            assert np.all(np.minimum(gaps, 2) <= true + 2e-3)
    assert true == approx(0, abs=3e-3)


@pytest.mark.parametrize("seed", range(6))
def test_a_wanderer_rests_on_its_ground_and_is_inside_nothing(seed):
    scene = random_level(seed)
    oracle, sim = Oracle(scene), simulator([scene], 8, auto_reset="next_step")
    grounded = 0
    for step, actions in enumerate(wandering(seed, 8, 240)):
        out = sim.step(actions).numpy()
        for world in np.flatnonzero(out.outcome == 0) if step % 6 == 0 else ():
            oracle.pose(sim.poses(world))
            distances = oracle.distances(out.position[world])
            assert distances.min() > -TOLERANCE
            if out.ground[world] >= 0:
                grounded += 1
                assert distances[out.ground[world]] < 0.06
    assert grounded > 20


@pytest.mark.parametrize("seed", range(4))
def test_rays_and_depth_pixels(seed):
    sensors = Sensors(
        rays=37, pitches=(20, 0, -30, -90), range=25, camera=Camera(width=5, height=3)
    )
    scene = random_level(seed).model_copy(update={"sensors": sensors})
    oracle, sim = Oracle(scene), simulator([scene], 12)
    for actions in wandering(seed, 12, 50):
        out = sim.step(actions).numpy()
    columns = sim.compiled.observation.columns
    directions = np.vstack([ray_directions(sensors), pixel_directions(sensors.camera)])
    characters = sim.save().characters
    for world, character in enumerate(characters):
        oracle.pose(sim.poses(world))
        eye = character["origin"] + character["position"] + (0, 0.4 * scene.character.size[1], 0)
        angle = math.radians(22.5 * character["heading"])
        sine, cosine = math.sin(angle), math.cos(angle)
        turned = directions @ np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])
        distances, hazards = zip(*(oracle.ray(eye, way, 25) for way in turned), strict=True)
        row = out.observation[world]
        seen = np.concatenate([row[columns["ray_distances"]], row[columns["depth"]]])
        assert seen * 25 == approx(distances, abs=5e-3)
        assert row[columns["ray_hazards"]].tolist() == list(hazards[:37])


def test_rotations_follow_the_order_y_x_z():
    scene = random_level(0, lively=False)
    theirs = Oracle(scene).data.xmat[1:-1].reshape(-1, 3, 3)
    assert Timeline(scene).at(0).rotations == approx(theirs, abs=1e-6)
