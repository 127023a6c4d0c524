"""The numbers that a trained mixture consists of. `docs/mixture.md` has the equations.

A user is a `state`, a short vector that is 0 for the average user. Items with enough raters are
`profiled`: they have a row of loadings on the state. Some of those are `candidates` for questions.
"""
# ruff: noqa: RUF009 (`_later` returns a field with a factory)

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from reticent.arrays import Array, Floats, Ints
from reticent.data.schema import Schema
from reticent.interview.stored import stored_floats, stored_ints
from reticent.interview.targets import target_spans

# Tables that grow with the catalogue. Three digits are more than the data supports.
_HALF_PRECISION = {
    "chances",
    "seen_loadings",
    "like_loadings",
    "rating_loadings",
    "favourite_loadings",
    "correlations",
    "similar_penalties",
    "content_vectors",
}


def _later(*shape: int, kind: type = float) -> Any:
    """A table that a later stage of training fills, and that has no effect until then."""
    return field(default_factory=lambda: np.zeros(shape, kind))


@dataclass(frozen=True, eq=False)
class Parameters:
    profiled: Ints
    """Item rows, most rated first. Other per-item arrays follow this order."""
    askable: Ints
    """Per profiled item, 1 if it may be asked once the candidates have run out."""
    seen_rates: Floats
    like_rates: Floats
    seen_loadings: Floats
    like_loadings: Floats
    """Items × state, relative to the rates: P(like) = rate × (1 + loadings · state)."""
    means: Floats
    """The arrays on ratings have one more row, which all other items share."""
    mean_shifts: Floats
    rating_loadings: Floats
    """Items × the leading entries of the state, in units of `spread`."""
    thumbs: Floats
    """Items × (the mean dislike, the mean like, the mean rating of the average user)."""
    spread: Floats

    shares: Floats
    centres: Floats
    """Prototypes × state."""
    precision: Floats
    """The inverse covariance of the state within a prototype."""
    seen_noise: Floats

    candidates: Ints
    """Positions among the profiled items."""
    n_general: Ints
    """How many of the first candidates may be asked of someone who gave no opening."""
    chances: Floats
    """(dislike, like) × prototypes × candidates."""
    correlations: Floats
    goal_centres: Floats
    """Prototypes × goals: the few directions that recommendations depend on most."""
    goal_loadings: Floats
    opened_goal_centres: Floats
    """An `opened` table takes its namesake's place for someone who gave an opening."""
    opened_goal_loadings: Floats
    boosts: Floats
    penalties: Floats

    favourite_loadings: Floats
    """Items × state: P(named as a favourite) is in proportion to 1 + loadings · state."""
    category_loadings: Floats
    category_lifts: Floats
    """Categories × prototypes: the chance of picking the category, over the average user's."""

    link_sources: Ints = _later(0, kind=int)
    """The positions of the items that have links. The next four tables have a row for each."""
    link_items: Ints = _later(0, 0, kind=int)
    link_strengths: Floats = _later(0, 0)
    """What a like of one item adds to the odds of another, beyond the state."""
    similar_items: Ints = _later(0, 0, kind=int)
    similar_penalties: Floats = _later(0, 0)
    """What a dislike of one item takes from the log odds of another."""

    content_vectors: Floats = _later(0, 0)
    """Every item × the principal components of the team's item vectors. Zeros if it is profiled."""
    content_loadings: Floats = _later(2, 0, 0)
    """(like, favourite) × features × state, where features are (1, categories, vector)."""
    content_log_rates: Floats = _later(0)

    target_means: Floats = _later(0)
    target_spreads: Floats = _later(2, 0)
    """(before any answer, after the interview) × targets."""
    target_loadings: Floats = _later(0, 0)
    opened_target_spreads: Floats = _later(2, 0)
    opened_target_loadings: Floats = _later(0, 0)
    vector_mean: Floats = _later(0)
    vector_loadings: Floats = _later(0, 0)

    def rounded(self) -> Self:
        """The large tables to within 1%, which is still finer than the data, and gzips well."""

        def round_off(table: Floats) -> Any:
            mantissas, exponents = np.frexp(table)
            return np.ldexp(np.round(mantissas * 128) / 128, exponents)

        names = {*_HALF_PRECISION, "link_strengths"}
        return replace(self, **{name: round_off(getattr(self, name)) for name in names})

    def arrays(self) -> dict[str, Array]:
        return {part.name: _narrowed(part.name, getattr(self, part.name)) for part in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], schema: Schema) -> Self:
        if "link_sources" not in arrays:
            arrays = {**arrays, **_missing_from_format_1(arrays, schema)}

        def floats(name: str, *shape: int | None) -> Floats:
            return stored_floats(arrays, name, *shape)

        def positive(name: str, *shape: int | None) -> Floats:
            if ((array := floats(name, *shape)) <= 0).any():
                raise ValueError(f"{name} must be positive")
            return array

        profiled = stored_ints(arrays, "profiled", range(schema.n_items), None)
        items = len(profiled)
        candidates = stored_ints(arrays, "candidates", range(items), None)
        asked = len(candidates)
        centres = floats("centres", None, None)
        prototypes, state = centres.shape
        rating_loadings = floats("rating_loadings", items + 1, None)
        chances = floats("chances", 2, prototypes, asked)
        precision = floats("precision", state, state)
        goal_centres = floats("goal_centres", prototypes, None)
        opened_goal_centres = floats("opened_goal_centres", prototypes, None)
        sources = stored_ints(arrays, "link_sources", range(items), None)
        link_strengths = floats("link_strengths", len(sources), None)
        similar_penalties = floats("similar_penalties", len(sources), None)
        content_vectors = floats("content_vectors", schema.n_items, None)
        categories = schema.categories.shape[1]
        features = 1 + categories + content_vectors.shape[1]
        vector_mean = floats("vector_mean", None)
        targets = sum(span.stop - span.start for span in target_spans(schema.attributes).values())
        if not prototypes or rating_loadings.shape[1] > state or (chances < 0).any():
            raise ValueError("the prototypes don't fit together")
        np.linalg.cholesky(precision)  # its LinAlgError is a ValueError
        return cls(
            profiled=profiled,
            askable=stored_ints(arrays, "askable", range(2), items),
            seen_rates=floats("seen_rates", items),
            like_rates=floats("like_rates", items),
            seen_loadings=floats("seen_loadings", items, state),
            like_loadings=floats("like_loadings", items, state),
            means=floats("means", items + 1),
            mean_shifts=floats("mean_shifts", items + 1),
            rating_loadings=rating_loadings,
            thumbs=floats("thumbs", items, 3),
            spread=positive("spread"),
            shares=positive("shares", prototypes),
            centres=centres,
            precision=precision,
            seen_noise=positive("seen_noise", items),
            candidates=candidates,
            n_general=stored_ints(arrays, "n_general", range(asked + 1)),
            chances=chances,
            correlations=floats("correlations", asked, asked),
            goal_centres=goal_centres,
            goal_loadings=floats("goal_loadings", goal_centres.shape[1], state),
            opened_goal_centres=opened_goal_centres,
            opened_goal_loadings=floats(
                "opened_goal_loadings", opened_goal_centres.shape[1], state
            ),
            boosts=floats("boosts", asked),
            penalties=floats("penalties", asked),
            favourite_loadings=floats("favourite_loadings", items, state),
            category_loadings=floats("category_loadings", categories, state),
            category_lifts=positive("category_lifts", categories, prototypes),
            link_sources=sources,
            link_items=stored_ints(arrays, "link_items", range(items), *link_strengths.shape),
            link_strengths=link_strengths,
            similar_items=stored_ints(
                arrays, "similar_items", range(items), *similar_penalties.shape
            ),
            similar_penalties=similar_penalties,
            content_vectors=content_vectors,
            content_loadings=floats("content_loadings", 2, features, state),
            content_log_rates=floats("content_log_rates", features),
            target_means=floats("target_means", targets),
            target_spreads=floats("target_spreads", 2, targets),
            target_loadings=floats("target_loadings", targets, state),
            opened_target_spreads=floats("opened_target_spreads", 2, targets),
            opened_target_loadings=floats("opened_target_loadings", targets, state),
            vector_mean=vector_mean,
            vector_loadings=floats("vector_loadings", len(vector_mean), state),
        )


