"""Compiled loops on plain arrays, each beside a NumPy twin that tests hold it equal to."""
