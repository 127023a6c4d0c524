"""Domains are groups of items, such as the catalogues of two shops."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Ints
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError, listing
from reticent.straddlers.communities import find_communities
from reticent.straddlers.incidence import Incidence, majority_labels

DEFAULT_COLUMNS = ("domain", "shop", "store")
MAX_DOMAINS = 200


@dataclass(frozen=True, eq=False)
class Domains:
    names: tuple[str, ...]
    of_item: Ints
    """-1 for an item that is in no domain."""
    homes: Ints
    """The domain with most of each user's ratings, or -1 if they rated in none."""
    column: str | None
    """The column of the items that states the domains. None if they were found from the ratings."""
    too_small: tuple[str, ...]
    """Groups that were left out, since too few users are at home in them."""


def find_domains(data: Dataset, graph: Incidence, column: str | None, min_crowd: int) -> Domains:
    column = _column_named(data, column)
    if column is None:
        labels = find_communities(graph, min_crowd)
        # Numbered from the most rated down.
        order = np.argsort(-np.bincount(labels, graph.popularity), kind="stable")
        labels = np.argsort(order)[labels]
        names = [f"domain {number + 1}" for number in range(labels.max() + 1)]
    else:
        names, labels = _stated(data, column)

    residents = np.bincount(majority_labels(data.ratings, labels) + 1, minlength=len(names) + 1)
    kept = residents[1:] >= min_crowd
    labels = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[labels].astype(np.int32)
    return Domains(
        names=tuple(names[group] for group in np.flatnonzero(kept)),
        of_item=labels,
        homes=majority_labels(data.ratings, labels),
        column=column,
        too_small=tuple(names[group] for group in np.flatnonzero(~kept)) if column else (),
    )


def _column_named(data: Dataset, wanted: str | None) -> str | None:
    columns = {name.casefold(): name for name in data.item_columns}
    if wanted is None:
        return next((columns[name] for name in DEFAULT_COLUMNS if name in columns), None)
    if wanted.casefold() not in columns:
        raise ReticentError(
            f"The items have no column {wanted!r}. Give an items file that has it with --items. "
            f"Their columns are: {listing(data.item_columns)}."
        )
    return columns[wanted.casefold()]


def _stated(data: Dataset, column: str) -> tuple[list[str], Ints]:
    cells = data.item_columns[column]
    names = sorted(set(cells) - {""})
    if len(names) > MAX_DOMAINS:
        raise ReticentError(
            f"The column {column!r} has {len(names):,} values, and the limit is {MAX_DOMAINS} "
            "domains. Name a coarser column with --domain-column."
        )
    numbers = {name: number for number, name in enumerate(names)}
    return names, np.array([numbers.get(cell, -1) for cell in cells], np.int32)
