"""The Warp code of the search. A round is two launches: `explore`, then `merge`.

`explore` runs many rollouts at once and only reads the archive. `merge` runs on one thread and
takes them in order, so nothing depends on the number of threads or on the order of atomics.
"""
