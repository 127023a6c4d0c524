"""Attributes as regression targets, and how much of them an answer explains.

A target is a column that adds over users: one per class, or one for a standardised number.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.scale import Scale
from reticent.data.schema import Schema
from reticent.data.train_set import Shard, TrainSet
from reticent.errors import ReticentError
from reticent.interview.factors import by_column
from reticent.interview.item_means import TINY
from reticent.interview.opening import favoured_categories


def target_spans(attributes: Mapping[str, tuple[str, ...]]) -> dict[str, slice]:
    spans = {}
    start = 0
    for name, classes in attributes.items():
        spans[name] = slice(start, start + max(len(classes), 1))
        start = spans[name].stop
    return spans


def first_attribute(train_set: TrainSet, method: str) -> str:
    if not train_set.attributes:
        raise ReticentError(
            f"The method {method!r} chooses questions that predict an attribute, and there is "
            "none. Give a users file with --users, or choose another method."
        )
    return next(iter(train_set.attributes))


@dataclass(frozen=True, eq=False)
class Targets:
    spans: Mapping[str, slice]
    owners: Ints
    """Each target's attribute, by position."""
    numeric: Mask
    means: Floats
    """A class's share, or a number's mean in its own units."""
    spreads: Floats

    @classmethod
    def of(cls, train_set: TrainSet) -> "Targets":
        spans = target_spans(train_set.attributes)
        widths = np.array([span.stop - span.start for span in spans.values()], int)
        owners = np.repeat(np.arange(len(spans)), widths)
        numeric = np.array([not classes for classes in train_set.attributes.values()], bool)[owners]
        raw = cls(spans, owners, numeric, np.zeros(len(owners)), np.ones(len(owners)))
        counts, totals, _ = train_set.shards.sum(_moments, raw)
        means = totals / np.maximum(counts, 1)
        centred = cls(spans, owners, numeric, means, raw.spreads)
        squares = train_set.shards.sum(_moments, centred)[2] / np.maximum(counts, 1)
        variances = np.where(numeric, squares, means * (1 - means))
        return cls(spans, owners, numeric, means, np.sqrt(np.maximum(variances, TINY)))

    @property
    def width(self) -> int:
        return len(self.spans) + len(self.owners)

    @property
    def base(self) -> Floats:
        """Each column's mean over the labelled users."""
        return np.where(self.numeric, 0, self.means)

    @property
    def variances(self) -> Floats:
        return np.where(self.numeric, 1, self.spreads**2)

    def rows(self, shard: Shard) -> Floats:
        """Per user: whether each attribute is labelled, then the targets, with 0 if missing."""
        rows = np.zeros((len(shard.keys), self.width))
        values = rows[:, len(self.spans) :]
        for position, (name, span) in enumerate(self.spans.items()):
            users = np.flatnonzero(~np.isnan(shard.labels[name]))
            labels = shard.labels[name][users]
            first = span.start
            rows[users, position] = 1
            if self.numeric[first]:
                values[users, first] = (labels - self.means[first]) / self.spreads[first]
            else:
                values[users, first + labels.astype(int)] = 1
        return rows

    def counted(self, sums: Floats) -> tuple[Floats, Floats]:
        """Each target's labelled users and total, from sums that end in sums of `rows`."""
        sums = sums[..., sums.shape[-1] - self.width :]
        return sums[..., self.owners], sums[..., len(self.spans) :]

    def importance(self, names: Collection[str]) -> Floats:
        """Weights that give each named attribute a squared error of 1 with no question asked."""
        variances = np.bincount(self.owners, self.variances)
        named = np.array([name in names for name in self.spans], bool)
        return np.asarray((named / variances)[self.owners])


def _moments(shard: Shard, targets: Targets) -> Floats:
    counts, values = targets.counted(targets.rows(shard))
    return np.array([counts.sum(axis=0), values.sum(axis=0), (values**2).sum(axis=0)])


def information(train_set: TrainSet, items: Ints, protect: Collection[str]) -> Floats:
    """Per item, the share of the attributes' variance that like, dislike or unknown explains.

    It is measured on all users. Among the few who gave some path of answers, the least telling of
    many items would be the one that noise had flattered most.
    """
    targets = Targets.of(train_set)
    everyone, rated = train_set.shards.sum(_sums_by_answer, items, targets, train_set.scale)
    return _explained(everyone, rated, targets, protect)


def category_information(train_set: TrainSet, protect: Collection[str]) -> Floats:
    """The same per category, for liking it more than most people do."""
    targets = Targets.of(train_set)
    everyone, picked = train_set.shards.sum(_sums_by_pick, targets, train_set.schema)
    return _explained(everyone, picked[None], targets, protect)


def _explained(
    everyone: Floats, groups: Floats, targets: Targets, protect: Collection[str]
) -> Floats:
    """From sums over everyone, and over the users who gave each answer but the last."""
    counts, totals = targets.counted(np.concatenate([groups, [everyone - groups.sum(axis=0)]]))
    explained = ((totals - counts * targets.base) ** 2 / np.maximum(counts, 1)).sum(axis=0)
    labelled = np.maximum(targets.counted(everyone)[0], 1)
    return np.asarray(explained / labelled @ targets.importance(protect))


def _sums_by_pick(shard: Shard, targets: Targets, schema: Schema) -> tuple[Floats, Floats]:
    likes = shard.ratings.keep(schema.scale.liked(shard.ratings.values))
    count = schema.categories.shape[1]
    favoured = favoured_categories(likes, schema, likes.per_item().astype(float), count)
    picked = np.zeros((len(favoured), count + 1))
    np.put_along_axis(picked, favoured, 1, axis=1)
    rows = targets.rows(shard)
    return rows.sum(axis=0), picked[:, :count].T @ rows


def _sums_by_answer(
    shard: Shard, items: Ints, targets: Targets, scale: Scale
) -> tuple[Floats, Floats]:
    rows = targets.rows(shard)
    liked = scale.liked(shard.ratings.values)
    answers = (by_column(shard.ratings, items, given.astype(float)) for given in (~liked, liked))
    return rows.sum(axis=0), np.array([(answer.T @ rows)[:-1] for answer in answers])
