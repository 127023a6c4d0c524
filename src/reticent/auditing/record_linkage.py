"""Rank a release's records by how likely each is to have given a few facts about a person.

Each fact multiplies a record's likelihood ratio against a random record:

    miss + s × L / n    if the record, of n ratings, holds the fact's item
    miss                if it does not

L is how much likelier the item, rating and day are from their own record than from anyone's, and s
is the share of its owner's facts that a record holds. So of the records that fit, the shortest
wins. A conditional logit then reorders the best, by how well they suit the facts that they lack.

Everything is learned from one half of the people and used on the other. So the attacker sees
through ratings that were coarsened, dates that were shifted and histories that were cut or split.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from reticent.arrays import Floats, Ints, Mask
from reticent.compiled import kernel
from reticent.data.ratings import Ratings
from reticent.data.train_set import SECONDS_PER_DAY
from reticent.metrics.linear_models import svd_factors, unit_entries, user_sums
from reticent.metrics.release import Release
from reticent.threads import blocks, in_order, single_threaded_blas

SHORTEST_LIST = 16
LONGEST_LIST = 64
MOST_CANDIDATES = 1_300_000
MOST_LEVELS = 21
TASTE_RANK = 24
TRAINING_TRIALS = 1000
NO_DAY = np.iinfo(np.int32).min


@dataclass(frozen=True, eq=False)
class Facts:
    """One row per trial and one column per fact. A short history leaves items of -1."""

    users: Ints
    items: Ints
    values: Floats | None
    days: Floats | None

    def take(self, trials: Mask) -> "Facts":
        return Facts(
            self.users[trials],
            self.items[trials],
            None if self.values is None else self.values[trials],
            None if self.days is None else self.days[trials],
        )


class Background:
    """What the attacker knows of the source in general, whatever the release."""

    def __init__(self, ratings: Ratings, halves: Ints) -> None:
        self._ratings = ratings
        self.halves = halves
        self.popularity = ratings.per_item()
        self.mean_rating = ratings.values.mean()

    @cached_property
    def item_vectors(self) -> list[Floats]:
        """For each half of the people, from the other half's histories."""
        others = (np.flatnonzero(self.halves != half) for half in (0, 1))
        return [_item_vectors(self._ratings.take_users(users)) for users in others]


class Postings(NamedTuple):
    """The records that hold each item, with the rating's level and its day."""

    starts: Ints
    records: Ints
    levels: Ints
    days: Ints


class RecordTerms(NamedTuple):
    weights: Floats
    """s / n."""
    rarest: Ints
    """The popularity of the record's rarest item. A release may have dropped all rarer ones."""
    miss_rarer: Floats
    miss: Floats
    tie_breaks: Floats
    """Factors near 1, two for each record."""


class Clues(NamedTuple):
    """One row per trial and one column per fact. An item of -1 is no fact."""

    items: Ints
    popularity: Ints
    expected: Mask
    """False for a kind of rating that the release leaves out, which no record is blamed for."""
    first_days: Ints
    last_days: Ints
    ratios: Floats
    """L, by trial, fact, rating level and whether the day is in range."""
    tie_shifts: Ints
    """Per trial, where in `tie_breaks` the first record's factor lies."""


class Shortlists(NamedTuple):
    """One row per trial, best first. A record of -1 fills a short row."""

    records: Ints
    likelihoods: Floats
    held: Ints
    """Bit f is set if the record holds the item of fact f."""


