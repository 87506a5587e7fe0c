"""One benchmark of every interface. `__main__.py` says how to run it."""
