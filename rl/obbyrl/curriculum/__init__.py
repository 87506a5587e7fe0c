"""The solver-guided curriculum: episodes start along found routes, ever nearer to the spawn."""

from obbyrl.curriculum.guides import Guide, Way, find_guides
from obbyrl.curriculum.schedule import Curriculum
from obbyrl.curriculum.starts import Starts

__all__ = ["Curriculum", "Guide", "Starts", "Way", "find_guides"]
