"""What a synthetic copy keeps of its source, beside what other real users keep of it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import combinations

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.auditing.findings import ResultTable
from reticent.auditing.synthetic import SyntheticComparison, joined
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.metrics.auc import MIN_CLASS
from reticent.metrics.estimate import Estimate, proportion
from reticent.metrics.usefulness import ndcg_of_copy
from reticent.threads import single_threaded_blas

PAIRED_ITEMS = 200
MOST_VALUES = 12
"""A number with more distinct values is cut into fifths."""
LISTED_COMBINATIONS = 5
_ROWS = {
    "items": ("Share of the source's items that appear", ".0%"),
    "popularity": ("Popularity: overlap of the items' shares of ratings", ".0%"),
    "median_length": ("Median length of a history", ",.0f"),
    "long_length": ("Length at the 90th percentile", ",.0f"),
    "mean_rating": ("Mean rating", ".2f"),
    "pairs": ("Pairs: agreement on which popular items go together", "z.2f"),
    "unseen_combinations": ("Users with two attributes that no user of the source combines", ".1%"),
    "ndcg": ("NDCG@10 for the control, of a recommender fitted on it", ".3f"),
}


@dataclass(frozen=True)
class FidelityMeasure:
    """One figure of each data set. None is not measured."""

    source: float | Estimate | None
    copy: float | Estimate
    control: float | Estimate | None
    baseline: float | Estimate | None = None
    """What knowing nothing gives. For NDCG, that is a popularity list."""


@dataclass(frozen=True)
class Fidelity:
    measures: Mapping[str, FidelityMeasure]
    unseen: Mapping[str, float]
    """The copy's commonest pairs of attributes that no real user has, with their shares."""

    def tables(self) -> Iterator[ResultTable]:
        columns = [
            column.name
            for column in fields(FidelityMeasure)
            if any(getattr(each, column.name) is not None for each in self.measures.values())
        ]
        rows = []
        for name, measure in self.measures.items():
            label, spec = _ROWS[name]
            figures = (getattr(measure, column) for column in columns)
            rows.append([label, *("" if each is None else format(each, spec) for each in figures)])
        yield ResultTable(
            "The copy beside its source",
            ["Measure", *map(str.capitalize, columns)],
            rows,
            note="A control shows how near other real users come. The baseline takes all items "
            "as equally popular and unrelated, and for NDCG it is a popularity list.",
        )
        if self.unseen:
            yield ResultTable(
                "Combinations that no real user has",
                ["Attributes", "Share of the copy"],
                [[pair, f"{share:.1%}"] for pair, share in self.unseen.items()],
            )


def measure_fidelity(comparison: SyntheticComparison) -> Fidelity:
    source = comparison.source
    copy = comparison.copy
    control = comparison.control
    raters = source.ratings.per_item()
    rated = raters > 0
    popular = np.argsort(-raters, kind="stable")[: min(PAIRED_ITEMS, rated.sum())]

    def of_each(
        figure: Callable[[Ratings], float], baseline: float | None = None
    ) -> FidelityMeasure:
        of_control = None if control is None else float(figure(control.ratings))
        return FidelityMeasure(
            float(figure(source.ratings)), float(figure(copy.ratings)), of_control, baseline
        )

    with single_threaded_blas():
        real_pairs = _pair_correlations(source.ratings, popular)
        measures = {
            "items": of_each(lambda each: (each.per_item()[rated] > 0).mean()),
            "popularity": of_each(
                lambda each: _overlap(each.per_item(), raters), _overlap(np.sign(raters), raters)
            ),
            "median_length": of_each(lambda each: np.quantile(each.per_user(), 0.5)),
            "long_length": of_each(lambda each: np.quantile(each.per_user(), 0.9)),
            "pairs": of_each(
                lambda each: _correlation(_pair_correlations(each, popular), real_pairs), 0.0
            ),
        }
    if not source.scale.implicit:
        measures["mean_rating"] = of_each(lambda each: each.values.mean())
    share, unseen = _unseen_combinations(source, copy)
    if share:
        among_control = None if control is None else _unseen_combinations(source, control)[0]
        measures["unseen_combinations"] = FidelityMeasure(None, share, among_control)
    served = comparison.outsiders
    if served and (ndcg := ndcg_of_copy(source, copy.ratings, served.users, comparison.seed)):
        measures["ndcg"] = FidelityMeasure(ndcg.source, ndcg.release, None, ndcg.baseline)
    return Fidelity(measures, unseen)


