import math

from obbydsl import parse_level
from obbydsl.scene import ObjectiveChoice, Training
from obbyrl.exploration import Exploration, explored_cells
from obbyrl.ppo.tasks import Task
from obbyrl.ppo.trainer import Trainer
from small_runs import SMALL, STROLL, stroll


def test_each_levels_cells_are_those_of_its_own_worlds():
    moved = parse_level(STROLL.replace("spawn {", "spawn { at: (-500, 0, 300),"))
    families = [(stroll(),), (moved,), (stroll(), stroll())]
    tasks = [Task("level", scenes, ObjectiveChoice(name="bonus")) for scenes in families]
    trainer = Trainer(tasks, Training(**SMALL), device="cpu", threads=1)
    exploration, expected = Exploration([0, 1]), {}
    for _ in range(5):
        trainer.iterate()
        positions = trainer.simulator.outputs.position.numpy()
        exploration.record(positions.reshape(trainer.layout.shards, 3, -1, 3), trainer.steps)
        for x, _, z in positions:
            if x < -100:
                centre = (2 * math.floor(x / 2) + 1, 2 * math.floor(z / 2) + 1)
                expected.setdefault(centre, trainer.steps)

    found = explored_cells(exploration.save(), 1)
    assert {(x, z): step for x, z, step in found} == expected
    assert len(set(expected.values())) > 1
    assert (exploration.count(1), exploration.count(2)) == (len(expected), None)
