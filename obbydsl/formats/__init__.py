"""Levels to and from other formats."""