def _overlap(first: Ints, second: Ints) -> float:
    """One less the total variation distance between two sets of counts."""
    return float(np.minimum(first / first.sum(), second / second.sum()).sum())


def _pair_correlations(ratings: Ratings, items: Ints) -> Floats:
    """Between the items, once the length of each history is taken into account."""
    rated = ratings.matrix()[:, items].astype(np.float64)
    lengths = ratings.per_user().astype(np.float64)
    # Long histories make every pair go together, so their part is regressed out.
    basis = np.linalg.qr(np.column_stack([np.ones(len(lengths)), np.log1p(lengths)]))[0]
    explained = rated.T @ basis
    covariances = (rated.T @ rated).toarray() - explained @ explained.T
    deviations = np.sqrt(np.diag(covariances).clip(1e-6))
    correlations = covariances / np.outer(deviations, deviations)
    return np.asarray(correlations[np.triu_indices(len(items), 1)])


def _correlation(first: Floats, second: Floats) -> float:
    if len(first) < 2 or not (np.ptp(first) and np.ptp(second)):
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])


def _unseen_combinations(
    source: Dataset, other: Dataset
) -> tuple[Estimate | None, dict[str, float]]:
    """The share of the other's users with a pair of attributes that none of the source's has, and
    the commonest such pairs. A class that few real users have is left out, and so never named."""
    real = len(source.users)
    both = (joined(name, source, other) for name in source.attributes)
    attributes = [_common_classes(attribute, real) for attribute in both if attribute]
    if len(attributes) < 2:
        return None, {}
    has_unseen = np.zeros(len(other.users), bool)
    counts = {}
    for first, second in combinations(attributes, 2):
        cells = first.values * len(second.classes) + second.values
        made_up = cells[real:]
        if np.isnan(cells[:real]).all():
            continue
        unseen = np.isfinite(made_up) & ~np.isin(made_up, cells[:real])
        has_unseen |= unseen
        for cell, count in zip(*np.unique(made_up[unseen], return_counts=True), strict=True):
            row, column = divmod(int(cell), len(second.classes))
            pair = f"{first.name} {first.classes[row]}, and {second.name} {second.classes[column]}"
            counts[pair] = int(count)
    commonest = sorted(counts, key=lambda pair: -counts[pair])[:LISTED_COMBINATIONS]
    shares = {
        pair: counts[pair] / len(other.users) for pair in commonest if counts[pair] >= MIN_CLASS
    }
    return proportion(has_unseen), shares


def _common_classes(attribute: Attribute, real: int) -> Attribute:
    """The first `real` users are the source's, and they settle the classes."""
    values = attribute.values
    classes = attribute.classes
    if attribute.numeric:
        known = values[:real][attribute.labelled[:real]]
        distinct = np.unique(known)
        if len(distinct) <= MOST_VALUES:
            edges = (distinct[1:] + distinct[:-1]) / 2
            classes = tuple(f"{number:g}" for number in distinct)
        else:
            edges = np.quantile(known, [0.2, 0.4, 0.6, 0.8])
            places = "lowest", "second", "middle", "fourth", "highest"
            classes = tuple(f"in the {place} fifth" for place in places)
        values = np.where(attribute.labelled, np.searchsorted(edges, values), np.nan)
    codes, sizes = np.unique(values[:real], return_counts=True)
    common = np.isin(values, codes[sizes >= MIN_CLASS])
    return Attribute(attribute.name, np.where(common, values, np.nan), classes)
