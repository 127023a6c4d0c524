"""Ratings that are handed over, beside the original that they are compared with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reticent.arrays import Ints, Mask
from reticent.data.dataset import Dataset
from reticent.data.draws import draw, user_keys
from reticent.data.ratings import Ratings
from reticent.data.scale import STRENGTHS, Scale
from reticent.errors import ReticentError

CHECKED_RECORDS = 2000


@dataclass(frozen=True, eq=False)
class Release:
    """A row of `ratings` is a record. One person may own several records, or none."""

    source: Dataset
    ratings: Ratings
    """Items are numbered as in the source. Any that the source lacks come after those."""
    owners: Ints
    """Per record, its user's row in the source, or -1 if it is nobody's."""

    @classmethod
    def in_place(cls, source: Dataset, ratings: Ratings | None = None) -> "Release":
        """One record per user, in the source's order. By default, the source as it is."""
        ratings = source.ratings if ratings is None else ratings
        return cls(source, ratings, np.arange(len(source.users)))

    @classmethod
    def matched(
        cls, released: Dataset, source: Dataset, key: Mapping[str, str] | None = None
    ) -> "Release":
        """Match by id. `key` maps the release's user ids to the source's."""
        if key is None:
            owners = source.users.rows(released.users)
        else:
            owners = source.users.rows(key.get(name, "") for name in released.users)
        if (owners < 0).all():
            cure = "Give" if key is None else "Check"
            raise ReticentError(
                f"No user of the release (such as {released.users[0]!r}) is a user of the source "
                f"(such as {source.users[0]!r}). {cure} the file that pairs their ids, with --key: "
                "the release's id first, and then the source's. If its users are made up, give "
                "--synthetic."
            )
        items = source.items.rows(released.items)
        new = items < 0
        if new.all():
            raise ReticentError(
                f"No item of the release (such as {released.items[0]!r}) is an item of the source "
                f"(such as {source.items[0]!r}). The two must use the same item ids."
            )
        items[new] = len(source.items) + np.arange(new.sum())
        given = released.ratings
        shape = given.n_users, len(source.items) + int(new.sum())
        ratings = Ratings.from_triples(
            given.users(), items[given.items], given.values, shape, given.times
        )
        release = cls(source, ratings, owners)
        release._check_pairing()
        return release

    @cached_property
    def scale(self) -> Scale:
        """That of the values. The strengths of events can tell as much as ratings can."""
        return STRENGTHS if self.source.graded else self.source.scale

    @cached_property
    def original(self) -> Ratings:
        """The source's ratings, with as many items as the release."""
        return replace(self.source.ratings, n_items=self.ratings.n_items)

    @cached_property
    def unchanged(self) -> bool:
        """Whether every user's ratings are released as they were, under whichever id."""
        order = np.argsort(self.owners)
        if not np.array_equal(self.owners[order], np.arange(self.original.n_users)):
            return False
        after = self.ratings.take_users(order)
        before = self.original
        parts = "indptr", "items", "values"
        return all(np.array_equal(getattr(after, part), getattr(before, part)) for part in parts)

    @cached_property
    def keys(self) -> Ints:
        return user_keys(self.source.users)

    @cached_property
    def longest_records(self) -> Ints:
        """Per user of the source, their record with the most ratings, or -1 if they have none."""
        lengths = self.ratings.per_user()
        records = np.flatnonzero((self.owners >= 0) & (lengths > 0))
        records = records[np.argsort(-lengths[records], kind="stable")]
        owners, first = np.unique(self.owners[records], return_index=True)
        longest = np.full(self.original.n_users, -1)
        longest[owners] = records[first]
        return longest

    def keeps_ids(self, ids: Iterable[str]) -> bool:
        """Whether most records, which have these ids, still have their owner's."""
        same = (self.source.users.rows(ids) == self.owners) & (self.owners >= 0)
        return bool(same.mean() > 0.5)

    def sample(self, among: Mask, seed: int, max_users: int, max_ratings: float = np.inf) -> Ints:
        """Marked users of the source, in a random order that all measures share."""
        users = np.argsort(draw(self.keys, "audit sample", seed), kind="stable")
        users = users[among[users]][:max_users]
        return users[np.cumsum(self.original.per_user()[users]) <= max_ratings]

    def _check_pairing(self) -> None:
        """New ids such as 1, 2, 3 may equal old ones by accident, and then no attack would work."""
        records = np.flatnonzero(self.owners >= 0)[:CHECKED_RECORDS]
        released = self.ratings.take_users(records).matrix()
        owners = self.owners[records]
        others = np.random.default_rng(0).permutation(owners)
        own, by_others = (
            (released * self.original.take_users(users).matrix()).sum() / max(released.nnz, 1)
            for users in (owners, others)
        )
        if own - by_others < (1 - by_others) / 10:
            raise ReticentError(
                f"Only {own:.0%} of the release's items are in the history of the user that they "
                f"are paired with, and a stranger's holds {by_others:.0%}. The ids seem to mean "
                "different people. Give the file that pairs them, with --key. If the release's "
                "users are made up, give --synthetic."
            )
