"""Interviews that ask everyone the same items, and predict by regression on the answers."""
