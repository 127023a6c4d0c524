"""Something about users that they may not wish to reveal."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Attribute:
    name: str
    values: Floats
    """One float64 per user: the number itself or an index into `classes`. NaN is missing."""
    classes: tuple[str, ...] = ()

    @property
    def numeric(self) -> bool:
        return not self.classes

    @property
    def labelled(self) -> Mask:
        return np.logical_not(np.isnan(self.values))

    def take(self, users: Ints | Mask) -> "Attribute":
        return replace(self, values=self.values[users])
