"""The compiler: scenes in, tables for the kernels out."""

from obbydsl.compile.batch import CompiledLevels, compile_levels, feature_names
from obbydsl.compile.sensors import ObservationLayout

__all__ = ["CompiledLevels", "ObservationLayout", "compile_levels", "feature_names"]
