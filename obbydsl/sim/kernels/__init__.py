"""The Warp code of the simulator. The same functions run on the CPU and on CUDA."""