@kernel
def shortlist(postings: Postings, terms: RecordTerms, clues: Clues, size: int) -> Shortlists:
    """The likeliest records among those that hold any known item."""
    trials, facts = clues.items.shape
    starts, records, levels, days = postings
    weights, rarest, miss_rarer, miss, tie_breaks = terms
    best = np.full((trials, size), -1, np.int32)
    best_likelihoods = np.zeros((trials, size))
    best_held = np.zeros((trials, size), np.uint8)
    products = np.ones(len(weights))
    held = np.zeros(len(weights), np.uint8)
    touched = np.empty(len(weights) + 1, np.int32)
    for trial in range(trials):
        count = 0
        for fact, item in enumerate(clues.items[trial]):
            if item < 0:
                continue
            ratios = clues.ratios[trial, fact]
            first = clues.first_days[trial, fact]
            last = clues.last_days[trial, fact]
            for at in range(starts[item], starts[item + 1]):
                record = records[at]
                ratio = ratios[levels[at], int((first <= days[at]) & (days[at] <= last))]
                products[record] *= miss[record] + weights[record] * ratio
                touched[count] = record
                count += held[record] == 0
                held[record] |= 1 << fact

        expected = clues.expected[trial]
        popularity = clues.popularity[trial]
        for record in touched[:count]:
            likelihood = products[record] * tie_breaks[record + clues.tie_shifts[trial]]
            for fact in range(facts):
                factor = miss_rarer[record] if popularity[fact] < rarest[record] else miss[record]
                missed = expected[fact] & ((held[record] >> fact) & 1 == 0)
                likelihood *= factor if missed else 1.0
            if likelihood > best_likelihoods[trial, size - 1]:
                rank = size - 1
                while rank > 0 and likelihood > best_likelihoods[trial, rank - 1]:
                    best[trial, rank] = best[trial, rank - 1]
                    best_likelihoods[trial, rank] = best_likelihoods[trial, rank - 1]
                    best_held[trial, rank] = best_held[trial, rank - 1]
                    rank -= 1
                best[trial, rank] = record
                best_likelihoods[trial, rank] = likelihood
                best_held[trial, rank] = held[record]
            products[record] = 1
            held[record] = 0
    return Shortlists(best, best_likelihoods, best_held)


