"""What there is to see of a running world."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from obbydsl.view.mesh import Placement
from obbydsl.view.solids import UP, Points

if TYPE_CHECKING:
    from obbydsl.sim import Simulator

DEGREES_PER_TURN = 22.5


class Moment(NamedTuple):
    """The arguments of `Renderer.frame`."""

    poses: Placement
    feet: Points
    heading: float

    def towards(self, later: Moment, share: float, longest_step: float) -> Moment:
        """Part of the way to a later moment. What goes farther than `longest_step` has leapt."""

        def between(start: Points, end: Points, gap: Points) -> Points:
            leapt = np.linalg.norm(gap, axis=-1) > longest_step
            shares = np.where(leapt, float(share >= 1), share)
            return np.asarray(start + ((end - start).T * shares).T)

        old, new = self.poses, later.poses
        travel = new.positions - old.positions
        rotations = between(old.rotations, new.rotations, travel)
        changed = (old.rotations != new.rotations).any(axis=(1, 2))
        left, _, right = np.linalg.svd(rotations[changed])
        rotations[changed] = left @ right  # The nearest true rotations.
        present = new.present if share >= 1 else old.present
        poses = Placement(between(old.positions, new.positions, travel), rotations, present)
        turn = (later.heading - self.heading + 180) % 360 - 180
        feet = between(self.feet, later.feet, later.feet - self.feet)
        return Moment(poses, feet, self.heading + turn * share)


def sight(simulator: Simulator, world: int = 0) -> Moment:
    """One world of a simulator, as it is now."""
    character = simulator.save([world]).characters[0]
    settings = simulator.scenes[character["level"]].character
    feet = character["origin"].astype(float) + character["position"] - UP * settings.size[1] / 2
    heading = settings.heading + DEGREES_PER_TURN * float(character["heading"])
    poses = simulator.poses(world)
    return Moment(Placement(poses.positions, poses.rotations, poses.present), feet, heading)
