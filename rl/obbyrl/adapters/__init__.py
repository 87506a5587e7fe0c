"""The simulator for other learners: as torch tensors, and for Stable-Baselines3."""
