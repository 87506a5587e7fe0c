"""Whatever a scene holds, it gets a network, and any path through it gets one of its routes."""

import numpy as np
import pytest

from obbydsl import Part, Scene
from obbydsl.routes import RouteLabeller
from obbydsl.scene import Bounce, Character, JumpPad, Move, Spin, Teleport

EXTRAS = [
    *[{}] * 6,
    {"kill": True},
    {"solid": False},
    {"goal": True},
    {"shape": "wedge"},
    {"shape": "truss"},
    {"shape": "ball", "size": (5, 5, 5)},
    {"shape": "cylinder", "size": (9, 1, 9)},
    {"size": (3, 14, 3)},
    {"bounce": Bounce()},
    {"jump_pad": JumpPad(height=0)},
    {"teleport": Teleport(to="3")},
    {"motions": (Move(by=(5, 3, 0), duration=4),)},
    {"motions": (Spin(pivot=(0, 0, 0), duration=60),)},
]


def jumble(seed):
    rng = np.random.default_rng(seed)
    parts = []
    for number in range(rng.integers(4, 30)):
        fields = {
            "position": (rng.integers(-25, 25), rng.integers(0, 4) ** 2, rng.integers(-25, 25)),
            "size": (rng.integers(1, 24), 1, rng.integers(1, 24)),
            "rotation": rng.choice([0, 30, 90], 3, p=[0.8, 0.1, 0.1]).tolist(),
            **EXTRAS[rng.integers(len(EXTRAS))],
            **{0: {"spawn": True}, 1: {"goal": True}}.get(number, {}),
        }
        parts.append(Part(name=str(number), **fields))
    return Scene(parts=parts, character=Character(jump_height=rng.choice([0, 7.2, 7.2, 20])))


@pytest.mark.parametrize("first_seed", [0, 40, 80])
def test_every_path_through_a_jumble_of_parts_has_one_of_its_routes(first_seed):
    for seed in range(first_seed, first_seed + 40):
        scene = jumble(seed)
        labeller = RouteLabeller(scene)
        routes = labeller.candidates(2000)
        assert len(set(routes)) == len(routes) > 0, seed
        grounds = np.random.default_rng(seed).integers(len(scene.parts), size=(5, 12))
        centres = np.array([part.position for part in scene.parts])
        labels = labeller.label_all((centres[ground], ground) for ground in grounds)
        assert len(routes) == 2000 or set(labels) <= set(routes), seed
