"""How long a search goes on by default. The command line shows these without loading Warp."""

DEFAULT_SECONDS = 30.0
"""For one question."""

DEFAULT_STEPS = 10_000_000
"""For each expectation."""
