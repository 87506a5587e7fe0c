"""The bundled levels hold to their `expect` statements, and the suites to what they promise."""

from typing import get_args

import pytest

from obbydsl import find_level, find_levels, load_level, load_levels, open_level
from obbydsl.elaborate.catalog import BEHAVIOURS
from obbydsl.lookup import bundled_suites
from obbydsl.scene.part import Shape
from obbydsl.solve import check_expectations

LEAST_LEVELS = {"starter": 6, "classic": 12, "routes": 5, "hard": 6, "procedural": 3, "explore": 2}
LEVELS = [f"{suite}/{path.stem}" for suite, paths in bundled_suites().items() for path in paths]
FAMILIES = [level for level in LEVELS if level.startswith("procedural/")]
STEPS = {"route": 10_000_000, "routes": 10_000_000, "no_route": 1_000_000}
"""A search that finds nothing spends its whole budget. `obby test` gives it ten times this."""


def failures(scene):
    findings = []
    for claim in scene.expectations:
        alone = scene.model_copy(update={"expectations": (claim,)})
        findings += check_expectations(alone, steps=STEPS[claim.kind])
    return [f"{each.claim}: {each.message}" for each in findings if not each.passed]


def test_the_suites_are_complete():
    sizes = {suite: len(paths) for suite, paths in bundled_suites().items()}
    assert sizes.keys() == LEAST_LEVELS.keys()
    assert all(sizes[suite] >= least for suite, least in LEAST_LEVELS.items())


def test_a_bare_name_finds_each_level():
    for path in find_levels(LEAST_LEVELS):
        assert find_level(path.stem) == path


@pytest.mark.parametrize("level", LEVELS)
def test_a_level_is_described_and_free_of_warnings(level):
    assert find_level(level).read_text(encoding="utf-8").startswith("# ")
    assert [each.render() for each in open_level(level).check().diagnostics] == []


@pytest.mark.parametrize("level", LEVELS)
def test_a_level_meets_its_expectations(level):
    scene = load_level(level)
    assert "route" in [claim.kind for claim in scene.expectations]
    assert failures(scene) == []


@pytest.mark.parametrize("difficulty", [0, 0.5, 1])
@pytest.mark.parametrize("family", FAMILIES)
def test_variants_differ_and_can_be_beaten(family, difficulty):
    scenes = load_levels([family], params={"difficulty": difficulty}, variants=range(1, 4))
    layouts = {tuple(part.position for part in scene.parts) for scene in scenes}
    assert len(layouts) == len(scenes)
    assert [failures(scene) for scene in scenes] == [[], [], []]


@pytest.mark.parametrize("family", FAMILIES)
def test_difficulty_lengthens_a_family(family):
    easy, hard = (load_level(family, params={"difficulty": each}) for each in (0, 1))
    assert len(easy.parts) < len(hard.parts)


def test_classic_uses_every_shape_and_behaviour():
    parts = [part for scene in load_levels(["classic"]) for part in scene.parts]
    used = {type(motion).__name__.lower() for part in parts for motion in part.motions}
    used |= {name for name in BEHAVIOURS for part in parts if getattr(part, name, None)}
    assert used == set(BEHAVIOURS)
    assert {part.shape for part in parts} == set(get_args(Shape))
    assert any(part.pushable for part in parts)


def test_ten_stages_take_at_most_forty_lines():
    stages = 1 + sum(bool(part.checkpoint) for part in load_level("ten_stages").parts)
    assert stages == 10
    assert len(find_level("ten_stages").read_text(encoding="utf-8").splitlines()) <= 40
