"""Incentives: the parts of objectives, and of the curriculum, that change what steps pay."""
