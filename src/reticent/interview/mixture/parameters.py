"""The numbers that a trained mixture consists of. `docs/mixture.md` has the equations.

A user is a `state`, a short vector that is 0 for the average user. Items with enough raters are
`profiled`: they have a row of loadings on the state. Some of those are `candidates` for questions.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from reticent.arrays import Array, Floats, Ints
from reticent.data.schema import Schema
from reticent.interview.stored import stored_floats, stored_ints
from reticent.interview.targets import target_spans

# Tables that grow with the catalogue. Three digits are more than the data supports.
_HALF_PRECISION = {"chances", "seen_loadings", "like_loadings", "rating_loadings", "correlations"}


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
    """Positions among the profiled items, in order of item row."""
    chances: Floats
    """(dislike, like) × prototypes × candidates."""
    correlations: Floats
    goal_centres: Floats
    """Prototypes × goals: the few directions that recommendations depend on most."""
    goal_loadings: Floats
    boosts: Floats
    penalties: Floats
    link_items: Ints
    link_strengths: Floats
    """Candidates × links: what seeing one item says of another, beyond the state."""

    target_means: Floats
    target_spreads: Floats
    """(before any answer, after the interview) × targets."""
    target_loadings: Floats
    vector_mean: Floats
    vector_loadings: Floats

    def arrays(self) -> dict[str, Array]:
        return {part.name: _narrowed(part.name, getattr(self, part.name)) for part in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], schema: Schema) -> Self:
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
        link_strengths = floats("link_strengths", asked, None)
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
            chances=chances,
            correlations=floats("correlations", asked, asked),
            goal_centres=goal_centres,
            goal_loadings=floats("goal_loadings", goal_centres.shape[1], state),
            boosts=floats("boosts", asked),
            penalties=floats("penalties", asked),
            link_items=stored_ints(arrays, "link_items", range(items), *link_strengths.shape),
            link_strengths=link_strengths,
            target_means=floats("target_means", targets),
            target_spreads=floats("target_spreads", 2, targets),
            target_loadings=floats("target_loadings", targets, state),
            vector_mean=vector_mean,
            vector_loadings=floats("vector_loadings", len(vector_mean), state),
        )


def _narrowed(name: str, array: Array) -> Array:
    if array.dtype.kind != "f":
        return array.astype(np.int32)
    return array.astype(np.float16 if name in _HALF_PRECISION else np.float32)
