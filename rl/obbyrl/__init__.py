"""Reinforcement learning on obbies."""
