"""Made-up users, drawn from a private summary. This is post-processing: it sees no real data.

A user is a state. Given it, each item is rated with a logistic chance, its rating follows an
ordered logit, and each attribute is drawn from its classes.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit

from reticent.arrays import Floats, Ints
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.privacy.synthesis.columns import ClassList
from reticent.privacy.synthesis.design import PrivateSummary
from reticent.privacy.synthesis.logistic import Simulation, fit_logistic
from reticent.privacy.synthesis.steps import states_of
from reticent.threads import blocks

SIMULATED_STATES = 2000
# The log odds of a like per unit of likes less dislikes: 2 at even odds, and more elsewhere.
BIAS_LOGITS = 2.4
# By default: twice the real users, at least so many, and no more than give so many ratings.
MIN_USERS, MAX_USERS, MAX_RATINGS = 3000, 200_000, 3_000_000


class Generator:
    """Items are numbered as in `summary.items.rows`."""

    def __init__(self, summary: PrivateSummary, seed: int) -> None:
        self._summary, self._rng = summary, np.random.default_rng(seed)
        self._levels = np.array(summary.scale.levels, np.float32)
        self._like_above = summary.scale.like_above
        projection, items = summary.projection, summary.items
        states = summary.clusters.draw(SIMULATED_STATES, self._rng)
        lengths = projection.lengths(states)
        each = np.full((1, len(states)), projection.n_users / len(states))
        everyone = Simulation(states, each, np.maximum(lengths, 1) ** -0.5)
        # Clipping shortens real and simulated states unequally, so match their totals.
        total = max(float(items.weights**2 @ summary.seen.sums[:, 0]), 1)
        simulated = lengths @ everyone.summands(summary.seen)[:, 0]
        everyone = replace(everyone, users=np.full_like(each, total / simulated))

        # To begin with, a user rates an item in proportion to their activity and its count.
        counts = items.counts[: items.n_modelled]
        rates = counts / (counts @ items.weights**2) * np.expm1(np.log1p(lengths).mean())
        start = np.zeros((len(counts), projection.size))
        start[:, 0], start[:, 1] = logit(rates.clip(1e-6, 0.8)), np.log1p(lengths).std()
        popularity = np.c_[np.ones(len(counts)), np.log(counts / counts[-1])]
        self._seen = fit_logistic(summary.seen, everyone, start, popularity)
        chances = expit(self._seen @ states.T.astype(np.float32))
        self._seen = self._deflated(states, chances)
        self._tail_ratio = items.counts[len(counts) :].sum() / counts.sum()
        self._mean_length = chances.sum(axis=0).mean() * (1 + self._tail_ratio)

        self._likes = np.zeros_like(self._seen)
        if likes := summary.likes:
            raters = Simulation(states, each * chances, np.maximum(chances.sum(axis=0), 1) ** -0.5)
            # Likes are half of what was seen, plus half of likes less dislikes.
            sums = (raters.users @ raters.summands(likes) + likes.sums) / 2
            halved = replace(likes, sums=sums, deviation=likes.deviation / 2)
            self._likes = fit_logistic(halved, raters, self._likes, popularity)
            # A user's bias is the same on every item. It flattens the other terms, so those grow.
            bias = BIAS_LOGITS * projection.liking_deviation
            self._likes *= np.sqrt(1 + bias**2 / 2.9)
            self._likes[:, -1] = bias

        self._classes = np.empty((0, projection.size), np.float32)
        if attributes := summary.attributes:
            shares = np.concatenate([column.shares for column in summary.columns])
            start = np.outer(logit(shares), np.arange(projection.size) == 0)
            # Some users have no class. The sums tell how many, unless noise hides that.
            labelled = Simulation(states, each, np.full(len(states), len(summary.columns) ** -0.5))
            totals = np.split(attributes.sums[:, 0], self._class_stops())[:-1]
            whole = (each @ labelled.summands(attributes))[0, 0]
            known = [np.full(len(one), np.clip(one.sum() / whole, 0.05, 1)) for one in totals]
            labelled = replace(labelled, users=np.concatenate(known)[:, None] * each)
            self._classes = fit_logistic(attributes, labelled, start, np.empty((len(shares), 0)))

    @property
    def default_size(self) -> int:
        wanted = min(2 * self._summary.projection.n_users, MAX_RATINGS / self._mean_length)
        return int(np.clip(wanted, MIN_USERS, MAX_USERS))

    def draw(self, count: int) -> tuple[Ratings, list[Attribute]]:
        """Exactly so many users, each with at least one rating."""
        states = self._summary.clusters.draw(count, self._rng).astype(np.float32)
        parts = [self._draw_items(states[block], block.start) for block in blocks(count, 2048)]
        users, items, scores = map(np.concatenate, zip(*parts, strict=True))
        shape = count, len(self._summary.items.rows)
        ratings = Ratings.from_triples(users, items, self._as_levels(scores), shape)
        odds = np.split(expit(states @ self._classes.T), self._class_stops(), axis=1)
        columns = zip(self._summary.columns, odds, strict=False)
        return ratings, [self._draw_attribute(*column) for column in columns]

    def _deflated(self, states: Floats, chances: Floats) -> Floats:
        """A real state holds the luck of which items were rated. Drawing items adds it again.

        So shrink each part's coefficients until drawn histories vary as much as real ones.
        """
        seen = self._rng.random(chances.shape, np.float32) < chances
        active = seen.any(axis=0)
        if active.sum() < 10 * states.shape[1]:
            return self._seen
        drawn = states_of(sp.csr_array(seen.T[active], dtype=float), self._summary.projection)
        explained = states[active] @ np.linalg.lstsq(states[active], drawn)[0]
        luck = (drawn - explained).var(axis=0)
        kept = np.sqrt(np.clip((1 - luck) / (explained.var(axis=0) + 1e-9), 0, 1))
        coefficients: Floats = (self._seen * np.r_[1, kept[1:]]).astype(np.float32)
        for _ in range(3):  # keep each item as popular as it was
            now = expit(coefficients @ states.T.astype(np.float32))
            slopes = (now * (1 - now)).sum(axis=1) + 1e-9
            coefficients[:, 0] += ((chances - now).sum(axis=1) / slopes).clip(-1, 1)
        return coefficients

    def _draw_items(self, states: Floats, first: int) -> tuple[Ints, Ints, Floats]:
        """Users, their items, and a score per rating that is positive for a like."""
        rng, chosen = self._rng, self._summary.items
        chances = expit(states @ self._seen.T)
        seen = rng.random(chances.shape, np.float32) < chances
        empty = np.flatnonzero(~seen.any(axis=1))
        seen[empty, _pick(chances[empty], rng)] = True
        users, items = np.nonzero(seen)
        if self._tail_ratio:
            tail = chosen.counts[chosen.n_modelled :]
            raters = np.repeat(
                np.arange(len(states)), rng.poisson(self._tail_ratio * seen.sum(axis=1))
            )
            cells = np.unique(
                raters * len(tail) + rng.choice(len(tail), len(raters), p=tail / tail.sum())
            )
            users = np.r_[users, cells // len(tail)]
            items = np.r_[items, chosen.n_modelled + cells % len(tail)]
        # The rarest tenth of the modelled items stands for all that are rarer still.
        likes = np.vstack([self._likes, self._likes[len(self._likes) * 9 // 10 :].mean(axis=0)])
        scores = (states @ likes.T)[users, np.minimum(items, chosen.n_modelled)]
        return first + users, items, scores + rng.logistic(size=len(scores))

    def _as_levels(self, scores: Floats) -> Floats:
        """Cut the likes and the dislikes into their levels, each as common as it is."""
        values, counts = np.empty(len(scores), np.float32), self._summary.levels
        for liked in (False, True):
            side = ((self._levels > self._like_above) == liked) & (counts > 0)
            side = side if side.any() else counts > 0
            if (among := (scores > 0) == liked).any():
                cuts = np.quantile(scores[among], np.cumsum(counts[side])[:-1] / counts[side].sum())
                values[among] = self._levels[side][np.searchsorted(cuts, scores[among])]
        return values

    def _draw_attribute(self, column: ClassList, odds: Floats) -> Attribute:
        codes = _pick(odds, self._rng)
        if isinstance(column.classes[0], str):
            return Attribute(column.name, codes.astype(np.float64), tuple(map(str, column.classes)))
        numbers = self._rng.uniform(*np.array(column.classes, float)[codes].T)
        return Attribute(column.name, np.where(abs(numbers) < 10, numbers, np.floor(numbers)))

    def _class_stops(self) -> Ints:
        return np.cumsum([len(column.classes) for column in self._summary.columns], dtype=int)


def _pick(odds: Floats, rng: np.random.Generator) -> Ints:
    """A column for each row, in proportion to its odds."""
    totals = np.cumsum(odds, axis=1, dtype=np.float64)
    return np.asarray((totals < rng.random((len(odds), 1)) * totals[:, -1:]).sum(axis=1))
