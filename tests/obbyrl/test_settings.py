import pytest

import obbyrl
from obbydsl.errors import UsageError
from obbydsl.scene import Scene, Training
from small_runs import STROLL, stroll


@pytest.fixture
def plan(tmp_path):
    def create(trains, toml=None, shared=False, **flags):
        for name, train in trains.items():
            (tmp_path / f"{name}.obby").write_text(f"{STROLL}train {{ {train} }}")
        config = None if toml is None else tmp_path / "study.toml"
        if config:
            config.write_bytes(toml.encode())
        out = tmp_path / "run"
        obbyrl.create_run(tmp_path, out, config=config, settings=flags, shared=shared)
        return obbyrl.Run.open(out).manifest.policies

    return create


def test_flags_beat_the_file_which_beats_the_level(plan):
    trains = {"a": "steps: 1, epochs: 2, width: 3, clip: 0.4", "b": ""}
    toml = "\ufeffsteps = 10\r\nepochs = 20\r\nwidth = 30\r\n[levels.a]\r\nwidth = 31\r\nsteps = 11"
    a, b = (policy.settings for policy in plan(trains, toml, steps=100))
    assert (a.steps, a.epochs, a.width, a.clip, a.horizon) == (100, 20, 31, 0.4, Training().horizon)
    assert (b.width, b.clip) == (30, Training().clip)
    assert a.model_fields_set == set(Training.model_fields) - {"objective"}


def test_an_objective_is_replaced_whole_and_saved_with_its_defaults(plan):
    own = "objective moments { order: 2, weight: 3 }"
    toml = "[levels.b.objective]\nname = 'moments'\norder = 3"
    (policy,) = plan({"a": own, "b": own}, toml, shared=True)
    a, b = (level.objective.parameters for level in policy.levels)
    assert (a["order"], a["weight"], a["prior"]) == (2, 3, "exponential")
    assert (b["order"], b["weight"]) == (3, 0.1)


def test_a_shared_policy_needs_its_levels_to_agree(plan):
    trains = {"a": "width: 8, steps: 5", "b": "width: 9, steps: 7", "c": ""}
    with pytest.raises(UsageError, match="one `width`, but it is 8 in a, 9 in b"):
        plan(trains, shared=True)
    assert plan(trains, shared=True, width=10)[0].settings.steps == 7


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("epocs = 2", r"study\.toml: there is no setting `epocs`; did you mean `epochs`"),
        ("[levels.a]\nworlds = 0", r"\[levels\.a\]: `worlds`: input should be greater"),
        ("[levels.z]\nworlds = 1", "there is no level `z`"),
        ("levels = ['a']", "a table for each level"),
        ("objective = 'bonus:wait=1'", "no parameter `wait`"),
        ("objective = 3", "`objective`"),
        ("[objective]\nweight = 1", "`name`"),
        ("steps = ", "not valid TOML"),
        ("worlds = 1000000\nhorizon = 4000", "over the limit"),
    ],
)
def test_a_wrong_file_names_its_fault_and_nothing_is_written(plan, tmp_path, toml, message):
    with pytest.raises(UsageError, match=message):
        plan({"a": ""}, toml)
    assert not (tmp_path / "run").exists()


def test_json_keeps_what_a_level_gave_apart_from_defaults():
    scene = stroll(f"train {{ horizon: {Training().horizon} }}")
    assert Scene.model_validate_json(scene.model_dump_json()).train.model_fields_set == {"horizon"}
