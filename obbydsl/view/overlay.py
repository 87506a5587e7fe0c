"""What can be drawn over a level: paths in colours, and spots, with the key to them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from obbydsl.errors import UsageError
from obbydsl.view.palette import Color, rgba
from obbydsl.view.solids import Points

PATH_COLORS = (
    *("#2447d6", "#c2189b", "#009e73", "#7b3ff2", "#00a6d6"),
    *("#d6a100", "#1d2433", "#8c564b", "#f0649b", "#6a8f00"),
)
"""None is the colour of lava or of a floor."""
SPOT_COLOR = "#5b6478"
COLORMAP = "viridis"
MAX_LEGEND_ROWS = 10


class Scale(NamedTuple):
    """The meaning of the ends of `COLORMAP`."""

    title: str
    low: float
    high: float


@dataclass(frozen=True)
class Overlay:
    """Paths are (n, 3) positions of the character's feet. Make one with a class method."""

    paths: tuple[Points, ...] = ()
    colors: tuple[Color, ...] = ()
    legend: tuple[tuple[str, Color], ...] = ()
    scale: Scale | None = None
    spots: Points = field(default_factory=lambda: np.zeros((0, 3)))
    """Single places, such as those that can be reached."""

    @classmethod
    def of(cls, paths: Paths, colors: Sequence[Any] | None = None) -> Overlay:
        """All in one colour, or each in its own, given in any form that Matplotlib takes."""
        if isinstance(paths, Overlay):
            return paths
        if colors is None:
            return cls(_checked(paths, paths), (rgba(PATH_COLORS[0]),) * len(paths))
        from matplotlib.colors import to_rgba

        return cls(_checked(paths, colors), tuple(map(to_rgba, colors)))

    @classmethod
    def by_label(cls, paths: Sequence[ArrayLike], labels: Sequence[object]) -> Self:
        """A colour for each label, such as a route's name. The commonest label comes first."""
        counts = Counter(map(str, labels)).most_common()
        key = {name: rgba(PATH_COLORS[n % len(PATH_COLORS)]) for n, (name, _) in enumerate(counts)}
        legend = [(f"{name} ({n})" if counts[0][1] > 1 else name, key[name]) for name, n in counts]
        if len(legend) > MAX_LEGEND_ROWS:
            rest = f"and {len(legend) - MAX_LEGEND_ROWS} more"
            legend[MAX_LEGEND_ROWS:] = [(rest, rgba(PATH_COLORS[0], 0.0))]
        colors = tuple(key[str(label)] for label in labels)
        return cls(_checked(paths, labels), colors, tuple(legend))

    @classmethod
    def by_value(cls, paths: Sequence[ArrayLike], values: ArrayLike, title: str = "") -> Self:
        """Colours along a scale, such as the training time."""
        from matplotlib import colormaps

        numbers = np.asarray(values, dtype=float).ravel()
        if not np.isfinite(numbers).all():
            raise UsageError("the values that colour paths must be finite")
        checked = _checked(paths, list(numbers))
        if not checked:
            return cls()
        scale = Scale(title, float(numbers.min()), float(numbers.max()))
        shares = (numbers - scale.low) / (scale.high - scale.low or 1.0)
        return cls(checked, tuple(map(tuple, colormaps[COLORMAP](shares))), scale=scale)

    @property
    def weight(self) -> float:
        """From 1 for a few paths down to 0 for a crowd, which is drawn thin."""
        return float(np.interp(np.log10(len(self.paths) + 1), (0.7, 2.2), (1.0, 0.0)))

    @property
    def opacity(self) -> float:
        return 0.55 + 0.45 * self.weight


Paths = Sequence[ArrayLike] | Overlay


def _checked(paths: Sequence[ArrayLike], styles: Sequence[object]) -> tuple[Points, ...]:
    if len(paths) != len(styles):
        raise UsageError(f"there are {len(paths)} paths, but {len(styles)} labels or colours")
    arrays = tuple(np.asarray(path, dtype=float) for path in paths)
    for number, path in enumerate(arrays):
        if path.ndim != 2 or path.shape[1] != 3 or not np.isfinite(path).all():
            raise UsageError(f"path {number} must be finite, of shape (n, 3); it is {path.shape}")
    return arrays
