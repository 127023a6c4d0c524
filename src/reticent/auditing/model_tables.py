"""The per-item tables of a model file, found by their shapes as an attacker would find them.

Nothing here knows one method from another, so a table that is added to the file is attacked too.
A table has a row for each item of the catalogue, or of a list of items that is stored beside it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from reticent.arrays import Array, Floats, Ints, Sparse
from reticent.data.dataset import Dataset
from reticent.interview.parts import ModelParts

FEWEST_ROWS = 10
SHARED_ROWS = 2
"""A table may end in this many rows that stand for all other items, or in one per category."""
TRIED_LINKS = 300


@dataclass(frozen=True, eq=False)
class ItemTable:
    items: Ints
    """Rows of the data's items."""
    values: Floats
    """Items × columns."""


@dataclass(frozen=True, eq=False)
class ModelTables:
    """By their names in the file."""

    items: Mapping[str, ItemTable]
    links: Mapping[str, Sparse]
    """The data's items × the data's items, from a table of neighbours and one of their weights."""


def read_tables(parts: ModelParts, data: Dataset) -> ModelTables:
    """`data` numbers the items, and settles what the file's integers stand for."""
    arrays = parts.interviewer.arrays()
    arrays |= {f"ranker.{name}": array for name, array in parts.ranker.arrays().items()}
    catalogue = data.items.rows(parts.catalogue.items)
    raters = normalize(data.ratings.matrix().T.tocsr())
    popularity = np.append(data.ratings.per_item(), 0)  # the last is for items that the data lacks
    spare = max(SHARED_ROWS, len(parts.catalogue.categories))
    tables = {}
    links = {}
    for name, array in arrays.items():
        if array.dtype.kind != "f" or array.ndim not in (1, 2) or not array.size:
            continue
        group = name.rpartition(".")[0]
        beside = [each for key, each in arrays.items() if key.rpartition(".")[0] == group]
        lists = _item_lists(beside, catalogue, popularity)
        for number, items in enumerate(_fitting(lists, len(array), spare)):
            values = array[: len(items)].reshape(len(items), -1).astype(np.float64)
            neighbours = [each for each in beside if _names_columns(each, array)]
            if neighbours:
                readings = [read for each in neighbours for read in _readings(each, lists)]
                matrices = [_link_matrix(items, read, values, len(data.items)) for read in readings]
                if matrices:
                    links[f"{name} {number}"] = max(matrices, key=lambda m: _overlap(m, raters))
            elif np.ptp(values, axis=0).any():
                known = items >= 0
                tables[f"{name} {number}"] = ItemTable(items[known], values[known])
    return ModelTables(tables, links)


def _item_lists(arrays: list[Array], catalogue: Ints, popularity: Ints) -> list[Ints]:
    """The catalogue, and each stored list of distinct items, as rows of the data or -1."""
    lists = [catalogue]
    vectors = [each for each in arrays if each.dtype.kind in "iu" and each.ndim == 1]
    for vector in sorted(vectors, key=len, reverse=True):
        if len(np.unique(vector)) == len(vector) >= FEWEST_ROWS:
            # Models keep tables for their most rated items, and in that order.
            weights = 1 / np.arange(1, len(vector) + 1)
            readings = list(_readings(vector, lists))
            if readings:
                lists.append(max(readings, key=lambda items: weights @ popularity[items]))
    return lists


def _readings(numbers: Ints, lists: list[Ints]) -> Iterator[Ints]:
    """The items that stored numbers may stand for: they are positions in one of the lists."""
    for items in lists:
        if numbers.max() < len(items):
            yield np.where(numbers >= 0, items[numbers.clip(0)], -1)


def _fitting(lists: list[Ints], rows: int, spare: int) -> list[Ints]:
    """The distinct lists that come nearest to filling a table of so many rows."""
    longest = max((len(items) for items in lists if 0 <= rows - len(items) <= spare), default=0)
    return list({items.tobytes(): items for items in lists if len(items) == longest}.values())


def _names_columns(numbers: Array, weights: Array) -> bool:
    return numbers.dtype.kind in "iu" and numbers.ndim == 2 and numbers.shape == weights.shape


def _link_matrix(sources: Ints, targets: Ints, weights: Floats, size: int) -> Sparse:
    targets = targets[: len(sources)]
    sources = np.broadcast_to(sources[:, None], targets.shape)
    kept = (sources >= 0) & (targets >= 0) & (sources != targets) & (weights != 0)
    return sp.csr_array((weights[kept], (sources[kept], targets[kept])), shape=(size, size))


def _overlap(links: Sparse, raters: Sparse) -> float:
    """The summed cosine of some linked items' raters, which is highest if they were read right."""
    sources, targets = links.nonzero()
    step = max(len(sources) // TRIED_LINKS, 1)
    return float(raters[sources[::step]].multiply(raters[targets[::step]]).sum())
