"""What a world model is shown of an observation."""

import math

import torch

from obbydsl.compile import ObservationLayout
from obbydsl.scene import Sensors

HIDDEN = ("target", "position", "heading")
"""The first points at the goal. The others make up the pose, which is given apart."""

DEVIATIONS = {"velocity": 0.25, "ray_distances": 0.5, "ray_hazards": 1.0, "depth": 1.0}
USUAL_DEVIATION = 0.25
"""Of the decoder's Gaussians: the smaller, the more a sense weighs."""


class Senses:
    """Picks the columns that say nothing of any task. A depth image, if any, comes last."""

    def __init__(self, sensors: Sensors, device: torch.device | str) -> None:
        layout = ObservationLayout(sensors)
        shown = {name: span for name, span in layout.columns.items() if name not in HIDDEN}
        named = [(name, n) for name, span in shown.items() for n in range(span.start, span.stop)]
        self._columns = torch.tensor([column for _, column in named], device=device)
        deviations = [DEVIATIONS.get(name, USUAL_DEVIATION) for name, _ in named]
        self.weights = 0.5 / torch.tensor(deviations, device=device).square()
        self.position, self.heading = layout.columns["position"], layout.columns["heading"]
        self.size = len(named)
        self.image_shape = layout.image_shape
        self.vector_size = self.size - math.prod(self.image_shape or (0,))

    def __call__(self, observations: torch.Tensor) -> torch.Tensor:
        return observations.index_select(-1, self._columns).half()
