"""A trained mixture, and what it makes of one person's evidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.schema import Schema
from reticent.interview.interviewer import Interviewer
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.histories import history_length, length_shares
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import Likelihood, Observations, Posterior
from reticent.interview.mixture.priors import OpeningModel
from reticent.interview.mixture.scoring import ItemScorer
from reticent.interview.mixture.selection import Exploration, QuestionSelector
from reticent.interview.settings import Settings
from reticent.interview.targets import target_spans
from reticent.interview.transcripts import NO_ITEM, Transcripts
from reticent.ranking.evidence import Answer, Answers, Evidence, Kind
from reticent.threads import blocks

CACHED_OPENINGS = 256
# Users whose tables fit in the processor's cache together.
BLOCK = 32


class Mixture(Interviewer):
    config: MixtureConfig

    def __init__(
        self, parameters: Parameters, schema: Schema, settings: Settings, config: MixtureConfig
    ) -> None:
        p = self.parameters = parameters
        self.schema = schema
        self.settings = settings
        self.config = config
        self.likelihood = Likelihood(p, config)
        # Row -1, an unknown item, lands on the extra entry.
        self.positions = np.full(schema.n_items + 1, len(p.frequent))
        self.positions[p.frequent] = np.arange(len(p.frequent))
        self.candidate_items = p.frequent[p.candidates]
        self.opening = OpeningModel(self.likelihood, self.positions, schema.categories)
        self.scorer = ItemScorer(self.likelihood, schema.n_items)
        self._exploration = Exploration(p, schema.categories, config)
        self._selectors = self._new_selectors()
        self._silent = (Kind.SKIP, Kind.DISLIKE) if schema.scale.implicit else (Kind.SKIP,)
        self._latest: MixtureBelief | None = None
        # Every step of an interview starts from the same opening.
        self._prior_of = lru_cache(CACHED_OPENINGS)(self.opening.prior_of_one)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: MixtureConfig
    ) -> Self:
        return cls(Parameters.from_arrays(arrays, schema), schema, settings, config)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the parameters alone, which are far smaller than the tables."""
        return type(self), (self.parameters, self.schema, self.settings, self.config)

    def arrays(self) -> dict[str, Array]:
        return self.parameters.arrays()

    def extended(self, schema: Schema) -> Self:
        p = self.parameters
        items = [(0, schema.n_items - self.schema.n_items), (0, 0)]
        before = len(p.category_lifts)
        added = schema.categories.shape[1] - before
        parameters = replace(
            p,
            category_loadings=np.pad(p.category_loadings, [(0, added), (0, 0)]),
            category_lifts=np.pad(p.category_lifts, [(0, added), (0, 0)], constant_values=1),
            content_vectors=np.pad(p.content_vectors, items),
            content_loadings=np.insert(p.content_loadings, np.full(added, 1 + before), 0, axis=0),
        )
        return type(self)(parameters, schema, self.settings, self.config)

    def revised(self, penalties: Floats, means: Floats, loadings: Floats) -> Self:
        """With other penalties and attribute predictors. It shares the look-up tables."""
        other = object.__new__(type(self))
        p = self.parameters
        vars(other).update(vars(self))
        # Gains are at most 1, so these would lose to a whole interview of others.
        hopeless = penalties > 1 + np.sort(penalties[: p.n_general])[: self.settings.length].max()
        other.parameters = replace(
            p,
            boosts=p.boosts * ~hopeless,
            penalties=penalties,
            target_means=means,
            target_loadings=loadings,
            opening_target_loadings=loadings,
        )
        other._selectors = other._new_selectors()
        other._latest = None
        return other

    def _new_selectors(self) -> dict[bool, QuestionSelector]:
        """By whether the user gave an opening."""
        p = self.parameters
        selector = partial(QuestionSelector, p, self.likelihood, self.settings.stars)
        return {False: selector(int(p.n_general)), True: selector(len(p.candidates))}

    def believe(self, evidence: Evidence) -> "MixtureBelief":
        # A step asks for the questions and then for the recommendations, on the same answers.
        if (latest := self._latest) is not None and latest.evidence is evidence:
            return latest
        observations = self.observations(evidence.by_item)
        prior = self._prior_of(evidence.favourites, evidence.categories)
        posterior = self.likelihood.update(observations, prior)
        self._latest = belief = MixtureBelief(self, evidence, observations, posterior)
        return belief

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        count = self.settings.left_on_screen(len(evidence.answers))
        if not count:
            return []
        is_open = np.ones(self.schema.n_items, bool) if available is None else available.copy()
        is_open[[*evidence.by_item, *evidence.favourites]] = False
        belief = self.believe(evidence)
        chosen = self._choose(
            bool(evidence.favourites or evidence.categories),
            belief.observations,
            belief.posterior,
            lambda items: np.atleast_2d(is_open[items]),
            count,
        )
        items = [item for item in chosen[0].tolist() if item != NO_ITEM]
        if len(items) < count:  # the candidates have run out, so the most rated items follow
            p = self.parameters
            is_open[items] = False
            items += p.frequent[(p.askable > 0) & is_open[p.frequent]][:count].tolist()
        return items[:count]

    def next_screens(self, transcripts: Transcripts, available: Mask | None) -> Ints:
        per_screen = self.settings.per_screen
        asked = transcripts.items.shape[1]
        screens = np.full((len(transcripts), per_screen), NO_ITEM)
        if asked >= self.settings.length:
            return screens
        in_stock = np.ones(self.schema.n_items, bool) if available is None else available
        needed = asked + per_screen + transcripts.favourites.shape[1]
        if in_stock[self._selectors[False].items].sum() < needed:  # the candidates may run out
            return super().next_screens(transcripts, available)
        for has_opening in False, True:
            users = np.flatnonzero(transcripts.has_opening == has_opening)
            for block in blocks(len(users), BLOCK):
                part = transcripts.take(users[block])
                prior = self.opening.prior(part.openings) if has_opening else None
                observations = self._observed(part)
                posterior = self.likelihood.update(observations, prior)
                is_open = partial(_is_open, in_stock, np.hstack([part.items, part.favourites]))
                screens[users[block]] = self._choose(
                    has_opening, observations, posterior, is_open, per_screen
                )
        return screens

    def _choose(
        self,
        has_opening: bool,
        observations: Observations,
        posterior: Posterior,
        is_open: Callable[[Ints], Mask],
        count: int,
    ) -> Ints:
        """Users × `count` items, padded with NO_ITEM.

        `is_open` says, as users × items, which of some items may still be asked.
        """
        selector = self._selectors[has_opening]
        gains = 1.0 if has_opening else self._exploration.multipliers(observations)
        return selector.choose(posterior, gains * is_open(selector.items), count)

    def attribute_guesses(
        self, transcripts: Transcripts, names: Sequence[str]
    ) -> dict[str, Floats]:
        p = self.parameters
        states = self.states(transcripts)
        shifts = np.where(
            transcripts.has_opening[:, None],
            states @ p.opening_target_loadings.T,
            states @ p.target_loadings.T,
        )
        exposures = {}
        for name, span in target_spans(self.schema.attributes).items():
            means = p.target_means[span]
            if name in names and self.schema.attributes[name]:
                exposures[name] = softmax(np.log(np.maximum(means, 1e-9)) + shifts[:, span], axis=1)
            elif name in names:
                exposures[name] = means + shifts[:, span]
        return exposures

    def states(self, transcripts: Transcripts) -> Floats:
        states = np.empty((len(transcripts), len(self.parameters.precision)))
        for block in blocks(len(transcripts), BLOCK):
            part = transcripts.take(block)
            prior = self.opening.prior(part.openings)
            states[block] = self.likelihood.update(self._observed(part), prior).states
        return states

    def _observed(self, transcripts: Transcripts) -> Observations:
        asked = (transcripts.items >= 0).all(axis=0)  # everyone runs out of items at one point
        items = self.positions[transcripts.items[:, asked]]
        return Observations(items, transcripts.kinds[:, asked], transcripts.ratings[:, asked])

    def observations(self, answers: Answers) -> Observations:
        items = []
        kinds = []
        ratings = []
        frequent = len(self.parameters.frequent)
        for item, (kind, rating, _, _) in answers.items():
            if kind not in self._silent and (position := self.positions.item(item)) < frequent:
                items.append(position)
                kinds.append(int(kind))
                ratings.append(np.nan if rating is None else rating)
        return Observations(
            np.array([items], np.int64), np.array([kinds], np.int64), np.array([ratings], float)
        )


