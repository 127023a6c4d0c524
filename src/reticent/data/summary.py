"""What a Dataset holds, in a few figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from reticent.arrays import Array
from reticent.data.attribute import Attribute
from reticent.data.catalogue import with_unrated
from reticent.data.categories import read_categories
from reticent.data.dataset import Dataset, Provenance
from reticent.data.variants import find_works

_SHOWN = 5
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Range:
    min: float
    median: float
    max: float

    @classmethod
    def of(cls, values: Array) -> "Range":
        return cls(*np.quantile(values, [0, 0.5, 1]).tolist())

    def __str__(self) -> str:
        return f"{self.min:,.10g} to {self.max:,.10g}, median {self.median:,.10g}"


@dataclass(frozen=True)
class AttributeSummary:
    labelled: int
    classes: Mapping[str, int] | None
    numbers: Range | None


@dataclass(frozen=True)
class CatalogueSummary:
    """The items as `train` would see them, with those that have no ratings."""

    titles: Mapping[str, str]
    """Of the most rated works, by id."""
    categories: Mapping[str, int]
    """How many items each has, the largest first."""
    works: int
    variants: int
    """How many items were merged into another."""
    merged: Sequence[Mapping[str, str]]
    """For the most rated works with variants, the title of each by its id."""


@dataclass(frozen=True)
class DataSummary:
    """Implicit data has no scale, threshold or mean."""

    ratings: int
    users: int
    items: int
    guests: int
    implicit: bool
    graded: bool
    scale: tuple[float, float] | None
    like_above: float | None
    mean: float | None
    liked_share: float
    per_user: Range
    per_item: Range
    times: tuple[str, str] | None
    titled_items: int
    item_columns: tuple[str, ...]
    catalogue: CatalogueSummary
    attributes: Mapping[str, AttributeSummary]
    left_out: Mapping[str, str]
    sources: tuple[Provenance, ...]
    notes: tuple[str, ...]


def summarise(
    data: Dataset, category_column: str | None = None, variant_column: str | None = None
) -> DataSummary:
    scale = data.scale
    ratings = data.ratings
    return DataSummary(
        ratings=len(ratings),
        users=len(data.users),
        items=len(data.items),
        guests=int(data.guests.sum()),
        implicit=scale.implicit,
        graded=data.graded,
        scale=None if scale.implicit else (_as_typed(scale.low), _as_typed(scale.high)),
        like_above=None if scale.implicit else _as_typed(scale.like_above),
        mean=None if scale.implicit else round(float(ratings.values.mean(dtype=np.float64)), 4),
        liked_share=round(float(scale.liked(ratings.values).mean()), 4),
        per_user=Range.of(ratings.per_user()),
        per_item=Range.of(ratings.per_item()),
        times=None
        if ratings.times is None
        else (_day(np.fmin.reduce(ratings.times)), _day(np.fmax.reduce(ratings.times))),
        titled_items=sum(
            title != item for title, item in zip(data.titles, data.items, strict=True)
        ),
        item_columns=tuple(data.item_columns),
        catalogue=_catalogue(with_unrated(data), category_column, variant_column),
        attributes={name: _attribute(attribute) for name, attribute in data.attributes.items()},
        left_out=data.left_out,
        sources=data.sources,
        notes=data.notes,
    )


def _catalogue(
    data: Dataset, category_column: str | None, variant_column: str | None
) -> CatalogueSummary:
    def titles(rows: Array) -> dict[str, str]:
        return {data.items[row]: data.titles[row] for row in rows.tolist()}

    raters = data.ratings.per_item()
    works = find_works(data, variant_column, raters)
    if works is None:
        works = np.arange(len(data.items))
    sizes = np.bincount(works)
    most_rated = np.argsort(-np.bincount(works, raters), kind="stable")
    most_rated = most_rated[sizes[most_rated] > 0]
    merged = most_rated[sizes[most_rated] > 1][:_SHOWN]
    names, members = read_categories(data, category_column)
    return CatalogueSummary(
        titles=titles(most_rated[:_SHOWN]),
        categories=dict(zip(names, map(int, members.sum(axis=0)), strict=True)),
        works=len(most_rated),
        variants=len(works) - len(most_rated),
        merged=[titles(np.flatnonzero(works == work)) for work in merged],
    )


def _attribute(attribute: Attribute) -> AttributeSummary:
    values = attribute.values[attribute.labelled]
    if attribute.numeric:
        return AttributeSummary(len(values), None, Range.of(values))
    counts = np.bincount(values.astype(int), minlength=len(attribute.classes)).tolist()
    return AttributeSummary(len(values), dict(zip(attribute.classes, counts, strict=True)), None)


def _as_typed(value: float) -> float:
    """The shortest decimal that is the same float32."""
    return float(str(np.float32(value)))


def _day(seconds: float) -> str:
    try:
        return (_EPOCH + timedelta(seconds=seconds)).date().isoformat()
    except (OverflowError, ValueError):
        return "unknown"
