"""The items that a model knows, and which of them it may offer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Ints, Mask
from reticent.data.dataset import Dataset
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing

_PICTURE_WORDS = ("image", "img", "picture", "poster", "cover", "thumbnail")
_WEB_ADDRESS = ("https://", "http://")


@dataclass(frozen=True, eq=False)
class Catalogue:
    items: Vocabulary
    titles: Sequence[str]
    pictures: Sequence[str] = ()
    """A web address or "" per item, or nothing if no item has one."""
    available: Mask | None = None
    """The only items that may be asked or recommended, if the operator has said."""

    @classmethod
    def of(cls, data: Dataset) -> "Catalogue":
        return cls(data.items, data.titles, _pictures(data))

    def row(self, item: object) -> int:
        row = self.items.row(str(item))
        if row is None:
            raise ReticentError(
                f"There is no item {str(item)!r:.60} among the model's {len(self.items):,}. "
                f"Their ids are: {listing(self.items, 5)}"
            )
        return row

    def rows(self, items: Iterable[object]) -> Ints:
        """The row of each item, or -1 where it is unknown."""
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise ReticentError(f"Give a list of item ids, such as [{items!r:.60}].")
        return self.items.rows(map(str, items))

    def marked(self, items: Iterable[object]) -> Mask:
        """Which items are in a list of available ones, which may also name newer items."""
        rows = self.rows(items)
        if not (rows >= 0).any():
            raise ReticentError(
                "None of the available items is in the catalogue, whose ids are: "
                f"{listing(self.items, 5)}"
            )
        marked = np.zeros(len(self.items), bool)
        marked[rows[rows >= 0]] = True
        return marked


def _pictures(data: Dataset) -> list[str]:
    """The picture column with most addresses. Of equals the last, as sizes run small to large."""
    columns = [
        [cell if cell.startswith(_WEB_ADDRESS) else "" for cell in cells]
        for name, cells in data.item_columns.items()
        if any(word in name.casefold() for word in _PICTURE_WORDS)
    ]
    fullest = min(reversed(columns), key=lambda cells: cells.count(""), default=[])
    return fullest if any(fullest) else []
