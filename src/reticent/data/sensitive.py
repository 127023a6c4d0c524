"""Items that are nobody's business, and having rated one as an attribute."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reticent.arrays import Mask
from reticent.data.attribute import Attribute
from reticent.data.categories import column_named, levels, listed_in
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.errors import ReticentError, listing

SENSITIVE = "sensitive"


def sensitive_items(data: Dataset, rules: Sequence[str], *, must_match: bool = True) -> Mask:
    """The items that match any COLUMN=VALUE rule. A cell may list values, as in Drama|Health."""
    marked = np.zeros(len(data.items), bool)
    for rule in rules:
        marked |= _matching(data, rule, must_match)
    return marked


def with_sensitive_attribute(data: Dataset, rules: Sequence[str]) -> Dataset:
    """Add "has rated a sensitive item" to the attributes, under the name `sensitive`."""
    if not rules:
        return data
    return with_secret(data, has_any(data.ratings, sensitive_items(data, rules)), rules)


def has_any(ratings: Ratings, marked: Mask) -> Mask:
    """Per user, whether they rated a marked item."""
    return np.asarray(ratings.matrix() @ marked[: ratings.n_items].astype(np.float32) > 0)


def with_secret(data: Dataset, has_one: Mask, rules: Sequence[str]) -> Dataset:
    if has_one.all():
        raise ReticentError(
            f"Every user has an item with {listing(rules)}, so that is no secret to measure. "
            "Mark fewer items with --sensitive."
        )
    attribute = Attribute(SENSITIVE, has_one.astype(np.float64), ("no", "yes"))
    return replace(data, attributes={**data.attributes, SENSITIVE: attribute})


def _matching(data: Dataset, rule: str, must_match: bool) -> Mask:
    column, equals, value = (part.strip().casefold() for part in rule.partition("="))
    if not (equals and value):
        raise ReticentError(f"--sensitive takes COLUMN=VALUE, such as genre=Health, not {rule!r}.")
    cells = column_named(data, column, "--sensitive")
    listed = {
        cell: [
            name for part in listed_in(cell) for name in (part, *levels(part), *levels(part, True))
        ]
        for cell in set(cells)
    }
    hits = {
        cell
        for cell, parts in listed.items()
        if value in map(str.casefold, [cell, *parts, *listed_in(cell, "|;")])
    }
    if not hits:
        values = sorted({part for parts in listed.values() for part in parts if part})
        message = f"No item has {rule}. That column holds: {listing(values, 30)}."
        if must_match:
            raise ReticentError(message)
        logging.getLogger("reticent").warning("%s So --sensitive marks no new item.", message)
    return np.array([cell in hits for cell in cells])
