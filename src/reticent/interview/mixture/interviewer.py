"""A trained mixture, behind the interface that all methods share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.schema import Schema
from reticent.execution.threads import blocks
from reticent.interview.evidence import Answer, Answers, Evidence, Kind
from reticent.interview.interviewer import Interviewer
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import Likelihood, Observations, Posterior
from reticent.interview.mixture.selection import QuestionSelector
from reticent.interview.settings import Settings
from reticent.interview.targets import target_spans
from reticent.interview.transcripts import NO_ITEM, Transcripts
from reticent.kernels.products import times
from reticent.kernels.scores import if_unseen, linked_chances, odds_if_unseen


class Mixture(Interviewer):
    config: MixtureConfig

    def __init__(
        self, parameters: Parameters, schema: Schema, settings: Settings, config: MixtureConfig
    ) -> None:
        p = self.parameters = parameters
        self.schema, self.settings, self.config = schema, settings, config
        self.likelihood = Likelihood(p, config)
        self.selector = QuestionSelector(self.likelihood, settings.stars)
        # Row -1, an unknown item, lands on the extra entry.
        self.positions = np.full(schema.n_items + 1, len(p.profiled))
        self.positions[p.profiled] = np.arange(len(p.profiled))
        self.candidate_items = p.profiled[p.candidates]
        loadings = np.vstack([p.like_loadings, p.seen_loadings[: config.n_widely_seen]])
        self.loadings = np.array(loadings.T, np.float32, order="C")
        self.odds_if_unseen = if_unseen(
            p.chances[1], p.chances.sum(axis=0), config.recall, config.max_seen
        ).T.copy()
        self._silent = (Kind.SKIP, Kind.DISLIKE) if schema.scale.implicit else (Kind.SKIP,)
        self._latest: MixtureBelief | None = None

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: MixtureConfig
    ) -> Self:
        return cls(Parameters.from_arrays(arrays, schema), schema, settings, config)

    def arrays(self) -> dict[str, Array]:
        return self.parameters.arrays()

    def penalized(self, penalties: Floats) -> Self:
        return type(self)(
            replace(self.parameters, penalties=penalties), self.schema, self.settings, self.config
        )

    def believe(self, evidence: Evidence) -> "MixtureBelief":
        # A step asks for the questions and then for the recommendations, on the same answers.
        if (latest := self._latest) is not None and latest.evidence is evidence:
            return latest
        observations = self._observations(evidence.by_item)
        self._latest = belief = MixtureBelief(
            self, evidence, observations, self.likelihood.update(observations)
        )
        return belief

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        per_screen, asked = self.settings.per_screen, len(evidence.answers)
        if asked >= self.settings.length:
            return []
        is_open = np.ones(self.schema.n_items, bool) if available is None else available.copy()
        is_open[list(evidence.by_item)] = False
        count = per_screen - asked % per_screen
        closed = ~is_open[self.candidate_items][None]
        chosen = self.selector.choose(self.believe(evidence).posterior, closed, count)[0]
        items = self.candidate_items[chosen[chosen >= 0]]
        if len(items) < count:
            p = self.parameters
            is_open[items] = False
            items = np.r_[items, p.profiled[(p.askable > 0) & is_open[p.profiled]]][:count]
        return list(items.tolist())

    def next_screens(self, transcripts: Transcripts, available: Mask | None) -> Ints:
        per_screen, asked = self.settings.per_screen, transcripts.items.shape[1]
        if asked >= self.settings.length:
            return np.full((len(transcripts), per_screen), NO_ITEM)
        offered = np.ones(self.schema.n_items, bool) if available is None else available
        unavailable = ~offered[self.candidate_items]
        if (~unavailable).sum() < asked + per_screen:  # `screen` goes on past the candidates
            return super().next_screens(transcripts, available)
        screens = np.empty((len(transcripts), per_screen), np.int64)
        for block, observations in self._in_blocks(transcripts):
            closed = np.tile(unavailable, (len(observations.items), 1))
            np.put_along_axis(closed, self.likelihood.candidate_of[observations.items], True, 1)
            chosen = self.selector.choose(self.likelihood.update(observations), closed, per_screen)
            screens[block] = self.candidate_items[chosen]
        return screens

    def states(self, transcripts: Transcripts) -> Floats:
        states = np.empty((len(transcripts.items), len(self.parameters.precision)))
        for block, observations in self._in_blocks(transcripts):
            states[block] = self.likelihood.update(observations).states
        return states

    def _in_blocks(self, transcripts: Transcripts) -> Iterator[tuple[slice, Observations]]:
        """Blocks that fit in the cache. Everyone runs out of candidates at the same point."""
        asked = (transcripts.items >= 0).all(axis=0)
        items, kinds = transcripts.items[:, asked], transcripts.kinds[:, asked]
        ratings = transcripts.ratings[:, asked]
        for block in blocks(len(items), 32):
            yield block, Observations(self.positions[items[block]], kinds[block], ratings[block])

    def _observations(self, answers: Answers) -> Observations:
        items, kinds, ratings, profiled = [], [], [], len(self.parameters.profiled)
        for item, (kind, rating) in answers.items():
            if kind not in self._silent and (position := self.positions.item(item)) < profiled:
                items.append(position)
                kinds.append(int(kind))
                ratings.append(np.nan if rating is None else rating)
        return Observations(
            np.array([items], np.int64), np.array([kinds], np.int64), np.array([ratings], float)
        )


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
        p, positions = self.mixture.parameters, self.mixture.positions[items]
        taste = p.rating_loadings[positions] @ self.state[: p.rating_loadings.shape[1]]
        means = p.means[positions] + self._progress() * p.mean_shifts[positions]
        return np.asarray(means + p.spread * taste)

    def scores(self) -> Floats:
        mixture, p, posterior = self.mixture, self.mixture.parameters, self.posterior
        lifts = times(posterior.states[None], mixture.loadings)[0, 0]
        odds = odds_if_unseen(
            lifts, p.like_rates, p.seen_rates, mixture.config.recall, mixture.config.max_seen
        )
        # "Not seen" lowers an item's own loadings most of all, yet says nothing against it.
        items, seen = self.observations.items[0], self.observations.kinds[0] != Kind.UNKNOWN.value
        candidates = mixture.likelihood.candidate_of[items]
        unseen = (candidates >= 0) & ~seen
        odds[items[unseen]] = mixture.odds_if_unseen[candidates[unseen]] @ posterior.weights[0]
        yeses = posterior.innovations[0] * seen
        links = p.link_items, p.link_strengths
        return linked_chances(odds, candidates, yeses, links, p.profiled, mixture.schema.n_items)

    def exposure(self, attribute: str) -> Floats:
        p, attributes = self.mixture.parameters, self.mixture.schema.attributes
        span = target_spans(attributes)[attribute]
        shifts = p.target_loadings[span] @ self.state
        if attributes[attribute]:
            odds = np.maximum(p.target_means[span], 1e-9) * np.exp(shifts - shifts.max())
            return np.asarray(odds / odds.sum())
        before, after = p.target_spreads[:, span.start]
        spread = before + self._progress() * (after - before)
        return np.array([p.target_means[span.start] + shifts[0], spread])

    def vector(self) -> Floats:
        p = self.mixture.parameters
        return p.vector_mean + p.vector_loadings @ self.state

    def answer_probabilities(self, item: int) -> dict[Answer, float]:
        mixture, position = self.mixture, self.mixture.positions[item]
        unknown, dislike, like = (
            mixture.likelihood.chances_of(np.array([position]))[:, 0] @ self.posterior.weights[0]
        )
        # With stars, the mean dislike and the mean like stand for all the ratings.
        low, high = (
            mixture.parameters.thumbs[position, :2] if mixture.settings.stars else (None, None)
        )
        return {
            Answer(Kind.UNKNOWN): float(unknown),
            Answer(Kind.DISLIKE, low): float(dislike),
            Answer(Kind.LIKE, high): float(like),
        }

    def _progress(self) -> float:
        """From 0 to 1 at the end of the interview. Early answers tell most."""
        share = self.observations.items.size / self.mixture.settings.length
        return float(min(share, 1) ** self.mixture.config.progress_exponent)
