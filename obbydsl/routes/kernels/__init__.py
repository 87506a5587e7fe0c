"""Warp code that follows routes."""
