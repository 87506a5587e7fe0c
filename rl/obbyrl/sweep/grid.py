"""What a sweep covers, from flags or from the `[sweep]` table of an experiment file."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from obbydsl.errors import UsageError
from obbydsl.lookup import exists
from obbydsl.ranges import MAX_VARIANTS, parse_range
from obbyrl.settings import check_settings, read_toml

MAX_RUNS = 10_000

Axes = Mapping[str, Sequence[Any]]
"""The values to try, by name."""


@dataclass(frozen=True)
class Grid:
    levels: Sequence[str | Path] = ()
    settings: Axes = field(default_factory=dict)
    """Any of a `train` block, `objective` and `seed` among them."""
    params: Axes = field(default_factory=dict)
    variants: Sequence[int] = (0,)
    """Each run trains on all of these."""
    shared: bool = False
    """Whether a run is one policy for all the levels, or one level's."""
    config: Path | None = None
    """An experiment file, whose settings hold where the grid has no axis."""


def combinations(axes: Axes) -> Iterator[dict[str, Any]]:
    for name, values in axes.items():
        if isinstance(values, str) or not values:
            raise UsageError(f"`{name}` needs a list of one or more values to sweep over")
    check_run_count(math.prod(map(len, axes.values())))
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def check_run_count(count: int) -> None:
    if count > MAX_RUNS:
        raise UsageError(f"the sweep has {count:,} runs or more, over the limit of {MAX_RUNS:,}")


def parse_numbers(given: object, where: str, limit: int = MAX_RUNS) -> list[int]:
    """Whole numbers from a list or from text, where `A..B` stands for a range, with B."""
    numbers: list[int] = []
    for item in given if isinstance(given, list) else str(given).split(","):
        some = parse_range(str(item))
        if not some:
            raise UsageError(f"{where}: expected a number or A..B with A <= B, not `{item}`")
        if len(numbers) + len(some) > limit:
            raise UsageError(f"{where}: that is more than the limit of {limit:,}")
        numbers += some
    return list(dict.fromkeys(numbers))


def read_grid(path: Path) -> Grid:
    """An experiment file's grid. Its levels are beside the file, or else bundled."""
    table, where = read_toml(path).get("sweep", {}), f"{path}: [sweep]"
    if not isinstance(table, dict):
        raise UsageError(f"{path}: `sweep` must be a table, as in [sweep]")
    levels, params = _listed(table.pop("levels", [])), table.pop("params", {})
    shared = table.pop("shared", False)
    variants = parse_numbers(table.pop("variants", 0), f"{where}: `variants`", MAX_VARIANTS)
    if not all(isinstance(level, str) for level in levels):
        raise UsageError(f'{where}: `levels` is a list of names or paths, as in ["starter"]')
    if not isinstance(params, dict):
        raise UsageError(f"{where}: `params` must be a table, as in [sweep.params]")
    if not isinstance(shared, bool):
        raise UsageError(f"{where}: `shared` is true or false")
    return Grid(
        levels=[beside if exists(beside := path.parent / level) else level for level in levels],
        settings={name: _checked_axis(name, values, where) for name, values in table.items()},
        params={name: _listed(values) for name, values in params.items()},
        variants=variants,
        shared=shared,
        config=path,
    )


def _checked_axis(name: str, given: object, where: str) -> list[Any]:
    values = parse_numbers(given, f"{where}: `seed`") if name == "seed" else _listed(given)
    for value in values:
        check_settings({name: value}, where)
    return values


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
