"""What each signal counts for, by how much a person has given, fitted on held-out users.

The weights stand on a grid: before and after the questions, by the number of likes. Between its
points they are interpolated.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from math import log1p
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.compiled import kernel
from reticent.metrics.metrics import TOP
from reticent.ranking.signals import Signal
from reticent.ranking.tables import Tables

LIKE_COUNTS = (0, 1, 3, 10, 30, 100, 300)
GRID = (2, len(LIKE_COUNTS))
N_POINTS = GRID[0] * GRID[1]
LEVEL = len(Signal)
"""After the signals' columns, the weights have one that turns a weighted sum's square into odds."""
DISLIKES = LEVEL + 1
"""And one for how far dislikes lower those odds."""

# Weights here are in units of the top like rate. These are near what seven public catalogues fit.
USUAL_WEIGHTS = {
    Signal.POPULARITY: 5.0,
    Signal.INTERVIEW: 2.0,
    Signal.CATEGORIES: 2.0,
    Signal.BROAD_TASTES: 3.0,
    Signal.FINE_TASTES: 5.0,
    Signal.LINKS: 8.0,
    Signal.POPULAR_TEXT: 2.0,
    Signal.RARE_LIKE_TEXT: 18.0,
    Signal.RARE_PICK_TEXT: 4.0,
    Signal.VECTORS: 3.0,
}
# Rare and new items have only these signals to go by, and are too seldom held out to speak up
# for them.
LEAST_WEIGHTS = {
    Signal.POPULARITY: 0.005,
    Signal.CATEGORIES: 0.5,
    Signal.LINKS: 3.0,
    Signal.POPULAR_TEXT: 0.5,
    Signal.RARE_LIKE_TEXT: 7.0,
    Signal.RARE_PICK_TEXT: 3.0,
    Signal.VECTORS: 1.5,
}
# What holds each weight near its usual value, and near its neighbours on the grid, in examples.
PRIOR_STRENGTH = 1.0
SMOOTHNESS = 15.0
# People have mostly seen what resembles their dislikes, so a free fit would often raise it. The
# first of these is a promise, and the others are for data whose dislikes say more.
DISLIKE_WEIGHTS = (0.25, 1.0, 4.0, 16.0, 64.0)
# What each step up must gain in log likelihood.
DISLIKE_STEP_COST = 0.5
# A fit that gains less log likelihood than this for each like, over popularity alone, is mostly
# noise, and gives way to popularity in proportion. Where tastes differ, it gains 0.25 to 1.
TRUSTED_GAIN = 0.1
# Added to the whole gain, since a few users can't show that there is none.
BENEFIT_OF_DOUBT = 10.0
# NDCG hardly depends on a like that is far down the list. In a second fit, one at this rank counts
# half.
HALVING_RANK = 15
MAX_ITERATIONS = 40

_KNOTS = [log1p(count) for count in LIKE_COUNTS]
_IDEAL_DCGS = np.cumsum(1 / np.log2(np.arange(TOP) + 2))


class Example(NamedTuple):
    """One held-out user, at one stage."""

    position: Floats
    """What `grid_position` gives for their evidence."""
    signals: Floats
    """Signals × some items that could reach their top ten."""
    liked: Mask
    """Which of those they like, among the ratings that they kept back."""
    n_liked: int
    """The same count over the whole catalogue."""
    aversion: Floats | None = None
    """To each of those items, if they gave any dislikes."""


def grid_position(likes: float, progress: float) -> Floats:
    """The share of each point of the grid. `progress` runs from 0 to 1 over the questions."""
    size = min(log1p(likes), _KNOTS[-1])
    upper = min(bisect_right(_KNOTS, size), len(_KNOTS) - 1)
    rise = (size - _KNOTS[upper - 1]) / (_KNOTS[upper] - _KNOTS[upper - 1])
    shares = np.zeros(GRID)
    for row, share in enumerate((1 - progress, progress)):
        shares[row, upper - 1] = share * (1 - rise)
        shares[row, upper] = share * rise
    return shares.reshape(-1)


def usual_weights(tables: Tables) -> Floats:
    """Points of the grid × (signals, level, dislikes), for when there is no one to fit them on."""
    weights = by_signal(USUAL_WEIGHTS)
    level = tables.top_rate / rectified(weights, 1.0)[Signal.POPULARITY]
    return np.tile(np.append(weights / tables.top_rate, [level, DISLIKE_WEIGHTS[0]]), (N_POINTS, 1))


def by_signal(values: Mapping[Signal, float]) -> Floats:
    return np.array([values.get(signal, 0.0) for signal in Signal])


@kernel
def rectified(sums: Floats, level: float) -> Floats:
    """`level` times a smooth max(x, 0)², which keeps the order and is never 0."""
    squares = np.empty(len(sums))
    for at in range(len(sums)):
        root = (sums[at] + np.sqrt(sums[at] * sums[at] + 1)) / 2
        squares[at] = level * root * root
    return squares


def fit_weights(examples: Sequence[Example], usual: Floats, held_out_share: float) -> Floats:
    """The weights under which the items that people kept back are likeliest among their rivals.

    Each example counts as it would in a mean of NDCG. No weight is negative, so a like never
    counts against what resembles it.
    """
    from scipy.optimize import minimize

    useful = [example for example in examples if example.liked.any()]
    if not useful:
        return usual
    positions = np.array([example.position for example in useful])
    signals = np.hstack([example.signals for example in useful], dtype=np.float32)
    starts = np.cumsum([0, *(len(example.liked) for example in useful)])
    gains = np.hstack([gains_of(example) for example in useful])
    # In these units a step in any weight moves the sums about as far.
    spreads = np.mean([example.signals.std(axis=1) for example in useful[:500]], axis=0)
    units = np.where(spreads > 0, spreads, 1)
    prior = usual[:, :LEVEL] * units
    penalty = _penalty()

    lowest = prior * by_signal(LEAST_WEIGHTS) / by_signal(USUAL_WEIGHTS)
    bounds = [(low, None) for low in lowest.ravel()]

    def loss(flat: Floats, gains: Floats) -> tuple[float, Floats]:
        scaled = flat.reshape(prior.shape)
        total, gradients = cross_entropy(positions @ (scaled / units), signals, gains, starts)
        pull = penalty @ (scaled - prior)
        gradient = positions.T @ gradients / units + pull
        return total + np.vdot(pull, scaled - prior) / 2, gradient.ravel()

    def fitted(start: Floats, gains: Floats) -> Floats:
        flat = (start * units).ravel()
        options = {"maxiter": MAX_ITERATIONS}
        best = minimize(loss, flat, (gains,), jac=True, bounds=bounds, options=options)
        return np.asarray(best.x.reshape(prior.shape) / units)

    first = fitted(usual[:, :LEVEL], gains)
    weights = fitted(first, gains * np.hstack([_discounts(each, first) for each in useful]))

    def misfit(tried: Floats) -> float:
        return cross_entropy(positions @ tried, signals, gains, starts)[0]

    by_popularity = popularity_alone(usual)[:, :LEVEL]
    plain = min((by_popularity * scale for scale in np.geomspace(0.05, 2, 12)), key=misfit)
    gain = (misfit(plain) - misfit(weights) + BENEFIT_OF_DOUBT) / gains.sum()
    weights = trusted(weights, plain, gain)
    levels = _levels(examples, weights, usual[:, LEVEL], held_out_share)
    return np.column_stack([weights, levels, np.full(N_POINTS, _dislike_weight(useful, weights))])


def popularity_alone(weights: Floats) -> Floats:
    plain = weights.copy()
    plain[:, [signal for signal in Signal if signal != Signal.POPULARITY]] = 0
    return plain


def trusted(weights: Floats, plain: Floats, gain: float) -> Floats:
    """`gain` is the log likelihood that `weights` add to `plain`, for each like."""
    return np.asarray(plain + np.clip(gain / TRUSTED_GAIN, 0.1, 1) * (weights - plain))


def gains_of(example: Example) -> Floats:
    return np.asarray(example.liked / _IDEAL_DCGS[min(example.n_liked, TOP) - 1])


def _discounts(example: Example, weights: Floats) -> Floats:
    ranks = np.argsort(np.argsort(-(example.position @ weights @ example.signals)))
    return np.asarray(HALVING_RANK / (HALVING_RANK + ranks))


def _dislike_weight(examples: Sequence[Example], weights: Floats) -> float:
    losses = DISLIKE_STEP_COST * np.arange(len(DISLIKE_WEIGHTS))
    for example in examples:
        if example.aversion is not None:
            odds = rectified(example.position @ weights @ example.signals, 1.0)
            odds = odds / (1 + np.outer(DISLIKE_WEIGHTS, example.aversion))
            losses -= np.log(odds / odds.sum(axis=1, keepdims=True)) @ gains_of(example)
    return DISLIKE_WEIGHTS[int(losses.argmin())]


def _penalty() -> Floats:
    """The quadratic form, over the points of the grid, of the prior and of smoothness."""
    points = np.eye(N_POINTS).reshape(*GRID, -1)
    steps = np.vstack([*np.diff(points, axis=1), np.diff(points, axis=0)[0]])
    return np.asarray(PRIOR_STRENGTH * np.eye(steps.shape[1]) + SMOOTHNESS * steps.T @ steps)


def _levels(examples: Sequence[Example], weights: Floats, usual: Floats, share: float) -> Floats:
    """Those at which the odds add up to the likes that were kept back, over their `share`."""
    positions = np.array([example.position for example in examples])
    found = np.array([example.liked.sum() for example in examples]) / share
    expected = [rectified(each.position @ weights @ each.signals, 1.0).sum() for each in examples]
    # A point with no examples gets the level of them all, and that starts from one usual like.
    overall = (found.sum() + 1) / (sum(expected) + 1 / usual.mean())
    return np.asarray((found @ positions + TOP) / (expected @ positions + TOP / overall))


@kernel
def cross_entropy(
    weights: Floats, signals: Floats, gains: Floats, starts: Ints
) -> tuple[float, Floats]:
    """Of the liked items, when each is drawn by its odds. And its gradient, for each example."""
    total = 0.0
    gradients = np.zeros(weights.shape)
    for example in range(len(weights)):
        first = starts[example]
        last = starts[example + 1]
        own_gains = gains[first:last]
        sums = np.zeros(last - first)
        for signal in range(len(signals)):
            values = signals[signal, first:last]
            for item in range(len(sums)):
                sums[item] += weights[example, signal] * values[item]
        odds = rectified(sums, 1.0)
        all_odds = odds.sum()
        all_gains = own_gains.sum()
        slopes = np.empty(len(sums))
        for item in range(len(sums)):
            excess = all_gains * odds[item] / all_odds - own_gains[item]
            slopes[item] = 2 * excess / np.sqrt(sums[item] ** 2 + 1)
        for item in range(len(sums)):
            if own_gains[item]:
                total -= own_gains[item] * np.log(odds[item] / all_odds)
        for signal in range(len(signals)):
            values = signals[signal, first:last]
            slope = 0.0
            for item in range(len(sums)):
                slope += slopes[item] * values[item]
            gradients[example, signal] = slope
    return total, gradients
