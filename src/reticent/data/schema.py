"""The shape of a data set, without anybody's data."""

from collections.abc import Mapping
from dataclasses import dataclass

from reticent.arrays import Sparse
from reticent.data.scale import Scale


@dataclass(frozen=True, eq=False)
class Schema:
    """What a model's arrays are indexed by."""

    n_items: int
    scale: Scale
    attributes: Mapping[str, tuple[str, ...]]
    """Each attribute's classes, or none if it is a number."""
    categories: Sparse
    """Items × categories, 1 where the item is in the category."""

    @property
    def n_targets(self) -> int:
        """A column for each class, and one for each number."""
        return sum(max(len(classes), 1) for classes in self.attributes.values())
