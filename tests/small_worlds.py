"""Levels and settings on which a world model trains in a fraction of a second."""

YARD = """
level "Yard" { time_limit: 3s }
spawn { size: (12, 1, 12) }
goal { ahead: 0, size: (12, 1, 4) }
block porch { from: spawn, turn: 180deg, ahead: 0, size: (12, 1, 4) }
"""
TINY = {
    "updates": 40,
    "worlds": 16,
    "sequences": 8,
    "sequence_length": 3,
    "starts": 8,
    "horizon": 2,
}
TINY_EXPLORER = {
    **TINY,
    "steps": 3000,
    "latent": 4,
    "memory": 8,
    "model_width": 16,
    "members": 2,
    "width": 8,
}
