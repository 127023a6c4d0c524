"""A tree's questions and links, as flat arrays in which parents come before their children."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Floats, Ints, Mask

# A user's side is 1 + the sign of xᵀw, where x is 1 for a like and -1 for a dislike.
AGAINST, NEITHER, FOR = SIDES = range(3)
NONE = -1


@dataclass(frozen=True, eq=False)
class Structure:
    items: Ints
    """Nodes × slots on a screen, with NONE in the unused ones."""
    signs: Ints
    """The weight w of each of `items`: 1, -1, or 0 in an unused slot."""
    children: Ints
    """Nodes × sides, NONE at a leaf. A side with too few users shares another side's child."""

    @classmethod
    def leaves(cls, count: int, per_screen: int) -> "Structure":
        items = np.full((count, per_screen), NONE)
        return cls(items, np.zeros_like(items), np.full((count, len(SIDES)), NONE))

    def with_leaves(self, count: int) -> "Structure":
        new = Structure.leaves(count, self.items.shape[1])
        return Structure(
            np.vstack([self.items, new.items]),
            np.vstack([self.signs, new.signs]),
            np.vstack([self.children, new.children]),
        )

    def __len__(self) -> int:
        return len(self.items)

    @property
    def is_leaf(self) -> Mask:
        return np.asarray(self.children[:, NEITHER] == NONE)

    @cached_property
    def parents(self) -> Ints:
        parents = np.full(len(self), NONE)
        inner = np.flatnonzero(~self.is_leaf)
        parents[self.children[inner]] = inner[:, None]
        return parents

    @cached_property
    def levels(self) -> list[Ints]:
        """The nodes at each depth below the root."""
        levels = [np.array([0])]
        while len(below := np.setdiff1d(self.children[levels[-1]], NONE)):
            levels.append(below)
        return levels[1:]

    def add_up(self, sums: Floats) -> Floats:
        """Every node's sums, from those of the leaves."""
        sums = sums.copy()
        for level in reversed(self.levels):
            for node in level:
                sums[self.parents[node]] += sums[node]
        return sums
