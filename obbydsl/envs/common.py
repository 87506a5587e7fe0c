"""What the environments share: choosing levels, and the form of observations."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from obbydsl.compile import ObservationLayout
from obbydsl.errors import UsageError
from obbydsl.load import load_levels
from obbydsl.scene import Scene
from obbydsl.sim import ACTION_SIZES
from obbydsl.sim.kernels.observe import LIMIT

DEFAULT_LEVEL = "lava_field"

OneLevel = str | Path | Scene
Levels = OneLevel | Sequence[OneLevel]


def gather_scenes(
    level: Levels,
    params: Mapping[str, object] | None = None,
    variant: int = 0,
    variants: Iterable[int] | None = None,
) -> list[Scene]:
    """The scenes of a level, a suite, a `Scene`, or a list of any of those."""
    if variant and variants is not None:
        raise UsageError("give either `variant` or `variants`, not both")
    if not isinstance(variants, Iterable | None):
        raise UsageError(f"`variants` must list numbers, as range(10) does; {variants!r} does not")
    given = [level] if isinstance(level, str) or not isinstance(level, Sequence) else list(level)
    if not all(isinstance(each, OneLevel) for each in given):
        raise UsageError(f"`level` must be a name, a path, a Scene or a list of them: {level!r}")
    built = [each for each in given if isinstance(each, Scene)]
    if not built:
        names = [each for each in given if not isinstance(each, Scene)]
        return load_levels(
            names, params=params, variants=[variant] if variants is None else variants
        )
    if len(built) < len(given):
        raise UsageError("`level` must hold only scenes, or only names and paths")
    if params or variant or variants is not None:
        raise UsageError("a Scene is already built, so it takes no params or variants")
    return built


def action_space() -> spaces.MultiDiscrete[Any]:
    return spaces.MultiDiscrete(list(ACTION_SIZES))


def observation_space(layout: ObservationLayout) -> spaces.Space[Any]:
    vector = spaces.Box(-LIMIT, LIMIT, (layout.columns["depth"].start,), np.float32)
    if layout.image_shape is None:
        return vector
    return spaces.Dict(depth=spaces.Box(0.0, 1.0, layout.image_shape, np.float32), vector=vector)


def shaped(layout: ObservationLayout, rows: Any) -> Any:
    """Views of an array or a tensor of observations, as `observation_space` describes them."""
    if layout.image_shape is None:
        return rows
    split = layout.columns["depth"].start
    depth = rows[..., split:].reshape((*rows.shape[:-1], *layout.image_shape))
    return {"depth": depth, "vector": rows[..., :split]}
