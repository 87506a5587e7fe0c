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
    given = [level] if isinstance(level, OneLevel) else list(level)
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
