"""The learner's Warp kernels."""
