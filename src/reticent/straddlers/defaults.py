"""Apart from the rest, so that `--help` can show them without importing NumPy."""

WIDTH = 5
MIN_CROWD = 10
