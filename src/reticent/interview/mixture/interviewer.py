"""A trained mixture, behind the interface that all methods share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.execution.threads import blocks
from reticent.interview.answers import Answer, Answers, Kind
from reticent.interview.method import Outline
from reticent.interview.mixture.config import FORMAT_1, MixtureConfig
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import Likelihood, Observations, Posterior
from reticent.interview.mixture.selection import QuestionSelector
from reticent.interview.rehearsal import Transcripts
from reticent.interview.targets import target_spans
from reticent.kernels.products import times
from reticent.kernels.scores import if_unseen, linked_chances, odds_if_unseen


class Mixture:
    def __init__(self, parameters: Parameters, outline: Outline, config: MixtureConfig) -> None:
        p = self.parameters = parameters
        self.outline = outline
        self.config = config
        self.likelihood = Likelihood(p, config)
        self.selector = QuestionSelector(self.likelihood, outline.stars)
        # Row -1, an unknown item, lands on the extra entry.
        self.positions = np.full(outline.n_items + 1, len(p.profiled))
        self.positions[p.profiled] = np.arange(len(p.profiled))
        self.candidate_items = p.profiled[p.candidates]
        loadings = np.vstack([p.like_loadings, p.seen_loadings[: config.n_widely_seen]])
        self.loadings = np.array(loadings.T, np.float32, order="C")
        self.odds_if_unseen = if_unseen(
            p.chances[1], p.chances.sum(axis=0), config.recall, config.max_seen
        ).T.copy()
        self._silent = (Kind.SKIP, Kind.DISLIKE) if outline.scale.implicit else (Kind.SKIP,)
        self._latest: MixtureBelief | None = None

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], outline: Outline, config: MixtureConfig = FORMAT_1
    ) -> Self:
        return cls(Parameters.from_arrays(arrays, outline), outline, config)

    def arrays(self) -> dict[str, Array]:
        return self.parameters.arrays()

    def penalised(self, penalties: Floats) -> Self:
        return type(self)(replace(self.parameters, penalties=penalties), self.outline, self.config)

    def believe(self, answers: Answers) -> "MixtureBelief":
        # A step asks for the questions and then for the recommendations, on the same answers.
        if (latest := self._latest) is not None and latest.answers == answers:
            return latest
        observations = self._observations(answers)
        self._latest = belief = MixtureBelief(
            self, dict(answers), observations, self.likelihood.update(observations)
        )
        return belief

    def screen(self, answers: Answers, asked: int, available: Mask | None) -> list[int]:
        per_screen = self.outline.per_screen
        if asked >= self.outline.questions * per_screen:
            return []
        is_open = np.ones(self.outline.n_items, bool) if available is None else available.copy()
        is_open[list(answers)] = False
        count = per_screen - asked % per_screen
        closed = ~is_open[self.candidate_items][None]
        chosen = self.selector.choose(self.believe(answers).posterior, closed, count)[0]
        items = self.candidate_items[chosen[chosen >= 0]]
        if len(items) < count:
            p = self.parameters
            is_open[items] = False
            items = np.r_[items, p.profiled[(p.askable > 0) & is_open[p.profiled]]][:count]
        return list(items.tolist())

    def next_screens(self, transcripts: Transcripts) -> Ints:
        """`screen` for many users at once, while candidates last."""
        screens = np.full((len(transcripts.items), self.outline.per_screen), -1)
        for block, observations in self._in_blocks(transcripts):
            closed = np.zeros((len(observations.items), len(self.candidate_items)), bool)
            np.put_along_axis(
                closed, self.likelihood.candidate_of[observations.items], True, axis=1
            )
            chosen = self.selector.choose(
                self.likelihood.update(observations), closed, screens.shape[1]
            )
            screens[block] = np.append(self.candidate_items, -1)[chosen]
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
    answers: Answers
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

    def appeal(self) -> Floats:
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
        return linked_chances(odds, candidates, yeses, links, p.profiled, mixture.outline.n_items)

    def exposure(self, attribute: str) -> Floats:
        p, attributes = self.mixture.parameters, self.mixture.outline.attributes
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

    def chances(self, item: int) -> dict[Answer, float]:
        mixture, position = self.mixture, self.mixture.positions[item]
        unknown, dislike, like = (
            mixture.likelihood.chances_of(np.array([position]))[:, 0] @ self.posterior.weights[0]
        )
        # With stars, the mean dislike and the mean like stand for all the ratings.
        low, high = (
            mixture.parameters.thumbs[position, :2] if mixture.outline.stars else (None, None)
        )
        return {
            Answer(Kind.UNKNOWN): float(unknown),
            Answer(Kind.DISLIKE, low): float(dislike),
            Answer(Kind.LIKE, high): float(like),
        }

    def _progress(self) -> float:
        """From 0 to 1 at the end of the interview. Early answers tell most."""
        outline = self.mixture.outline
        share = self.observations.items.size / (outline.questions * outline.per_screen)
        return float(min(share, 1) ** self.mixture.config.progress_exponent)
