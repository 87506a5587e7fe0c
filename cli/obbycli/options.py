"""The arguments and options that commands share, and their parsers."""

from typing import Annotated

import typer

from obbydsl.errors import UsageError
from obbydsl.ranges import MAX_VARIANTS, parse_range

LevelArgument = Annotated[
    str, typer.Argument(metavar="LEVEL", help="A .obby file, a compiled scene or a bundled level.")
]
LevelsArgument = Annotated[
    list[str],
    typer.Argument(metavar="LEVEL_OR_SUITE...", help="Levels, folders of them, or bundled suites."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Override a `param`. May be repeated."),
]
VariantOption = Annotated[
    int, typer.Option("--variant", metavar="N", min=0, help="Which random variant to build.")
]
VariantsOption = Annotated[
    str | None,
    typer.Option("--variants", metavar="A..B", help="The random variants from A to B, with B."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
DeviceOption = Annotated[
    str, typer.Option("--device", metavar="DEVICE", help="auto, cpu, cuda or cuda:N.")
]
SeedOption = Annotated[
    int, typer.Option("--seed", metavar="N", min=0, max=2**31 - 1, help="The random seed.")
]


def parse_params(assignments: list[str] | None) -> dict[str, object]:
    """The `params` of `load_level` from `--set`. The level reads each text as its param's type."""
    params: dict[str, object] = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not (name.strip() and equals):
            raise UsageError(f"--set takes NAME=VALUE, as in `--set gap=7`, not `{assignment}`")
        params[name.strip()] = value.strip()
    return params


def parse_variants(variants: str | None, variant: int = 0) -> range:
    """The variants that `--variants A..B` names, or else the one of `--variant`."""
    if variants is None:
        return range(variant, variant + 1)
    if variant:
        raise UsageError("give either --variant or --variants, not both")
    numbers = parse_range(variants)
    if not numbers:
        raise UsageError(f"--variants takes A..B with A <= B, as in 0..9, not `{variants}`")
    if len(numbers) > MAX_VARIANTS:
        raise UsageError(f"--variants {variants} is more than the limit of {MAX_VARIANTS:,}")
    return numbers