def _is_open(in_stock: Mask, given: Ints, items: Ints) -> Mask:
    """Users × items: in stock, and not yet given."""
    return np.asarray(in_stock[items] & (items != given[..., None]).all(axis=1))


@dataclass(frozen=True, eq=False)
class MixtureBelief:
    mixture: Mixture
    evidence: Evidence
    observations: Observations
    posterior: Posterior

    @property
    def state(self) -> Floats:
        return np.asarray(self.posterior.states[0])

    def ratings(self, items: Ints) -> Floats:
        p = self.mixture.parameters
        positions = self.mixture.positions[items]
        taste = p.rating_loadings[positions] @ self.state[: p.rating_loadings.shape[1]]
        means = p.means[positions] + self._progress() * p.mean_shifts[positions]
        return np.asarray(means + p.spread * taste)

    def scores(self) -> Floats:
        return self.mixture.scorer.scores(self.observations, self.posterior)

    def exposure(self, attribute: str) -> Floats:
        p = self.mixture.parameters
        attributes = self.mixture.schema.attributes
        span = target_spans(attributes)[attribute]
        has_opening = bool(self._opening_size)
        loadings = p.opening_target_loadings if has_opening else p.target_loadings
        spreads = p.opening_target_spreads if has_opening else p.target_spreads
        before, after = spreads[:, span.start]
        shifts = loadings[span] @ self.state
        spread = before + self._progress() * (after - before)
        if length := history_length(self.evidence):
            answered = min(len(self.evidence.answers) / self.mixture.settings.length, 1)
            shares = length_shares(p.history_lengths, length, answered)
            tables = p.history_calibration[..., span].reshape(3, len(shares), len(shifts))
            slopes, offsets, own_spreads = shares @ tables
            shifts = (1 + slopes) * shifts + offsets
            spread = (1 - shares.sum()) * spread + own_spreads[0]
        if attributes[attribute]:
            odds = np.maximum(p.target_means[span], 1e-9) * np.exp(shifts - shifts.max())
            return np.asarray(odds / odds.sum())
        return np.array([p.target_means[span.start] + shifts[0], spread])

    def answer_probabilities(self, item: int) -> dict[Answer, float]:
        mixture = self.mixture
        position = self.mixture.positions[item]
        chances = mixture.likelihood.chances_of(position)
        unknown, dislike, like = chances @ self.posterior.weights[0]
        # With stars, the mean dislike and the mean like stand for all the ratings.
        thumbs = mixture.parameters.thumbs[position, :2]
        low, high = thumbs if mixture.settings.stars else (None, None)
        return {
            Answer(Kind.UNKNOWN): float(unknown),
            Answer(Kind.DISLIKE, low): float(dislike),
            Answer(Kind.LIKE, high): float(like),
        }

    @property
    def _opening_size(self) -> int:
        return len(self.evidence.favourites) + len(self.evidence.categories)

    def _progress(self) -> float:
        """From 0 to 1 at the end of the interview. Early answers tell most."""
        share = (self.observations.items.size + self._opening_size) / self.mixture.settings.length
        return float(min(share, 1) ** self.mixture.config.progress_exponent)
