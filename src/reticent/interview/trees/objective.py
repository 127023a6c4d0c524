"""What a tree is grown to predict."""

from typing import Protocol

from reticent.arrays import Floats, Ints
from reticent.data.cohort import Shard


class Objective(Protocol):
    """A loss that depends on a group of users only through the sum of their rows."""

    def rows(self, shard: Shard) -> Floats:
        """One row per user."""

    def root(self, sums: Floats) -> Floats:
        """The profile of everyone."""

    def profiles(self, sums: Floats, parents: Floats) -> Floats:
        """Each group's best profile, shrunk to its parent's."""

    def gains(self, sums: Floats, parent: Floats, screens: Ints) -> Floats:
        """How far each child lowers the loss from its parent's profile.

        `sums` is splits × sides × columns, and `screens` holds the items that each split asks.
        """
