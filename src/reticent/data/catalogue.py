"""The items that a model knows, and which of them it may offer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reticent.arrays import Ints, Mask
from reticent.data import item_details
from reticent.data.dataset import Dataset, Unrated
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing


class Stock(NamedTuple):
    """What a session may ask and recommend."""

    items: Mask | None
    """As the operator stated it. None is everything."""
    works: Mask | None
    """The rows that stand for a work with an available variant."""
    substitutes: dict[int, int]
    """The variant to show, where the row that stands for a work is not available itself."""


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The rated items, and then the others that the items file lists."""

    items: Vocabulary
    titles: Sequence[str]
    pictures: Sequence[str] = ()
    """A web address or "" per item, or nothing if no item has one."""
    available: Mask | None = None
    """The only items that may be asked or recommended, if the operator has said."""
    works: Ints | None = None
    """Per item, the row that stands for all variants of its work. Methods see those rows alone."""
    categories: tuple[str, ...] = ()
    """The names of the columns of `Schema.categories`."""
    offered: tuple[int, ...] = ()
    """The categories that the opening offers, best first."""
    searchable: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The items that can be named as favourites, best known first."""
    rare: Mask | None = None
    """The items that the items file lacks and few people rated. Such an id, like that of an order,
    can point to a person, so it is never served. None if a model file does not say."""
    links: Sequence[str] = ()
    """An http(s) or relative address or "" per item, or nothing if no item has one."""
    prices: Sequence[str] = ()
    """The text to show or "" per item, or nothing if no item has one."""
    texts: Sequence[str] = ()
    """Per item, its words other than the title, or nothing."""
    sensitive: Mask | None = None
    """The items that are never asked about or found by search, if there are any."""
    retired: Mask | None = None
    """The items that are unavailable only for being absent from the items file, or off sale."""
    drafts: Mask | None = None
    """The items that the shop has not published. Their titles and details are never served."""
    clustered: bool = False
    """Whether the categories are taste clusters, and not the items file's own."""
    item_options: Mapping[str, str | list[str]] = field(default_factory=dict)
    """The arguments that the items file was read with, which an update uses again."""

    @classmethod
    def of(cls, data: Dataset) -> "Catalogue":
        columns = data.item_columns
        on_sale = np.array(item_details.on_sale(columns), bool)
        drafts = np.array(item_details.drafts(columns), bool)
        return cls(
            data.items,
            data.titles,
            item_details.pictures(columns),
            links=item_details.links(columns),
            prices=item_details.prices(columns),
            texts=item_details.texts(columns),
            available=on_sale if len(on_sale) else None,
            retired=~on_sale if len(on_sale) else None,
            drafts=drafts if len(drafts) else None,
            item_options=data.item_options,
        )

    def row(self, item: object) -> int:
        row = self.items.find(item)
        if row is None:
            raise ReticentError(
                f"There is no item {str(item)!r:.60} among the model's {len(self.items):,}. "
                f"Their ids are: {self._first_ids()}"
            )
        return row

    def rows(self, items: Iterable[object]) -> Ints:
        """The row of each item, or -1 where it is unknown."""
        return self.items.find_all(a_list(items, "item ids"))

    def known_rows(self, items: Iterable[object]) -> list[int]:
        """The row of each item, all of which must be in the catalogue."""
        return [self.row(item) for item in a_list(items, "item ids")]

    def work_rows(self, items: Iterable[object]) -> Ints:
        """The row that stands for each item's work, or -1 where the item is unknown."""
        rows = self.rows(items)
        return rows if self.works is None else np.where(rows < 0, -1, self.works[rows])

    def category_positions(self, names: Iterable[object]) -> list[int]:
        """In any case."""
        known = self._category_positions
        positions = []
        for name in a_list(names, "categories"):
            if (position := known.get(str(name).strip().casefold())) is None:
                offered = listing((self.categories[at] for at in self.offered), len(self.offered))
                raise ReticentError(f"There is no category {name!r:.60}. On offer are: {offered}.")
            positions.append(position)
        return positions

    def has_category(self, name: str) -> bool:
        return name.strip().casefold() in self._category_positions

    @cached_property
    def _category_positions(self) -> dict[str, int]:
        return {name.strip().casefold(): at for at, name in enumerate(self.categories)}

    @cached_property
    def stock(self) -> Stock:
        return self.stock_of(self.available)

    def stock_of(self, available: Mask | None) -> Stock:
        if self.works is None:
            return Stock(available, available, {})
        rows = np.arange(len(self.items)) if available is None else np.flatnonzero(available)
        works = np.zeros(len(self.items), bool)
        works[self.works[rows]] = True
        stand_ins = rows[~np.isin(self.works[rows], rows)][::-1]
        substitutes = zip(self.works[stand_ins].tolist(), stand_ins.tolist(), strict=True)
        return Stock(available, works, dict(substitutes))

    def marked(self, items: Iterable[object]) -> Mask:
        """Which items are in a list of available ones, which may also name newer items."""
        rows = self.rows(items)
        if not (rows >= 0).any():
            raise ReticentError(
                "None of the available items is in the catalogue, whose ids are: "
                f"{self._first_ids()}"
            )
        marked = np.zeros(len(self.items), bool)
        marked[rows[rows >= 0]] = True
        return marked

    def limited_to(self, items: Iterable[object]) -> "Catalogue":
        """With only these available, as far as they are not retired."""
        marked = self.marked(items)
        if self.retired is None:
            return replace(self, available=marked)
        return replace(self, available=marked & ~self.retired, retired=marked & self.retired)

    def _first_ids(self) -> str:
        return listing(filter(None, self.items), 5)  # a served model has blanks for its rare ids


def with_unrated(data: Dataset) -> Dataset:
    """The same data, with the items that nobody rated as further, empty columns."""
    unrated = data.unrated
    items = Vocabulary([*data.items, *unrated.ids])
    blank = [""] * len(unrated.ids)
    return replace(
        data,
        items=items,
        ratings=replace(data.ratings, n_items=len(items)),
        titles=[*data.titles, *unrated.titles],
        item_columns={
            name: [*cells, *unrated.columns.get(name, blank)]
            for name, cells in data.item_columns.items()
        },
        unrated=Unrated(),
        listed=None if data.listed is None else np.r_[data.listed, np.ones(len(blank), bool)],
    )


def a_list(given: object, what: str) -> Iterable[object]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ReticentError(f"Give a list of {what}, such as [{given!r:.60}].")
    return given
