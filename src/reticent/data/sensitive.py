"""Items that are nobody's business, and having rated one as an attribute."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reticent.arrays import Mask
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.errors import ReticentError, listing

SENSITIVE = "sensitive"
_LIST_SEPARATOR = re.compile(r"\s*[|;,]\s*")


def sensitive_items(data: Dataset, rules: Sequence[str]) -> Mask:
    """The items that match any COLUMN=VALUE rule. A cell may list values, as in Drama|Health."""
    marked = np.zeros(len(data.items), bool)
    for rule in rules:
        marked |= _matching(data, rule)
    return marked


def with_sensitive_attribute(data: Dataset, rules: Sequence[str]) -> Dataset:
    """Add "has rated a sensitive item" to the attributes, under the name `sensitive`."""
    if not rules:
        return data
    return with_secret(data, has_any(data.ratings, sensitive_items(data, rules)), rules)


def has_any(ratings: Ratings, marked: Mask) -> Mask:
    """Per user, whether they rated a marked item."""
    return np.asarray(ratings.matrix() @ marked.astype(np.float32) > 0)


def with_secret(data: Dataset, has_one: Mask, rules: Sequence[str]) -> Dataset:
    if has_one.all():
        raise ReticentError(
            f"Every user has an item with {listing(rules)}, so that is no secret to measure. "
            "Mark fewer items with --sensitive."
        )
    attribute = Attribute(SENSITIVE, has_one.astype(np.float64), ("no", "yes"))
    return replace(data, attributes={**data.attributes, SENSITIVE: attribute})


def _matching(data: Dataset, rule: str) -> Mask:
    column, equals, value = (part.strip().casefold() for part in rule.partition("="))
    if not (equals and value):
        raise ReticentError(f"--sensitive takes COLUMN=VALUE, such as genre=Health, not {rule!r}.")
    columns = {"item": data.items.ids, "title": data.titles}
    columns |= {name.casefold(): cells for name, cells in data.item_columns.items()}
    if column not in columns:
        raise ReticentError(
            f"The items have no column {column!r}. The columns are: {listing(columns, 30)}. "
            "Give an items file with --items."
        )
    listed = {cell: _LIST_SEPARATOR.split(cell) for cell in set(columns[column])}
    hits = {cell for cell, parts in listed.items() if value in map(str.casefold, [cell, *parts])}
    if not hits:
        values = sorted({part for parts in listed.values() for part in parts if part})
        raise ReticentError(f"No item has {rule}. That column holds: {listing(values, 30)}.")
    return np.array([cell in hits for cell in columns[column]])
