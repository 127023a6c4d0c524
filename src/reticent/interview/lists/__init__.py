"""Interviews that ask everyone the same items, and predict by regression on the answers."""

from reticent.interview.lists.config import ListConfig
from reticent.interview.lists.fixed_list import FixedList
from reticent.interview.lists.training import fit_list

Config, fit, load = ListConfig, fit_list, FixedList.from_arrays
