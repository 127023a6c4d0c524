"""The categories of items, from a column whose cells list them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Ints, Sparse
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError, listing

# In order of preference. Tags are the least tidy.
USUAL_COLUMNS = ("genres", "genre", "categories", "category", "tags", "tag")
# Bounds the model's tables. The categories with the most items are kept.
MAX_CATEGORIES = 200
_PLACEHOLDERS = {"", "(no genres listed)", "unknown", "none", "n/a", "null", "uncategorized"}


def column_named(data: Dataset, name: str, flag: str) -> Sequence[str]:
    """A column of the items file, whatever the case and punctuation of its name."""
    columns = {"item": data.items.ids, "title": data.titles, **data.item_columns}
    for column, cells in columns.items():
        if re.sub(r"[\W_]", "", column).casefold() == re.sub(r"[\W_]", "", name).casefold():
            return cells
    raise ReticentError(
        f"The items have no column {name!r}, which {flag} names. The columns are: "
        f"{listing(columns, 30)}. Give an items file with --items."
    )


def listed_in(cell: str, separators: str = "|;,") -> list[str]:
    """The values in a cell such as Drama|Health, or ['Drama', 'Health']."""
    if cell.startswith("[") and cell.endswith("]"):
        return [value.strip(" '\"") for value in cell[1:-1].split(",")]
    return [value.strip() for value in re.split(f"[{separators}]", cell)]


def read_categories(data: Dataset, column: str | None) -> tuple[tuple[str, ...], Sparse]:
    """The names, and items × categories. There are none if no column is named or found."""
    column = column or next((name for name in USUAL_COLUMNS if name in data.item_columns), None)
    cells = column_named(data, column, "--category-column") if column else []
    counts = Counter(cells)
    # Where bars or semicolons part the values, a comma belongs to one: Home, Garden|Toys.
    separator = next((mark for mark in "|;" if any(mark in cell for cell in counts)), ",")
    values = {cell: listed_in(cell, separator) for cell in counts}
    spellings: Counter[str] = Counter()
    for cell, count in counts.items():
        spellings.update(dict.fromkeys(values[cell], count))
    names: dict[str, str] = {}
    for name, _ in sorted(spellings.items(), key=lambda pair: (-pair[1], pair[0])):
        if name.casefold() not in _PLACEHOLDERS and len(names) < MAX_CATEGORIES:
            names.setdefault(name.casefold(), name)
    positions = {folded: at for at, folded in enumerate(names)}
    members = {
        cell: sorted({positions[v.casefold()] for v in listed if v.casefold() in positions})
        for cell, listed in values.items()
    }
    pairs = [(row, at) for row, cell in enumerate(cells) for at in members[cell]]
    return tuple(names.values()), membership(np.array(pairs, np.int32), len(data.items), len(names))


def membership(pairs: Ints, n_items: int, n_categories: int) -> Sparse:
    """Items × categories, from distinct (item, category) pairs."""
    rows, columns = pairs.reshape(-1, 2).T
    return sp.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (n_items, n_categories))
