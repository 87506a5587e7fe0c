"""The Gymnasium environment `Obby-v0`, single and natively batched."""

from obbydsl.envs.single import ObbyEnv
from obbydsl.envs.vector import ObbyVectorEnv

__all__ = ["ObbyEnv", "ObbyVectorEnv"]
