"""A synthetic copy beside real users: those behind it, and a control whom it never saw.

A good copy resembles every real person a little. It leaks where it resembles the people behind it
more than it does the control (Giomi et al. 2023).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.metrics.release import Release
from reticent.progress import stage
from reticent.threads import blocks, in_order

MOST_TARGETS = 3000
CELLS_PER_BLOCK = 4_000_000
NEEDS_CONTROL = "It needs --control, real users whom the copy never saw."


@dataclass(frozen=True, eq=False)
class Nearest:
    """For each of some real users, the records that are most like their history."""

    users: Dataset
    records: Ints
    """The nearest of the copy's records."""
    in_copy: Floats
    """Users × 2: the cosines of the nearest two records of the copy."""
    in_source: Floats
    """The same among the source's other users."""


@dataclass(frozen=True, eq=False)
class SyntheticComparison:
    """A copy, its source and a control, over one list of items."""

    copy: Dataset
    source: Dataset
    control: Dataset | None
    seed: int

    @classmethod
    def of(
        cls, copy: Dataset, source: Dataset, control: Dataset | None, seed: int
    ) -> "SyntheticComparison":
        others = {"copy": copy} if control is None else {"copy": copy, "control": control}
        for role, data in others.items():
            if (source.items.rows(data.items) < 0).all():
                raise ReticentError(
                    f"No item of the {role} (such as {data.items[0]!r}) is an item of the source "
                    f"(such as {source.items[0]!r}). The two must use the same item ids."
                )
        ids = (item for data in (source, *others.values()) for item in data.items)
        items = Vocabulary(dict.fromkeys(ids))
        return cls(
            _with_items(copy, items),
            _with_items(source, items),
            None if control is None else _with_items(control, items),
            seed,
        )

    @cached_property
    def members(self) -> Nearest:
        """A sample of the users behind the copy."""
        users = self._sample(self.source)
        return self._nearest(self.source.take_users(users), own_rows=users)

    @cached_property
    def outsiders(self) -> Nearest | None:
        """A sample of the control."""
        if self.control is None:
            return None
        return self._nearest(self.control.take_users(self._sample(self.control)), own_rows=None)

    def vectors(self, ratings: Ratings) -> Sparse:
        """Histories of unit length, in which rare items count for more."""
        return normalize(ratings.matrix(self._item_weights[ratings.items]))

    @cached_property
    def raters(self) -> Ints:
        """Per item. The control counts too, or these alone would tell it from the source."""
        real = (data.ratings.per_item() for data in (self.source, self.control) if data is not None)
        return np.asarray(sum(real))

    @cached_property
    def _item_weights(self) -> Floats:
        return np.asarray(np.log1p(len(self.source.users) / (self.raters + 1)), np.float32)

    def _sample(self, data: Dataset) -> Ints:
        return Release.in_place(data).sample(data.ratings.per_user() > 0, self.seed, MOST_TARGETS)

    def _nearest(self, users: Dataset, own_rows: Ints | None) -> Nearest:
        targets = self.vectors(users.ratings)
        with stage("Finding the nearest records"):
            records, in_copy = _nearest_two(targets, self.vectors(self.copy.ratings), None)
            _, in_source = _nearest_two(targets, self.vectors(self.source.ratings), own_rows)
        return Nearest(users, records, in_copy, in_source)


def without_control(source: Dataset, control: Dataset) -> Dataset:
    """The source may be the whole log, from which the control was held out.

    Two files may also number different people alike, so an id must come with its history.
    """
    rows = source.users.rows(control.users)
    twins = np.flatnonzero(rows >= 0)
    items = Vocabulary(dict.fromkeys([*source.items, *control.items]))
    theirs = _with_items(control, items).ratings.take_users(twins)
    ours = _with_items(source, items).ratings.take_users(rows[twins])
    shared = (theirs.matrix() * ours.matrix()).sum()
    if shared <= len(theirs) / 2:
        return source
    rest = np.setdiff1d(np.arange(len(source.users)), rows[twins])
    if not len(rest):
        raise ReticentError(
            "Every user of the source is in the control. Give --control real users who were held "
            "out before the copy was made."
        )
    return source.take_users(rest)


def joined(name: str, *parts: Dataset) -> Attribute | None:
    """One attribute of all their users in turn. None unless each has it, and of the same kind."""
    found = [
        attribute
        for data in parts
        for key, attribute in data.attributes.items()
        if key.casefold() == name.casefold()
    ]
    if len(found) < len(parts) or len({attribute.numeric for attribute in found}) > 1:
        return None
    if found[0].numeric:
        return Attribute(name, np.concatenate([attribute.values for attribute in found]))
    classes = Vocabulary(dict.fromkeys(each for attribute in found for each in attribute.classes))
    values = []
    for attribute in found:
        codes = classes.rows(attribute.classes)[np.nan_to_num(attribute.values).astype(int)]
        values.append(np.where(attribute.labelled, codes, np.nan))
    return Attribute(name, np.concatenate(values), classes.ids)


def _with_items(data: Dataset, items: Vocabulary) -> Dataset:
    ratings = data.ratings
    rows = items.rows(data.items)[ratings.items]
    shape = ratings.n_users, len(items)
    ratings = Ratings.from_triples(ratings.users(), rows, ratings.values, shape)
    return replace(data, items=items, ratings=ratings, titles=items.ids, item_columns={})


def _nearest_two(targets: Sparse, records: Sparse, own_rows: Ints | None) -> tuple[Ints, Floats]:
    """Per target, the nearest record other than their own, and the cosines of the nearest two."""
    by_item = sp.csr_array(records.T)

    def of_block(block: slice) -> tuple[Ints, Floats]:
        cosines = (targets[block] @ by_item).toarray()
        rows = np.arange(len(cosines))
        if own_rows is not None:
            cosines[rows, own_rows[block]] = 0
        nearest = cosines.argmax(axis=1)
        highest = cosines[rows, nearest]
        cosines[rows, nearest] = 0
        return nearest, np.column_stack([highest, cosines.max(axis=1)])

    size = max(CELLS_PER_BLOCK // records.shape[0], 1)
    nearest, cosines = zip(*in_order(of_block, blocks(targets.shape[0], size)), strict=True)
    # Rounding makes equal histories equally near.
    return np.concatenate(nearest), np.vstack(cosines).round(4)
