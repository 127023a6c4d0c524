"""A trained mixture, behind the interface that all methods share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.schema import Schema
from reticent.interview.interviewer import Interviewer
from reticent.interview.mixture.belief import MixtureBelief
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.content import ContentModel
from reticent.interview.mixture.exploration import Exploration
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import Likelihood, Observations
from reticent.interview.mixture.priors import OpeningEffects, OpeningModel
from reticent.interview.mixture.scoring import ItemScorer
from reticent.interview.mixture.selection import QuestionSelector
from reticent.interview.settings import Settings
from reticent.interview.targets import target_spans
from reticent.interview.transcripts import NO_ITEM, Transcripts
from reticent.ranking.evidence import Answers, Evidence, Kind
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
        self.schema, self.settings, self.config = schema, settings, config
        self.likelihood = Likelihood(p, config)
        # Row -1, an unknown item, lands on the extra entry.
        self.positions = np.full(schema.n_items + 1, len(p.profiled))
        self.positions[p.profiled] = np.arange(len(p.profiled))
        self.candidate_items = p.profiled[p.candidates]
        content = ContentModel(p, schema.categories, config)
        self.opening = OpeningModel(self.likelihood, content, self.positions, schema.categories)
        self.scorer = ItemScorer(self.likelihood, self.opening, content, schema)
        self._exploration = Exploration(p, schema.categories, config)
        self._selectors = self._new_selectors()
        self._silent = (Kind.SKIP, Kind.DISLIKE) if schema.scale.implicit else (Kind.SKIP,)
        self._latest: MixtureBelief | None = None
        # Every step of an interview starts from the same opening.
        self._opened = lru_cache(CACHED_OPENINGS)(self.opening.effects_of_one)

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

    def revised(self, penalties: Floats, means: Floats, loadings: Floats) -> Self:
        """With other penalties and attribute predictors. It shares the look-up tables."""
        other, p = object.__new__(type(self)), self.parameters
        vars(other).update(vars(self))
        # Gains are at most 1, so these would lose to a whole interview of others.
        hopeless = penalties > 1 + np.sort(penalties[: p.n_general])[: self.settings.length].max()
        other.parameters = replace(
            p,
            boosts=p.boosts * ~hopeless,
            penalties=penalties,
            target_means=means,
            target_loadings=loadings,
            opened_target_loadings=loadings,
        )
        other._selectors, other._latest = other._new_selectors(), None
        return other

    def _new_selectors(self) -> dict[bool, QuestionSelector]:
        """By whether the user gave an opening."""
        p = self.parameters
        selector = partial(QuestionSelector, p, self.likelihood, self.settings.stars)
        return {
            False: selector((p.goal_centres, p.goal_loadings), int(p.n_general)),
            True: selector((p.opened_goal_centres, p.opened_goal_loadings), len(p.candidates)),
        }

    def believe(self, evidence: Evidence) -> MixtureBelief:
        # A step asks for the questions and then for the recommendations, on the same answers.
        if (latest := self._latest) is not None and latest.evidence is evidence:
            return latest
        observations = self.observations(evidence.by_item)
        opening = self._opened(evidence.favourites, evidence.categories)
        posterior = self.likelihood.update(observations, opening.prior)
        self._latest = belief = MixtureBelief(self, evidence, opening, observations, posterior)
        return belief

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        per_screen, asked = self.settings.per_screen, len(evidence.answers)
        if asked >= self.settings.length:
            return []
        is_open = np.ones(self.schema.n_items, bool) if available is None else available.copy()
        is_open[[*evidence.by_item, *evidence.favourites]] = False
        count = per_screen - asked % per_screen
        opened, belief = bool(evidence.favourites or evidence.categories), self.believe(evidence)
        items = [row for row in belief.opening.follow_ups[0].tolist() if row >= 0 and is_open[row]]
        if len(items) < count:
            is_open[items] = False
            selector = self._selectors[opened]
            multipliers = self._multipliers(opened, belief.opening, belief.observations)
            chosen = selector.choose(belief.posterior, multipliers * is_open[selector.items], count)
            items += selector.items[chosen[chosen >= 0]].tolist()
        if len(items) < count:
            p = self.parameters
            is_open[items] = False
            items += p.profiled[(p.askable > 0) & is_open[p.profiled]][:count].tolist()
        return items[:count]

    def next_screens(self, transcripts: Transcripts, available: Mask | None) -> Ints:
        per_screen, asked = self.settings.per_screen, transcripts.items.shape[1]
        if asked >= self.settings.length:
            return np.full((len(transcripts), per_screen), NO_ITEM)
        offered = np.ones(self.schema.n_items, bool) if available is None else available
        n_follow_ups = self.config.n_follow_ups
        needed = asked + per_screen + transcripts.favourites.shape[1] + n_follow_ups
        if offered[self._selectors[False].items].sum() < needed:  # `screen` goes past candidates
            return super().next_screens(transcripts, available)
        screens = np.empty((len(transcripts), per_screen), np.int64)
        has_opening = (np.hstack(transcripts.openings) >= 0).any(axis=1)
        for opened, selector in self._selectors.items():
            users = np.flatnonzero(has_opening == opened)
            for block in blocks(len(users), BLOCK):
                part = transcripts.take(users[block])
                opening = self.opening.effects(part.openings) if opened else self._opened((), ())
                given = np.hstack([part.items, part.favourites])
                follow_ups = np.broadcast_to(opening.follow_ups, (len(part), n_follow_ups))
                is_due = (follow_ups >= 0) & _is_open(follow_ups, offered, given)
                is_open = _is_open(selector.items, offered, np.hstack([given, follow_ups]))
                observations = self._observed(part)
                posterior = self.likelihood.update(observations, opening.prior)
                multipliers = self._multipliers(opened, opening, observations) * is_open
                chosen = selector.items[selector.choose(posterior, multipliers, per_screen)]
                due_first = np.argsort(np.pad(~is_due, [(0, 0), (0, per_screen)]), kind="stable")
                screens[users[block]] = np.take_along_axis(
                    np.hstack([follow_ups, chosen]), due_first[:, :per_screen], axis=1
                )
        return screens

    def attribute_guesses(
        self, transcripts: Transcripts, names: Sequence[str]
    ) -> dict[str, Floats]:
        p, states, exposures = self.parameters, self.states(transcripts), {}
        opened = (np.hstack(transcripts.openings) >= 0).any(axis=1, keepdims=True)
        shifts = np.where(opened, states @ p.opened_target_loadings.T, states @ p.target_loadings.T)
        for name, span in target_spans(self.schema.attributes).items():
            means = p.target_means[span]
            if name in names and self.schema.attributes[name]:
                exposures[name] = softmax(np.log(np.maximum(means, 1e-9)) + shifts[:, span], axis=1)
            elif name in names:
                exposures[name] = means + shifts[:, span]
        return exposures

    def _multipliers(
        self, opened: bool, opening: OpeningEffects, observations: Observations
    ) -> Floats:
        return opening.multipliers if opened else self._exploration.multipliers(observations)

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
        items, kinds, ratings, profiled = [], [], [], len(self.parameters.profiled)
        for item, (kind, rating) in answers.items():
            if kind not in self._silent and (position := self.positions.item(item)) < profiled:
                items.append(position)
                kinds.append(int(kind))
                ratings.append(np.nan if rating is None else rating)
        return Observations(
            np.array([items], np.int64), np.array([kinds], np.int64), np.array([ratings], float)
        )


def _is_open(items: Ints, offered: Mask, given: Ints) -> Mask:
    """Users × items, which are per user or one list for all."""
    return np.asarray(offered[items] & (items[..., None, :] != given[..., None]).all(axis=1))
