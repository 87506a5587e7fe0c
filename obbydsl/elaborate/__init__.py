"""Syntax tree to scene: runs a level's loops, calls and random draws, and places its parts."""
