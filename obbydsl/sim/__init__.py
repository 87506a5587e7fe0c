"""The simulator: batches of worlds in Warp kernels, on the CPU or on CUDA."""

from obbydsl.sim.actions import ACTION_SIZES
from obbydsl.sim.outputs import Outcome, Outputs
from obbydsl.sim.poses import Poses, Timeline
from obbydsl.sim.simulator import Simulator
from obbydsl.sim.snapshot import Snapshot

__all__ = ["ACTION_SIZES", "Outcome", "Outputs", "Poses", "Simulator", "Snapshot", "Timeline"]
