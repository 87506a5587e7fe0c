"""The Warp code of the simulator. The same functions run on the CPU and on CUDA.

A function that takes the `World` is always inlined. The world then never has an address, its
`features` fold to constants, and a kernel keeps no code for features that its levels do not use.
"""
