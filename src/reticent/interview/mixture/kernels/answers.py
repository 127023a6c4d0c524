"""What answers say in a mixture: their chance under each prototype, and their measurements.

Kinds of answer are numbered "unknown", "dislike", "like". Answers are users × answers.
"""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel


class Reporting(NamedTuple):
    """How people answer. `MixtureConfig` describes each field, and the defaults change nothing."""

    recall: float = 1.0
    min_chance: float = 0.0
    min_unknown: float = 0.0
    seen_exponent: float = 1.0
    like_odds: float = 1.0
    min_rate_share: float = 0.0


class AnswerModel(NamedTuple):
    """Only candidates have chances of their own. Those of other items are linear in the state."""

    candidate_of: Ints
    chances: Floats
    """Candidates × kinds × prototypes."""
    rates: Floats
    """Items × (seen, liked)."""
    loadings: Floats
    """Items × (seen, liked) × state."""
    centres: Floats
    """State × prototypes."""


@kernel
def answer_chances(disliked: Floats, liked: Floats, how: Reporting) -> Floats:
    """Kinds × prototypes, from the shares of each prototype's users who dislike and like."""
    chances = np.empty((3, len(liked)))
    for k in range(len(liked)):
        dislike = how.recall * min(disliked[k], 1) + how.min_chance
        like = how.recall * min(liked[k], 1) + how.min_chance
        unknown = max(1 - dislike - like, how.min_unknown)
        unknown /= unknown + dislike + like
        if how.seen_exponent != 1:  # as if the item had that many tries at being seen
            unknown **= how.seen_exponent
        scale = (1 - unknown) / (dislike + how.like_odds * like)
        chances[0, k] = unknown
        chances[1, k] = scale * dislike
        chances[2, k] = scale * how.like_odds * like
    return chances


@kernel
def item_chances(item: int, model: AnswerModel, how: Reporting) -> Floats:
    """Kinds × prototypes."""
    if model.candidate_of[item] >= 0:
        own: Floats = model.chances[model.candidate_of[item]]
        return own
    (size, count) = model.centres.shape
    (seen_rate, like_rate) = model.rates[item]
    seen = np.ones(count)
    liked = np.ones(count)
    for i in range(size):
        on_seen = model.loadings[item, 0, i]
        on_liked = model.loadings[item, 1, i]
        for k in range(count):
            seen[k] += on_seen * model.centres[i, k]
            liked[k] += on_liked * model.centres[i, k]
    # A linear model goes below zero, where one answer would rule a prototype out.
    disliked = np.empty(count)
    floor = how.min_rate_share
    for k in range(count):
        gap = seen_rate * seen[k] - like_rate * liked[k]
        disliked[k] = max(gap, floor * abs(seen_rate - like_rate))
        liked[k] = like_rate * max(liked[k], floor)
    return answer_chances(disliked, liked, how)


@kernel
def reweigh(
    log_prior: Floats, items: Ints, kinds: Ints, model: AnswerModel, how: Reporting
) -> tuple[Floats, Floats, Floats]:
    """Bayes' rule: each user's weights, their mean centre, and each item's chance of "unknown".

    The prior has a row per user, or one for all.
    """
    (users, answers) = items.shape
    (size, count) = model.centres.shape
    all_weights = np.empty((users, count))
    centres = np.empty((users, size))
    unknown = np.empty((users, answers))
    by_prototype = np.empty((answers, count))
    for user in range(users):
        weights = all_weights[user]
        logs = log_prior[user % len(log_prior)]
        most = logs.max()
        for k in range(count):
            weights[k] = np.exp(logs[k] - most)
        _normalize(weights)
        for answer in range(answers):
            chances = item_chances(items[user, answer], model, how)
            given = chances[kinds[user, answer]]
            for k in range(count):
                weights[k] *= given[k]
                by_prototype[answer, k] = chances[0, k]
            _normalize(weights)
        for answer in range(answers):
            unknown[user, answer] = _dot(weights, by_prototype[answer])
        for i in range(size):
            centres[user, i] = _dot(weights, model.centres[i])
    return all_weights, centres, unknown


@kernel
def measurements(
    answers: tuple[Ints, Ints, Floats],
    unknown: Floats,
    centres: Floats,
    item_rows: Floats,
    tables: Floats,
    spread: float,
) -> tuple[Floats, Floats, Floats]:
    """Rows, precisions and errors for a Kalman update: of having seen each item, and of its rating.

    `tables` is (precision, error) × (stars, thumb) × kinds × items × (of seeing, of the rating).
    Its errors lack what depends on the user: the chance of "unknown", the stars and the centre.
    """
    items, kinds, ratings = answers
    users, count = items.shape
    rows = np.empty((users, count, 2, centres.shape[1]))
    precisions = np.empty((users, count, 2))
    errors = np.empty((users, count, 2))
    for user, answer in np.ndindex(users, count):
        item = items[user, answer]
        kind = kinds[user, answer]
        rating = ratings[user, answer]
        thumb = 1 if np.isnan(rating) else 0
        for part in range(2):
            precisions[user, answer, part] = tables[0, thumb, kind, item, part]
            errors[user, answer, part] = tables[1, thumb, kind, item, part]
            for i in range(centres.shape[1]):
                rows[user, answer, part, i] = item_rows[item, part, i]
        stars = 0.0 if thumb else rating / spread
        errors[user, answer, 0] += unknown[user, answer]
        errors[user, answer, 1] += stars - _dot(item_rows[item, 1], centres[user])
    return rows, precisions, errors


@kernel
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total


@kernel
def _normalize(weights: Floats) -> None:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k]
    scale = 1 / total
    for k in range(len(weights)):
        weights[k] *= scale
