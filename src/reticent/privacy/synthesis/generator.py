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
from reticent.privacy.synthesis.logistic import Simulation, fit_logistic
from reticent.privacy.synthesis.steps import states_of
from reticent.privacy.synthesis.summary import PrivateSummary
from reticent.threads import blocks

SIMULATED_STATES = 2000
# The log odds of a like per unit of likes less dislikes: 2 at even odds, and more elsewhere.
BIAS_LOGITS = 2.4
# By default: twice the real users, at least so many, and no more than give so many ratings.
MIN_USERS = 3000
MAX_USERS = 200_000
MAX_RATINGS = 3_000_000


class Generator:
    """Items are numbered as in `summary.items.rows`."""

    def __init__(self, summary: PrivateSummary, seed: int) -> None:
        self._summary = summary
        self._rng = np.random.default_rng(seed)
        self._levels = np.array(summary.scale.levels, np.float32)
        items = summary.items
        counts = items.counts[: items.n_modelled]
        popularity = np.c_[np.ones(len(counts)), np.log(counts / counts[-1])]

        everyone = self._simulate_users()
        seen = fit_logistic(summary.seen, everyone, self._first_guess(everyone.states), popularity)
        chances = expit(seen @ everyone.states.T.astype(np.float32))
        # Each of these three has a row of coefficients on the state for each item or class.
        self._seen = self._deflated(seen, everyone.states, chances)
        self._likes = self._fit_likes(everyone, chances, popularity)
        self._classes = self._fit_classes(everyone)
        self._tail_ratio = items.counts[items.n_modelled :].sum() / counts.sum()
        self._mean_length = chances.sum(axis=0).mean() * (1 + self._tail_ratio)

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

    def _simulate_users(self) -> Simulation:
        summary = self._summary
        states = summary.clusters.draw(SIMULATED_STATES, self._rng)
        lengths = summary.projection.lengths(states)
        simulation = Simulation(states, np.ones((1, len(states))), np.maximum(lengths, 1) ** -0.5)
        # Clipping shortens real and simulated states unequally, so match their totals.
        real = max(float(summary.items.weights**2 @ summary.seen.sums[:, 0]), 1)
        simulated = lengths @ simulation.summands(summary.seen)[:, 0]
        return replace(simulation, users=np.full((1, len(states)), real / simulated))

    def _first_guess(self, states: Floats) -> Floats:
        """That a user rates an item in proportion to their activity and its count."""
        items = self._summary.items
        log_lengths = np.log1p(self._summary.projection.lengths(states))
        counts = items.counts[: items.n_modelled]
        rates = counts / (counts @ items.weights**2) * np.expm1(log_lengths.mean())
        coefficients = np.zeros((len(counts), states.shape[1]))
        coefficients[:, 0] = logit(rates.clip(1e-6, 0.8))
        coefficients[:, 1] = log_lengths.std()
        return coefficients

    def _fit_likes(self, everyone: Simulation, chances: Floats, popularity: Floats) -> Floats:
        likes = self._summary.likes
        zeros = np.zeros_like(self._seen)
        if likes is None:
            return zeros
        lengths = np.maximum(chances.sum(axis=0), 1)
        raters = Simulation(everyone.states, self._users_per_state * chances, lengths**-0.5)
        # Likes are half of what was seen, plus half of likes less dislikes.
        sums = (raters.users @ raters.summands(likes) + likes.sums) / 2
        halved = replace(likes, sums=sums, deviation=likes.deviation / 2)
        coefficients = fit_logistic(halved, raters, zeros, popularity)
        # A user's bias is the same on every item. It flattens the other terms, so those grow.
        bias = BIAS_LOGITS * self._summary.projection.liking_deviation
        coefficients *= np.sqrt(1 + bias**2 / 2.9)
        coefficients[:, -1] = bias
        return coefficients

    def _fit_classes(self, everyone: Simulation) -> Floats:
        columns = self._summary.columns
        moments = self._summary.attributes
        n_states, size = everyone.states.shape
        if moments is None:
            return np.empty((0, size), np.float32)
        shares = np.concatenate([column.shares for column in columns])
        start = np.outer(logit(shares), np.arange(size) == 0)
        users = self._users_per_state
        simulation = Simulation(everyone.states, users, np.full(n_states, len(columns) ** -0.5))
        # Some users have no class. The sums tell how many, unless noise hides that.
        totals = np.split(moments.sums[:, 0], self._class_stops())[:-1]
        whole = (users @ simulation.summands(moments))[0, 0]
        known = [np.full(len(one), np.clip(one.sum() / whole, 0.05, 1)) for one in totals]
        labelled = replace(simulation, users=np.concatenate(known)[:, None] * users)
        return fit_logistic(moments, labelled, start, np.empty((len(shares), 0)))

    @property
    def _users_per_state(self) -> Floats:
        return np.full((1, SIMULATED_STATES), self._summary.projection.n_users / SIMULATED_STATES)

    def _deflated(self, fitted: Floats, states: Floats, chances: Floats) -> Floats:
        """A real state holds the luck of which items were rated. Drawing items adds it again.

        So shrink each part's coefficients until drawn histories vary as much as real ones.
        """
        seen = self._rng.random(chances.shape, np.float32) < chances
        active = seen.any(axis=0)
        if active.sum() < 10 * states.shape[1]:
            return fitted
        drawn = states_of(sp.csr_array(seen.T[active], dtype=float), self._summary.projection)
        explained = states[active] @ np.linalg.lstsq(states[active], drawn)[0]
        luck = (drawn - explained).var(axis=0)
        kept = np.sqrt(np.clip((1 - luck) / (explained.var(axis=0) + 1e-9), 0, 1))
        coefficients: Floats = (fitted * np.r_[1, kept[1:]]).astype(np.float32)
        for _ in range(3):  # keep each item as popular as it was
            now = expit(coefficients @ states.T.astype(np.float32))
            slopes = (now * (1 - now)).sum(axis=1) + 1e-9
            coefficients[:, 0] += ((chances - now).sum(axis=1) / slopes).clip(-1, 1)
        return coefficients

    def _draw_items(self, states: Floats, first: int) -> tuple[Ints, Ints, Floats]:
        """Users, their items, and a score per rating that is positive for a like."""
        rng = self._rng
        chosen = self._summary.items
        chances = expit(states @ self._seen.T)
        seen = rng.random(chances.shape, np.float32) < chances
        empty = np.flatnonzero(~seen.any(axis=1))
        seen[empty, _pick(chances[empty], rng)] = True
        users, items = np.nonzero(seen)
        if self._tail_ratio:
            tail = chosen.counts[chosen.n_modelled :]
            n_rare = rng.poisson(self._tail_ratio * seen.sum(axis=1))
            raters = np.repeat(np.arange(len(states)), n_rare)
            rare = rng.choice(len(tail), len(raters), p=tail / tail.sum())
            cells = np.unique(raters * len(tail) + rare)
            users = np.r_[users, cells // len(tail)]
            items = np.r_[items, chosen.n_modelled + cells % len(tail)]
        # The rarest tenth of the modelled items stands for all that are rarer still.
        likes = np.vstack([self._likes, self._likes[len(self._likes) * 9 // 10 :].mean(axis=0)])
        scores = (states @ likes.T)[users, np.minimum(items, chosen.n_modelled)]
        return first + users, items, scores + rng.logistic(size=len(scores))

    def _as_levels(self, scores: Floats) -> Floats:
        """Cut the likes and the dislikes into their levels, each as common as it is."""
        values = np.empty(len(scores), np.float32)
        counts = self._summary.levels
        for liked in (False, True):
            side = ((self._levels > self._summary.scale.like_above) == liked) & (counts > 0)
            side = side if side.any() else counts > 0
            if (among := (scores > 0) == liked).any():
                shares = np.cumsum(counts[side]) / counts[side].sum()
                cuts = np.quantile(scores[among], shares[:-1])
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
