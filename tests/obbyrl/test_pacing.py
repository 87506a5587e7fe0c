import numpy as np
import pytest

import obbyrl
from obbydsl.scene import ObjectiveChoice, Training
from obbyrl.ppo.pacing import Pacing
from obbyrl.ppo.tasks import Task
from obbyrl.ppo.trainer import Trainer
from obbyrl.runs.checkpoints import read_checkpoint
from small_runs import stroll


def test_steps_and_rollouts_by_hand():
    pacing = Pacing.of(Training(worlds=4096, horizon=10, warm_up=12_000), 1, False)
    assert [pacing.steps_in(n) for n in range(6)] == [0, 5120, 10240, 15360, 56320, 97280]
    steps = (0, 1, 5120, 15360, 15361, 56320, 56321)
    assert [pacing.rollouts_for(each) for each in steps] == [0, 1, 1, 3, 4, 4, 5]
    assert [pacing.layout_of(n).worlds for n in (2, 3)] == [512, 4096]


@pytest.mark.parametrize(
    ("settings", "levels"), [({"warm_up": 0}, 1), ({"worlds": 256}, 1), ({}, 2)]
)
def test_with_no_warm_up_every_rollout_is_whole(settings, levels):
    settings = Training(**settings)
    pacing = Pacing.of(settings, levels, False)
    assert pacing.steps_in(3) == 3 * settings.worlds * settings.horizon


def test_the_warm_up_goes_through_every_variant():
    scenes = tuple(stroll().model_copy(update={"variant": number}) for number in range(512))
    task = Task("a", scenes, ObjectiveChoice(name="none"))
    trainer, seen = Trainer([task], Training(worlds=512, horizon=2), device="cpu"), set()
    for _ in range(2):
        trainer.iterate()
        seen |= set(trainer.simulator.batch.levels.numpy()[:256])
    assert len(seen) == 512


@pytest.mark.parametrize("objective", ["bonus", "routes", "routes:search=false", "disagreement"])
@pytest.mark.parametrize("crash_at", [3072, 6144])
def test_resuming_in_the_warm_up_or_after_it_is_exact(tmp_path, objective, crash_at):
    options = {"worlds": 512, "horizon": 4, "warm_up": 4096, "steps": 10_240, "width": 16}
    options |= {"objective": objective, "device": "cpu"}
    seen = []

    def crash(progress):
        if progress.steps == crash_at:
            raise InterruptedError

    obbyrl.train(stroll(), tmp_path / "a", watcher=seen.append, **options)
    with pytest.raises(InterruptedError):
        obbyrl.train(stroll(), tmp_path / "b", watcher=crash, **options)
    obbyrl.resume(tmp_path / "b", device="cpu")
    assert [each.steps // 1024 for each in seen] == [0, 1, 2, 3, 4, 6, 8, 10]
    whole, broken = (read_checkpoint(next(tmp_path.glob(f"{n}/**/latest.*"))) for n in "ab")
    np.testing.assert_equal(whole.arrays, broken.arrays)
