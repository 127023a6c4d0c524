"""The categories of items, from a column whose cells list them."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Ints, Sparse
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError, listing

# In order of preference.
USUAL_COLUMNS = (
    *("genres", "genre", "categories", "category", "tags", "tag"),
    *("categorypath", "categorytree", "categorynames", "categoryname", "productcategories"),
    *("productcategory", "productcategorytree", "productcategoryname", "producttype"),
    *("producttypename", "googleproductcategory", "maincategory", "collections", "department"),
)
# Bounds the model's tables. The categories with the most items are kept.
MAX_CATEGORIES = 200
_PLACEHOLDERS = {"", "(no genres listed)", "unknown", "none", "n/a", "null", "uncategorized"}
_OTHER_COLUMN = re.compile(r"(categor(y|ies)|genres?|productcat)(names?|l(evel)?\d|\d)?$")
_MAX_SHARE = 0.9
_FEW_ITEMS = 3
_LIST = re.compile(r"\[.*\]|\{.*\}", re.DOTALL)
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_ENTRY = re.compile(rf"{_QUOTED}|[^][{{}},\s][^][{{}},]*")
_NAMED = re.compile(rf"""["']name["']: *({_QUOTED}|[^][{{}},]+)""")  # in a list of objects
_PATH = re.compile(r"(?<=[^\s>])\s*>+(?!=)\s*(?=\S)|[›»→]| / ")


def column_named(data: Dataset, name: str, flag: str) -> Sequence[str]:
    """A column of the items file, whatever the case and punctuation of its name."""
    columns = {"item": data.items.ids, "title": data.titles, **data.item_columns}
    for column, cells in columns.items():
        if _key(column) == _key(name):
            return cells
    raise ReticentError(
        f"The items have no column {name!r}, which {flag} names. The columns are: "
        f"{listing(columns, 30)}. Give an items file with --items."
    )


def listed_in(cell: str, separators: str = "|;,") -> list[str]:
    """The values in a cell such as Drama|Health, or in a list, however deeply it is nested."""
    if not _LIST.fullmatch(cell):
        values = re.split(rf"(?<!\\)[{separators}]", cell)
        return [value.replace("\\,", ",").strip() for value in values]
    entries = _NAMED.findall(cell) or _ENTRY.findall(cell)
    return [_unquoted(entry.strip()) for entry in entries]


def levels(value: str, slashes: bool = False) -> list[str]:
    """Kitchen > Cups is in both Kitchen and Cups. `slashes` says that so is Kitchen/Cups."""
    return [level.strip() for level in (value.split("/") if slashes else _PATH.split(value))]


def _are_slashed(values: Sequence[str]) -> bool:
    """Whether these are paths, and not names such as Sci-Fi/Fantasy."""
    if any(">" in value for value in values):
        return False
    depths = [value.count("/") for value in values if value]
    return bool(depths) and (min(depths) > 0 or 5 * sum(d > 1 for d in depths) > len(depths))


def _unquoted(entry: str) -> str:
    if len(entry) < 2 or entry[0] not in "\"'" or entry[-1] != entry[0]:
        return entry
    with suppress(ValueError):
        return str(json.loads(entry)).strip()
    return re.sub(r"\\(.)", r"\1", entry[1:-1]).strip()


def category_column(data: Dataset) -> str | None:
    """The first column with a usual name, or else with one such as "Category 1"."""
    keys = {_key(name): name for name in reversed(list(data.item_columns))}
    usual = [keys[name] for name in USUAL_COLUMNS if name in keys]
    others = [name for name in data.item_columns if _OTHER_COLUMN.search(_key(name))]
    return next(iter(usual + others), None)


def read_categories(data: Dataset, column: str | None) -> tuple[tuple[str, ...], Sparse]:
    """The names, and items × categories. There are none if no column is named or found."""
    column = column or category_column(data)
    cells = column_named(data, column, "--category-column") if column else []
    counts = Counter(cells)
    # Where bars or semicolons part the values, a comma belongs to one: Home, Garden|Toys.
    separator = next((mark for mark in "|;" if any(mark in cell for cell in counts)), ",")
    paths = {cell: listed_in(cell, separator) for cell in counts}
    slashes = _are_slashed([path for own in paths.values() for path in own])
    values = {
        cell: [level for path in own for level in levels(path, slashes)]
        for cell, own in paths.items()
    }
    useless = _PLACEHOLDERS | _nearly_universal(values, counts)
    spellings: Counter[str] = Counter()
    for cell, count in counts.items():
        spellings.update(dict.fromkeys(values[cell], count))
    names: dict[str, str] = {}
    for name, _ in sorted(spellings.items(), key=lambda pair: (-pair[1], pair[0])):
        if name.casefold() not in useless and len(names) < MAX_CATEGORIES:
            names.setdefault(name.casefold(), name)
    positions = {folded: at for at, folded in enumerate(names)}
    members = {
        cell: sorted({positions[v.casefold()] for v in listed if v.casefold() in positions})
        for cell, listed in values.items()
    }
    pairs = [(row, at) for row, cell in enumerate(cells) for at in members[cell]]
    return tuple(names.values()), membership(np.array(pairs, np.int32), len(data.items), len(names))


def _nearly_universal(values: Mapping[str, list[str]], counts: Counter[str]) -> set[str]:
    """Such as the root of every path, which says nothing about an item."""
    sizes: Counter[str] = Counter()
    categorised = 0
    for cell, count in counts.items():
        names = {value.casefold() for value in values[cell]} - _PLACEHOLDERS
        sizes.update(dict.fromkeys(names, count))
        categorised += count if names else 0
    most = max(_MAX_SHARE * categorised, counts.total() / 2, _FEW_ITEMS)
    return {name for name, size in sizes.items() if size > most}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def membership(pairs: Ints, n_items: int, n_categories: int) -> Sparse:
    """Items × categories, from distinct (item, category) pairs."""
    rows, columns = pairs.reshape(-1, 2).T
    return sp.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (n_items, n_categories))
