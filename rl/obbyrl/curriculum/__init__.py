"""The solver-guided curriculum: episodes start along a found route, ever nearer to the spawn."""

from obbyrl.curriculum.guides import Guide, find_guides
from obbyrl.curriculum.schedule import Curriculum

__all__ = ["Curriculum", "Guide", "find_guides"]
