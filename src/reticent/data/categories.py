"""The categories of items, from a column whose cells list them."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Ints, Sparse
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError, listing

Columns = Mapping[str, Sequence[str]]
Row = tuple[str, ...]

# In order of preference.
USUAL_COLUMNS = (
    *("genres", "genre", "categories", "category", "tags", "tag"),
    *("categorypath", "categorytree", "categorynames", "categoryname", "productcategories"),
    *("productcategory", "productcategorytree", "productcategoryname", "producttype"),
    *("producttypename", "googleproductcategory", "maincategory", "maincat", "categorycode"),
    *("collections", "collection", "department"),
)
# Bounds the model's tables. The categories with the most items are kept.
MAX_CATEGORIES = 200
_PLACEHOLDERS = {"", "(no genres listed)", "unknown", "none", "n/a", "null", "uncategorized"}
_OTHER_COLUMN = re.compile(r"(categor(y|ies)|genres?|productcat)(names?|l(evel)?\d|\d)?$")
_LEVEL_COLUMN = re.compile(r"^sub|\d$")
_STRAY_SHARE = 0.1  # of the cells with commas. A mark in fewer cells is part of a name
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
    for spelling in (str.casefold, column_key):
        for column, cells in columns.items():
            if spelling(column) == spelling(name):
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
    if not any(depths):
        return False
    # In a tree, a level has several children or stands alone too.
    heads = Counter(value.partition("/")[0] for value in set(values))
    branches = [heads[value.partition("/")[0]] > 1 for value in set(values) if "/" in value]
    deep = 5 * sum(depth > 1 for depth in depths) > len(depths)
    return min(depths) > 0 or deep or 2 * sum(branches) >= len(branches)


def _unquoted(entry: str) -> str:
    if len(entry) < 2 or entry[0] not in "\"'" or entry[-1] != entry[0]:
        return entry
    with suppress(ValueError):
        return str(json.loads(entry)).strip()
    return re.sub(r"\\(.)", r"\1", entry[1:-1]).strip()


def read_categories(data: Dataset, column: str | None) -> tuple[tuple[str, ...], Sparse]:
    """The names, and items × categories. There are none if no column is named or found."""
    if column:
        return _categories({column: column_named(data, column, "--category-column")})
    found = [_categories(columns) for columns in _usual_columns(data.item_columns)]
    # Bare numbers mean nothing to a person, and a few tagged items are no tree of categories.
    found = [(names, members) for names, members in found if not all(map(str.isdecimal, names))]
    covered = [np.count_nonzero(members.sum(axis=1)) for _, members in found]
    good = (one for one, count in zip(found, covered, strict=True) if 2 * count >= max(covered))
    return next(good, ((), membership(np.empty(0, np.int32), len(data.items), 0)))


def _usual_columns(columns: Columns) -> Iterator[Columns]:
    """In order of preference, each with its lower levels, such as "Category 2"."""
    keys = {column_key(name): name for name in reversed(list(columns))}
    usual = [keys[name] for name in USUAL_COLUMNS if name in keys]
    others = [name for name in columns if _OTHER_COLUMN.search(column_key(name))]
    lower = [name for name in others if _LEVEL_COLUMN.search(column_key(name))]
    for first in dict.fromkeys(usual + others):
        yield {name: columns[name] for name in (first, *lower)}


def _values(name: str, cells: Set[str]) -> dict[str, list[str]]:
    """The categories in each distinct cell of a column."""
    # Where bars or semicolons part the values, a comma belongs to one: Home, Garden|Toys.
    marks = {mark: sum(mark in cell for cell in cells) for mark in "|;,"}
    separator = next((mark for mark in "|;" if marks[mark] > _STRAY_SHARE * marks[","]), ",")
    paths = {cell: listed_in(cell, separator) for cell in cells}
    if separator == "," and not column_key(name).endswith("s") and any(map(_PATH.search, cells)):
        roots = {levels(own[0])[0] for own in paths.values() if own}
        paths |= {
            cell: _rejoined(paths[cell], roots) for cell in cells if not _LIST.fullmatch(cell)
        }
    slashes = _are_slashed([path for own in paths.values() for path in own])
    return {
        cell: [level for path in own for level in levels(path, slashes)]
        for cell, own in paths.items()
    }


def _rejoined(parts: list[str], roots: Set[str]) -> list[str]:
    """A column named in the singular has one path, as in Food, Drink > Tea, until a root recurs."""
    paths = parts[:1]
    for part in parts[1:]:
        if levels(part)[0] in roots:
            paths.append(part)
        else:
            paths[-1] += f", {part}"
    return paths


def _categories(columns: Columns) -> tuple[tuple[str, ...], Sparse]:
    by_column = [_values(name, set(cells)) for name, cells in columns.items()]
    cells = list(zip(*columns.values(), strict=True))
    counts = Counter(cells)
    values = {
        row: [value for own, cell in zip(by_column, row, strict=True) for value in own[cell]]
        for row in counts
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
    return tuple(names.values()), membership(np.array(pairs, np.int32), len(cells), len(names))


def _nearly_universal(values: Mapping[Row, list[str]], counts: Counter[Row]) -> set[str]:
    """Such as the root of every path, which says nothing about an item."""
    sizes: Counter[str] = Counter()
    categorised = 0
    for cell, count in counts.items():
        names = {value.casefold() for value in values[cell]} - _PLACEHOLDERS
        sizes.update(dict.fromkeys(names, count))
        categorised += count if names else 0
    most = max(_MAX_SHARE * categorised, counts.total() / 2, _FEW_ITEMS)
    return {name for name, size in sizes.items() if size > most}


def column_key(name: str) -> str:
    """A name without its case, punctuation, feed prefix (`g:`) or remark in brackets."""
    return re.sub(r"^g:|(?<=\w) *[(\[][^\d]*[)\]]$|[\W_]", "", name.casefold())


def membership(pairs: Ints, n_items: int, n_categories: int) -> Sparse:
    """Items × categories, from distinct (item, category) pairs."""
    rows, columns = pairs.reshape(-1, 2).T
    return sp.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (n_items, n_categories))
