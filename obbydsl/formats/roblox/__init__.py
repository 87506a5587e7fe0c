"""Roblox's places and models: reading them as levels, and writing levels as places."""
