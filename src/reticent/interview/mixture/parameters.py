"""The numbers that a trained mixture consists of. `docs/mixture.md` has the equations.

A user is a `state`, a short vector that is 0 for the average user. Items with enough raters are
`frequent`: they have a row of loadings on the state. Some of those are `candidates` for questions.
"""
# ruff: noqa: RUF009 (`_table` returns a field)

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from reticent.arrays import Array, Floats, Ints
from reticent.data.linalg import rounded
from reticent.data.schema import Schema
from reticent.data.stored import stored_floats, stored_ints
from reticent.interview.targets import target_spans


class _Table(NamedTuple):
    """How an array is stored, and what a file's copy of it must look like."""

    shape: tuple[str | int, ...]
    """A name stands for a length, which is the same in all tables."""
    dtype: type = np.float32
    """Tables that grow with the catalogue are float16: the data supports no more digits."""
    positive: bool = False
    below: str | int | None = None
    """Makes it a table of whole numbers, from 0 up to this length."""
    key: str | None = None
    """Its name in model files and in the page, if that is not the field's."""


def _table(*shape: str | int, later: bool = False, **details: Any) -> Any:
    """With `later`, it starts empty, and has no effect until a later stage of training fills it."""
    table = _Table(shape, **details)

    def empty() -> Array:
        lengths = [length if isinstance(length, int) else 0 for length in shape]
        return np.zeros(lengths, float if table.below is None else int)

    factory: Any = empty if later else MISSING
    return field(default_factory=factory, metadata={"table": table})


@dataclass(frozen=True, eq=False)
class Parameters:
    frequent: Ints = _table("items", below="catalogue", key="profiled")
    """Item rows, most rated first. Other per-item arrays follow this order."""
    askable: Ints = _table("items", below=2)
    """Per frequent item, 1 if it may be asked once the candidates have run out."""
    seen_rates: Floats = _table("items")
    like_rates: Floats = _table("items")
    seen_loadings: Floats = _table("items", "state", dtype=np.float16)
    like_loadings: Floats = _table("items", "state", dtype=np.float16)
    """Relative to the rates: P(like) = rate × (1 + loadings · state)."""
    means: Floats = _table("items+1")
    """The arrays on ratings have one more row, which all other items share."""
    mean_shifts: Floats = _table("items+1")
    rating_loadings: Floats = _table("items+1", "factors", dtype=np.float16)
    """On the leading entries of the state, in units of `spread`."""
    thumbs: Floats = _table("items", 3)
    """The mean dislike, the mean like, and the mean rating of the average user."""
    spread: Floats = _table(positive=True)

    shares: Floats = _table("prototypes", positive=True)
    centres: Floats = _table("prototypes", "state")
    precision: Floats = _table("state", "state")
    """The inverse covariance of the state within a prototype."""
    seen_noise: Floats = _table("items", positive=True)

    candidates: Ints = _table("candidates", below="items")
    """Positions among the frequent items."""
    n_general: Ints = _table(below="candidates+1")
    """How many of the first candidates may be asked of someone who gave no opening."""
    chances: Floats = _table(2, "prototypes", "candidates", dtype=np.float16)
    """Of a dislike, and of a like."""
    correlations: Floats = _table("candidates", "candidates", dtype=np.float16)
    axis_centres: Floats = _table("prototypes", "axes", key="goal_centres")
    """On the principal axes: the few directions that recommendations depend on most."""
    axis_loadings: Floats = _table("axes", "state", key="goal_loadings")
    boosts: Floats = _table("candidates")
    """Multiplies each one's gain. It is 0 for those that protection rules out."""
    penalties: Floats = _table("candidates")

    favourite_loadings: Floats = _table("items", "state", dtype=np.float16)
    """P(named as a favourite) is in proportion to 1 + loadings · state."""
    category_loadings: Floats = _table("categories", "state")
    category_lifts: Floats = _table("categories", "prototypes", positive=True)
    """The chance of picking the category, over the average user's."""

    content_vectors: Floats = _table("catalogue", "components", dtype=np.float16, later=True)
    """The principal components of the team's item vectors. Zeros for a frequent item."""
    content_loadings: Floats = _table("features", "state", later=True)
    """For a favourite. The features are 1, the categories and the components."""

    target_means: Floats = _table("targets", later=True)
    target_spreads: Floats = _table(2, "targets", later=True)
    """Before any answer, and after the interview."""
    target_loadings: Floats = _table("targets", "state", later=True)
    opening_target_spreads: Floats = _table(2, "targets", key="opened_target_spreads", later=True)
    """An `opening_` table takes its namesake's place for someone who gave an opening."""
    opening_target_loadings: Floats = _table(
        "targets", "state", key="opened_target_loadings", later=True
    )
    history_lengths: Floats = _table("lengths", positive=True, later=True)
    history_calibration: Floats = _table(3, 2, "lengths", "targets", later=True)
    """What `histories.calibrate_histories` returns."""

    def rounded(self) -> Self:
        """With the large tables rounded."""
        large = [name for name, table in _TABLES.items() if table.dtype is np.float16]
        tables: dict[str, Any] = {name: rounded(getattr(self, name)) for name in large}
        return replace(self, **tables)

    def arrays(self) -> dict[str, Array]:
        arrays = {}
        for name, table in _TABLES.items():
            dtype = table.dtype if table.below is None else np.int32
            arrays[table.key or name] = getattr(self, name).astype(dtype)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], schema: Schema) -> Self:
        spans = target_spans(schema.attributes).values()
        lengths: dict[str | int, int] = {
            "catalogue": schema.n_items,
            "categories": schema.categories.shape[1],
            "targets": sum(span.stop - span.start for span in spans),
        }
        p = cls(**{name: _read(arrays, name, lengths) for name in _TABLES})
        fit_together = (
            lengths["prototypes"] > 0
            and lengths["factors"] <= lengths["state"]
            and lengths["features"] == 1 + lengths["categories"] + lengths["components"]
            and (p.chances >= 0).all()
        )
        if not fit_together:
            raise ValueError("the tables don't fit together")
        np.linalg.cholesky(p.precision)  # its LinAlgError is a ValueError
        return p


_TABLES: dict[str, _Table] = {each.name: each.metadata["table"] for each in fields(Parameters)}


def _read(arrays: Mapping[str, Array], name: str, lengths: dict[str | int, int]) -> Array:
    """One checked table. The first table to have a named length adds it to `lengths`."""

    def length(size: str | int) -> int | None:
        return size if isinstance(size, int) else lengths.get(size)

    table = _TABLES[name]
    key = table.key or name
    for size, found in zip(table.shape, arrays[key].shape, strict=True):
        if length(size) is None:
            lengths[size] = found
            lengths[f"{size}+1"] = found + 1
    shape = map(length, table.shape)
    if table.below is not None:
        return stored_ints(arrays, key, range(length(table.below) or 0), *shape)
    array = stored_floats(arrays, key, *shape)
    if table.positive and (array <= 0).any():
        raise ValueError(f"{key} must be positive")
    return array
