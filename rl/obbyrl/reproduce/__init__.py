"""Published studies, run again as ordinary sweeps and reports."""
