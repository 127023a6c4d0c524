"""Interviews that ask everyone the same items, and predict by regression on the answers."""

from reticent.interview.lists.fixed_list import FixedList
from reticent.interview.lists.training import fit_list

__all__ = ["FixedList", "fit_list"]
