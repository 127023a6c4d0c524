"""Attributes as columns that add over users: one per class, or one for a standardised number."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.cohort import Cohort, Shard
from reticent.errors import ReticentError
from reticent.interview.item_means import TINY


def target_spans(attributes: Mapping[str, tuple[str, ...]]) -> dict[str, slice]:
    spans, start = {}, 0
    for name, classes in attributes.items():
        spans[name] = slice(start, start + max(len(classes), 1))
        start = spans[name].stop
    return spans


def first_attribute(cohort: Cohort, method: str) -> str:
    if not cohort.attributes:
        raise ReticentError(
            f"The method {method!r} chooses questions that predict an attribute, and there is "
            "none. Give a users file with --users, or choose another method."
        )
    return next(iter(cohort.attributes))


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
    def of(cls, cohort: Cohort) -> "Targets":
        spans = target_spans(cohort.attributes)
        widths = np.array([span.stop - span.start for span in spans.values()], int)
        owners = np.repeat(np.arange(len(spans)), widths)
        numeric = np.array([not classes for classes in cohort.attributes.values()], bool)[owners]
        raw = cls(spans, owners, numeric, np.zeros(len(owners)), np.ones(len(owners)))
        counts, totals, _ = cohort.shards.sum(_moments, raw)
        means = totals / np.maximum(counts, 1)
        centred = cls(spans, owners, numeric, means, raw.spreads)
        squares = cohort.shards.sum(_moments, centred)[2] / np.maximum(counts, 1)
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
            labels, first = shard.labels[name][users], span.start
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
