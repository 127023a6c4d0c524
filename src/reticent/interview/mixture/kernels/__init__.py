"""The mixture's compiled loops."""
