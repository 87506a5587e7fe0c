"""The levels and the arithmetic of `benchmarks.interfaces`."""

from operator import attrgetter

import pytest

from benchmarks.interfaces.levels import KINDS, Sample
from benchmarks.interfaces.tables import Case, table
from benchmarks.interfaces.worker import Cost
from obbydsl import load_level


@pytest.mark.parametrize("kind", KINDS)
def test_a_level_has_the_parts_that_were_asked_for(tmp_path, kind):
    sample = Sample(tmp_path, kind, 50)
    assert len(load_level(sample.level()).parts) == 50
    assert load_level(sample.short_level()).time_limit == 10


def test_growth_is_for_ten_times_the_input_in_the_worst_kind():
    seconds = {("flat", 10): 0.002, ("flat", 1000): 0.2, ("tower", 10): 0.001, ("tower", 1000): 0.4}
    results = {Case("check", *key): Cost(time, 0.0, 50.0) for key, time in seconds.items()}
    rows = table(results, "parts", attrgetter("seconds"), False, {}).splitlines()
    assert rows[2] == "| check | 2 ms, 50 MB | 400 ms, 50 MB | 20.0× |"
