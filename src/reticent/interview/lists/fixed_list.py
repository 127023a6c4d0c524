"""A trained list. Its features say, for each item in turn, if it was (disliked, liked)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.schema import Schema
from reticent.data.stored import stored_floats, stored_ints
from reticent.interview.lists.config import ListConfig
from reticent.interview.profiles import ProfileInterviewer, first_open
from reticent.interview.settings import Settings
from reticent.interview.targets import target_spans
from reticent.ranking.evidence import Answer, Evidence, Kind


class FixedList(ProfileInterviewer):
    config: ListConfig

    def __init__(
        self, arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: ListConfig
    ) -> None:
        super().__init__(arrays, schema, settings, config)
        self.items: list[int] = stored_ints(arrays, "items", range(schema.n_items), None).tolist()
        features = 2 * len(self.items)
        self.shares = stored_floats(arrays, "shares", features)  # each feature's mean
        covariance = stored_floats(arrays, "covariance", features, features)
        self.covariance = (covariance + covariance.T) / 2
        np.linalg.cholesky(self.covariance)  # a ValueError unless every part can be inverted
        # These have a row of weights per centred feature. The exposures end with intercepts.
        self._read_profiles(features)
        self.exposures = stored_floats(arrays, "exposures", features + 1, schema.n_targets)
        self.priors = stored_floats(arrays, "priors", schema.n_targets)  # log shares of classes
        self.deviations = stored_floats(arrays, "deviations", schema.n_targets)

    def believe(self, evidence: Evidence) -> "ListBelief":
        answers = evidence.with_favourites
        kinds = np.array([answers.get(item, Answer(Kind.SKIP)).kind for item in self.items], int)
        seen = np.repeat(kinds != Kind.SKIP, 2)
        features = (kinds[:, None] == [Kind.DISLIKE, Kind.LIKE]).ravel() - self.shares
        # A missing answer is replaced by its linear prediction from the others.
        imputer = np.linalg.solve(self.covariance[np.ix_(seen, seen)], self.covariance[seen])
        return ListBelief(self, evidence, features[seen] @ imputer, seen, imputer)

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        size = self.settings.per_screen
        screens = (self.items[start : start + size] for start in range(0, len(self.items), size))
        screen = first_open(screens, evidence.with_favourites, available)
        return self._within_length(screen, evidence)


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