class Linker:
    def __init__(self, release: Release, background: Background) -> None:
        self._release = release
        self._background = background
        self._records = records = _Records(release, background)
        ratings = release.ratings
        self._raters = ratings.per_item()
        self._levels = _levels(ratings.values)
        self._level_shares = np.bincount(self._levels, minlength=1) / max(len(ratings), 1)
        by_item = ratings.matrix(np.arange(len(ratings), dtype=np.int32)).tocsc()
        at = by_item.data
        self._postings = Postings(
            by_item.indptr, by_item.indices, self._levels[at], records.days[at]
        )
        owners = release.owners[records.of_rating].astype(np.int64)
        cells = owners * ratings.n_items + ratings.items
        self._cells, self._cell_ratings = np.unique(cells, return_index=True)
        self._tie_breaks = 1 + 1e-9 * np.random.default_rng(0).random(2 * ratings.n_users)

    def ranked(self, facts: Facts) -> tuple[Ints, Floats]:
        """Per trial, the owners and the likelihood ratios of the best records, in order."""
        reorder = not self._release.unchanged  # or else the likelihood leaves nothing to learn
        affordable = int(np.clip(MOST_CANDIDATES // len(facts.users), SHORTEST_LIST, LONGEST_LIST))
        size = affordable if reorder else SHORTEST_LIST
        owners = np.full((len(facts.users), size), -1)
        likelihoods = np.zeros(owners.shape)
        if not len(self._release.ratings):
            return owners, likelihoods
        halves = [self._background.halves[facts.users] == half for half in (0, 1)]
        found = [self._shortlists(facts.take(half), facts.take(~half), size) for half in halves]
        for half, lists in zip(halves, found, strict=True):
            owners[half] = np.append(self._release.owners, -1)[lists.records]
            likelihoods[half] = lists.likelihoods
        if not reorder:
            return owners, likelihoods

        own = owners == facts.users[:, None]
        scores = _log(likelihoods)
        with single_threaded_blas():
            features = [self._records.features(facts.take(halves[h]), found[h], h) for h in (0, 1)]
            for half, other in (0, 1), (1, 0):
                training = halves[other]
                weights = _conditional_logit(
                    features[other], _log(likelihoods[training]), own[training]
                )
                scores[halves[half]] += features[half] @ weights
        order = np.argsort(-scores, axis=1, kind="stable")
        return np.take_along_axis(owners, order, 1), np.take_along_axis(likelihoods, order, 1)

    def _shortlists(self, facts: Facts, training: Facts, size: int) -> Shortlists:
        at = self._own_ratings(training)
        held = at >= 0
        rarity = len(self._levels) / np.maximum(self._raters[facts.items], 1)
        ratios = np.ones((*rarity.shape, len(self._level_shares), 2)) * rarity[..., None, None]

        expected = facts.items >= 0
        training_expected = training.items >= 0
        if facts.values is not None and training.values is not None and held.any():
            levels = _levels(np.vstack([training.values, facts.values]))
            training_levels, levels = np.split(levels, [len(at)])
            pairs = np.zeros((MOST_LEVELS, len(self._level_shares)))
            np.add.at(pairs, (training_levels[held], self._levels[at[held]]), 1)
            kept = np.asarray(pairs.any(axis=1))
            pairs[~kept] = self._level_shares
            by_level = pairs / pairs.sum(axis=1, keepdims=True) / self._level_shares.clip(1e-9)
            tried = np.bincount(training_levels[training_expected], minlength=MOST_LEVELS) > 0
            by_level[tried & ~kept] = 0
            ratios *= by_level[levels][..., None]
            expected &= (kept | ~tried)[levels]
            training_expected &= kept[training_levels]

        first_days = last_days = np.zeros(rarity.shape, np.int64)
        if facts.days is not None and training.days is not None:
            comparable = held & np.isfinite(training.days) & (self._records.days[at] != NO_DAY)
            if comparable.any():
                own_days = self._records.days[at[comparable]]
                early, late, by_range = _day_window(training.days[comparable], own_days)
                first_days = np.nan_to_num(facts.days).astype(np.int64) + early
                last_days = first_days + (late - early)
                ratios[np.isfinite(facts.days)] *= by_range

        terms = self._record_terms(training, training_expected, at)
        shifts = np.random.default_rng(0).integers(len(terms.weights) + 1, size=len(rarity))
        popularity = self._background.popularity[facts.items]
        items = np.ascontiguousarray(facts.items, np.int32)
        clues = Clues(items, popularity, expected, first_days, last_days, ratios, shifts)

        def of_block(block: slice) -> Shortlists:
            some = Clues._make(part[block] for part in clues)
            return shortlist(self._postings, terms, some, size)

        found = in_order(of_block, blocks(len(items), 256) or [slice(0)])
        return Shortlists._make(map(np.concatenate, zip(*found, strict=True)))

    def _record_terms(self, training: Facts, expected: Mask, at: Ints) -> RecordTerms:
        """How often records of each length hold, and miss, the facts about their owners."""
        records = self._records
        trial, record = records.owned_by(training.users)
        expected = expected[trial]
        popularity = self._background.popularity[training.items]
        rarer = expected & (popularity[trial] < records.rarest[record, None])
        held = (at[trial] >= 0) & (records.of_rating[at[trial]] == record[:, None])
        # What share of anyone's facts is rarer than the record's rarest item.
        anyones = np.sort(popularity[training.items >= 0])
        usually_rarer = np.searchsorted(anyones, records.rarest[record]) / max(len(anyones), 1)
        tries = expected.sum(axis=1)
        bands = np.rint(6 * np.log2(records.lengths)).astype(int)

        def rate(events: Mask, chances: Floats, default: float) -> Floats:
            """Per record, that of its band of lengths, shrunk towards the overall rate."""
            overall = events.sum() / chances.sum() if chances.any() else default
            counts = np.bincount(bands[record], events.sum(axis=1), bands.max() + 1)
            totals = np.bincount(bands[record], chances, bands.max() + 1)
            rates = (counts + 20 * overall) / (totals + 20)
            return np.asarray(rates.clip(1e-12)[bands])

        return RecordTerms(
            weights=rate(held, tries, 1) / records.lengths,
            rarest=records.rarest,
            miss_rarer=rate(rarer, tries * usually_rarer, 0),
            miss=rate(expected & ~rarer & ~held, tries * (1 - usually_rarer), 0),
            tie_breaks=self._tie_breaks,
        )

    def _own_ratings(self, facts: Facts) -> Ints:
        """Per fact, where in the release its person's rating of the item is, or -1."""
        sought = facts.users[:, None] * len(self._raters) + facts.items
        at = np.searchsorted(self._cells, sought).clip(max=len(self._cells) - 1)
        found = (self._cells[at] == sought) & (facts.items >= 0)
        return np.where(found, self._cell_ratings[at], -1)


class _Records:
    """What each record shows of its owner."""

    def __init__(self, release: Release, background: Background) -> None:
        self._ratings = ratings = release.ratings
        self._owners = release.owners
        self._background = background
        self.of_rating = ratings.users()
        self.lengths = np.maximum(ratings.per_user(), 1)
        self.days = np.nan_to_num(days_of(ratings), nan=NO_DAY).astype(np.int32)
        self._popularity = release.original.per_item()[ratings.items]
        self.rarest = np.full(ratings.n_users, background.popularity.max() + 1)
        np.minimum.at(self.rarest, self.of_rating, self._popularity)

    def owned_by(self, users: Ints) -> tuple[Ints, Ints]:
        """Pairs of a position in `users` and a record of that user's."""
        order = np.argsort(self._owners, kind="stable")
        starts = np.searchsorted(self._owners[order], users)
        counts = np.searchsorted(self._owners[order], users, side="right") - starts
        skips = np.repeat(starts - (counts.cumsum() - counts), counts)
        return np.repeat(np.arange(len(users)), counts), order[skips + np.arange(counts.sum())]

    def features(self, facts: Facts, found: Shortlists, half: int) -> Floats:
        """Trials × records × features. A release may have dropped the facts that a record lacks,
        or put them in another record, but they still tell of their person's tastes and habits."""
        records = found.records
        held = (found.held[..., None] >> np.arange(facts.items.shape[1]) & 1).astype(bool)
        lacking = ~held & (facts.items >= 0)[:, None]

        def over_lacking(per_fact: Floats | Mask) -> Floats:
            return np.asarray((lacking * per_fact).sum(axis=2))

        hits = held.sum(axis=2)
        length = np.log(self.lengths[records])
        rarest = np.log1p(self.rarest[records])
        popularity = np.log1p(self._background.popularity[facts.items])[:, None]
        mainstream = self._mainstream[records]
        lacking_popularity = over_lacking(popularity - self._mainstream.mean())
        item_vectors = self._background.item_vectors[half][facts.items]
        lifts = self._tastes[half][records] @ item_vectors.swapaxes(1, 2)
        features = [
            _log(found.likelihoods) * (records >= 0),
            hits,
            hits**2,
            length,
            length * hits,
            rarest,
            rarest * hits,
            mainstream,
            mainstream * hits,
            mainstream * lacking_popularity,
            length * lacking_popularity,
            over_lacking(popularity >= rarest[..., None]),
            over_lacking(np.log(np.maximum(lifts, 0) + 0.1)),
            over_lacking(lifts),
        ]
        if facts.values is not None:
            deviations = (facts.values - self._background.mean_rating)[:, None]
            lacking_deviation = over_lacking(deviations)
            features += [
                self._generosity[records] * lacking_deviation,
                self._generosity[records] ** 2,
                length * lacking_deviation,
                rarest * lacking_deviation,
                over_lacking(deviations * (popularity >= rarest[..., None])),
            ]
        if facts.days is not None:
            features.append(over_lacking(np.log1p(self._days_apart(records, facts.days))))
        return np.stack(features, axis=2, dtype=np.float32)

    @cached_property
    def _tastes(self) -> list[Floats]:
        rated = self._ratings.matrix()[:, : len(self._background.popularity)]
        lengths = self.lengths[:, None].astype(np.float32)
        return [rated @ vectors / lengths for vectors in self._background.item_vectors]

    @cached_property
    def _mainstream(self) -> Floats:
        return user_sums(self._ratings, np.log1p(self._popularity)) / self.lengths

    @cached_property
    def _generosity(self) -> Floats:
        values = self._ratings.values
        return np.asarray(user_sums(self._ratings, values - values.mean()) / (self.lengths + 5))

    def _days_apart(self, records: Ints, days: Floats) -> Floats:
        """Trials × records × facts: from the fact's day to the record's nearest, up to 10 years."""
        sought = (records * 2.0**33)[..., None] + np.nan_to_num(days)[:, None]
        active = self._active_days
        after = np.searchsorted(active, sought).clip(max=len(active) - 1)
        gaps = np.minimum(abs(active[after] - sought), abs(active[after - 1] - sought))
        return np.asarray(gaps.clip(max=3650) * np.isfinite(days)[:, None])

    @cached_property
    def _active_days(self) -> Floats:
        return np.unique(self.of_rating * 2.0**33 + self.days)


def days_of(ratings: Ratings) -> Floats:
    if ratings.times is None:
        return np.full(len(ratings), np.nan)
    return np.asarray(ratings.times // SECONDS_PER_DAY)


def _item_vectors(ratings: Ratings) -> Floats:
    """Correspondence analysis: the product of two vectors is about the lift between the items."""
    if not len(ratings):
        return np.zeros((ratings.n_items, 1), np.float32)
    # The 10 keeps an item with a rater or two from being taken for a whole taste.
    scaling = ((ratings.per_item() + 10.0) ** -0.5).astype(np.float32)
    table = ratings.matrix(unit_entries(ratings) * scaling[ratings.items])
    factors = svd_factors(table, TASTE_RANK, np.random.default_rng(0))
    singular_values = np.linalg.norm(table @ factors, axis=0)
    return np.asarray(factors * singular_values * scaling[:, None] * len(ratings) ** 0.5)


def _conditional_logit(features: Floats, offsets: Floats, own: Mask) -> Floats:
    """Weights that make softmax(offsets + features @ weights) pick a trial's own records."""
    trials = np.flatnonzero(own.any(axis=1))[:TRAINING_TRIALS]
    count = features.shape[2]
    features = features[trials].astype(float)
    offsets = offsets[trials]
    wanted = own[trials] / own[trials].sum(axis=1, keepdims=True)
    ridge = 5 * np.eye(count)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(offsets + features @ weights, axis=1)
        value = weights @ ridge @ weights / 2 - (wanted * logs).sum()
        return value, np.tensordot(np.exp(logs) - wanted, features) + ridge @ weights

    def hessian(weights: Floats) -> Floats:
        chances = softmax(offsets + features @ weights, axis=1)
        centred = features - chances[:, None] @ features
        rows = (np.sqrt(chances)[..., None] * centred).reshape(-1, count)
        return np.asarray(rows.T @ rows + ridge)

    fit = minimize(loss, np.zeros(count), jac=True, hess=hessian, method="trust-exact", tol=1)
    return np.asarray(fit.x)


def _day_window(known: Floats, own: Ints) -> tuple[int, int, Floats]:
    """The gaps that hold nearly all of people's own days, and the ratios outside and inside."""
    early, late = np.quantile(own - known, [0.005, 0.995], method="nearest")
    gaps = np.stack([own - known, np.random.default_rng(0).permutation(own) - known])
    own_share, by_chance = ((early <= gaps) & (gaps <= late)).mean(axis=1)
    by_chance = np.clip(by_chance, 1e-4, 1 - 1e-4)
    ratios = np.array([(1 - own_share) / (1 - by_chance), own_share / by_chance])
    return int(early), int(late), ratios


def _levels(values: Floats) -> Ints:
    """Number the distinct values, or on a fine scale, equally full bands of them."""
    edges = np.unique(values)
    if len(edges) > MOST_LEVELS:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, MOST_LEVELS, endpoint=False)))
    return (np.searchsorted(edges, values, side="right") - 1).astype(np.uint8)


def _log(likelihoods: Floats) -> Floats:
    return np.log(np.maximum(likelihoods, 1e-300))
