import pytest

from obbydsl import load_level, parse_level
from obbydsl.routes import RouteLabeller
from obbydsl.routes.counting import count_routes

GATED = """
spawn { at: (0, 0, 0), size: (40, 1, 60) }
gate left { at: (-10, 4, -10), size: (20, 8, 1) }
gate right { at: (10, 4, -10), size: (20, 8, 1) }
goal { at: (0, 0, -34) }
"""


@pytest.mark.parametrize(("limit", "count"), [(48, 48), (47, None)])
def test_the_lava_field_has_48_routes(limit, count):
    assert count_routes(RouteLabeller(load_level("lava_field")), limit) == count


def test_gates_count_as_either_or_neither():
    assert count_routes(RouteLabeller(parse_level(GATED)), 10) == 3
