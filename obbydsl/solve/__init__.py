"""Search: whether a level can be beaten, by what route, and how hard that is."""

from obbydsl.solve.answer import Answer, default_constraints, solve
from obbydsl.solve.difficulty import Difficulty, Hurdle, estimate_difficulty, rate_level
from obbydsl.solve.expectations import Finding, check_expectations
from obbydsl.solve.reach import DeadEnd, Reach
from obbydsl.solve.route import Route
from obbydsl.solve.search import Search, Tagger

__all__ = [
    "Answer",
    "DeadEnd",
    "Difficulty",
    "Finding",
    "Hurdle",
    "Reach",
    "Route",
    "Search",
    "Tagger",
    "check_expectations",
    "default_constraints",
    "estimate_difficulty",
    "rate_level",
    "solve",
]
