"""A trained list. Its features say, for each item in turn, if it was (disliked, liked)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.schema import Schema
from reticent.data.stored import stored_floats, stored_ints
from reticent.interview.associations import Associations
from reticent.interview.interviewer import Interviewer
from reticent.interview.item_predictor import ItemPredictor
from reticent.interview.lists.config import ListConfig
from reticent.interview.settings import Settings
from reticent.interview.targets import target_spans
from reticent.ranking.evidence import Answer, Evidence, Kind


@dataclass(eq=False)
class FixedList(Interviewer):
    schema: Schema
    settings: Settings
    config: ListConfig
    stored: Mapping[str, Array]
    items: list[int]
    shares: Floats
    """Each feature's mean. The tables below have a row of weights per centred feature."""
    covariance: Floats
    predictor: ItemPredictor
    associations: Associations
    profiles: Floats
    like_profiles: Floats
    exposures: Floats
    """With a last row of intercepts."""
    priors: Floats
    """The log of each class's share."""
    deviations: Floats

    def believe(self, evidence: Evidence) -> "ListBelief":
        answers = evidence.with_favourites
        kinds = np.array([answers.get(item, Answer(Kind.SKIP)).kind for item in self.items], int)
        seen = np.repeat(kinds != Kind.SKIP, 2)
        features = (kinds[:, None] == [Kind.DISLIKE, Kind.LIKE]).ravel() - self.shares
        # A missing answer is replaced by its linear prediction from the others.
        imputer = np.linalg.solve(self.covariance[np.ix_(seen, seen)], self.covariance[seen])
        return ListBelief(self, evidence, features[seen] @ imputer, seen, imputer)

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        answers = evidence.with_favourites
        size = self.settings.per_screen
        for start in range(0, len(self.items), size):
            unanswered = [item for item in self.items[start : start + size] if item not in answers]
            if open_items := [item for item in unanswered if available is None or available[item]]:
                return open_items[: max(self.settings.length - len(evidence.answers), 0)]
        return []

    def arrays(self) -> dict[str, Array]:
        return dict(self.stored)

    def extended(self, schema: Schema) -> Self:
        arrays = self.arrays() | self.predictor.extended_arrays(schema)
        arrays |= self.associations.extended_arrays(schema)
        return self.from_arrays(arrays, schema, self.settings, self.config)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: ListConfig
    ) -> Self:
        items = stored_ints(arrays, "items", range(schema.n_items), None).tolist()
        predictor = ItemPredictor.from_arrays(arrays, schema)
        features = 2 * len(items)
        targets = schema.n_targets
        covariance = stored_floats(arrays, "covariance", features, features)
        covariance = (covariance + covariance.T) / 2
        np.linalg.cholesky(covariance)  # a ValueError unless every part of it can be inverted
        return cls(
            schema,
            settings,
            config,
            arrays,
            items,
            stored_floats(arrays, "shares", features),
            covariance,
            predictor,
            Associations.from_arrays(arrays, schema, config.associations),
            stored_floats(arrays, "profiles", features, predictor.rating_factors.shape[1]),
            stored_floats(arrays, "tastes", features, predictor.like_factors.shape[1]),
            stored_floats(arrays, "exposures", features + 1, targets),
            stored_floats(arrays, "priors", targets),
            stored_floats(arrays, "deviations", targets),
        )


@dataclass(frozen=True, eq=False)
class ListBelief:
    model: FixedList
    evidence: Evidence
    features: Floats
    seen: Mask
    imputer: Floats
    """The matrix that predicts all the features from the seen ones."""

    def ratings(self, items: Ints) -> Floats:
        return self.model.predictor.ratings(self.features @ self.model.profiles, items)

    def scores(self) -> Floats:
        model = self.model
        return model.predictor.scores(self.features @ model.like_profiles, self.evidence.by_item)

    def exposure(self, attribute: str) -> Floats:
        return self.model.associations.exposure(self._guess(attribute), attribute, self.evidence)

    def _guess(self, attribute: str) -> Floats:
        model = self.model
        span = target_spans(model.schema.attributes)[attribute]
        weights = model.exposures[:-1, span]
        linear = self.features @ weights + model.exposures[-1, span]
        explained = (self.imputer @ weights).T @ model.covariance[self.seen] @ weights
        if model.schema.attributes[attribute]:
            # The odds at the mean answers are not the mean odds, so missing answers undo that gap.
            total = np.trace(weights.T @ model.covariance @ weights)
            missing = 1 - np.trace(explained) / total if total else 1
            linear += missing * (model.priors[span] - model.exposures[-1, span])
            odds = np.exp(linear - linear.max())
            return np.asarray(odds / odds.sum())
        variance = model.deviations[span] ** 2
        left = np.maximum(variance - explained[0], model.config.min_variance_ratio * variance)
        return np.concatenate([linear, np.sqrt(left)])

    def answer_probabilities(self, item: int) -> Mapping[Answer, float]:
        rated = (self.features + self.model.shares).reshape(-1, 2)[self.model.items.index(item)]
        shares = np.maximum([1 - rated.sum(), *rated], 0)
        kinds = Kind.UNKNOWN, Kind.DISLIKE, Kind.LIKE
        return {Answer(kind): float(shares[kind] / shares.sum()) for kind in kinds if shares[kind]}