def _missing_from_format_1(arrays: Mapping[str, Array], schema: Schema) -> dict[str, Array]:
    """Tables that change nothing that format 1 could do, and read a favourite much like a like."""
    prototypes, state = stored_floats(arrays, "centres", None, None).shape
    rates = stored_floats(arrays, "like_rates", None)
    loadings = stored_floats(arrays, "like_loadings", len(rates), state)
    asked = arrays["candidates"].size
    general = "goal_centres", "goal_loadings", "target_spreads", "target_loadings"
    return {f"opened_{name}": arrays[name] for name in general} | {
        "n_general": np.array(asked),
        "favourite_loadings": (loadings - rates @ loadings / (rates.sum() or 1)).astype(np.float16),
        "category_loadings": np.zeros((0, state)),
        "category_lifts": np.zeros((0, prototypes)),
        "link_sources": arrays["candidates"],
        "similar_items": np.zeros((asked, 0), int),
        "similar_penalties": np.zeros((asked, 0)),
        "content_vectors": np.zeros((schema.n_items, 0)),
        "content_loadings": np.zeros((2, 1, state)),
        "content_log_rates": np.zeros(1),
    }


def _narrowed(name: str, array: Array) -> Array:
    if array.dtype.kind != "f":
        return array.astype(np.int32)
    return array.astype(np.float16 if name in _HALF_PRECISION else np.float32)
