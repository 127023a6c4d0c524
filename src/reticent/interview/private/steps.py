"""The steps that read real users for a private model, after the summary.

`privacy/synthesis/steps.py` has the rules. `NoisySums` clips each user's vector to length 1, so
what is left to check here is that a user's vector depends only on their own rows and on arguments
that are already private, and that nothing else leaves the shards.

A draft model is such an argument. Users are put through it one at a time, so that none can change
what another adds.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints
from reticent.data.draws import draw
from reticent.data.shards import LocalShards
from reticent.data.train_set import Shard, TrainSet
from reticent.data.variants import by_work
from reticent.interview.parts import ModelParts
from reticent.interview.ranker_training import KEPT_BACK, HeldOut, examples_of, keep_back
from reticent.interview.simulation import final, model_rounds
from reticent.metrics.metrics import TOP, ndcg
from reticent.metrics.top_k import top
from reticent.privacy.synthesis.copies import TEST_STEP
from reticent.privacy.synthesis.steps import NoisySums, Vectors, totalled
from reticent.ranking.private_weights import UserExamples, calibrated, descend, trusted_privately

GRADIENT_STEPS = tuple(f"gradient {turn}" for turn in range(1, 17))
SHARES = {
    "links": 30.0,
    "examples": 0.2,
    **dict.fromkeys(GRADIENT_STEPS, 4 / len(GRADIENT_STEPS)),
    "improvement": 1.2,
    "odds": 0.8,
}
"""Each step's weight in the budget, beside those of the summary."""
# About so many users give examples, and this share of them answer the questions, which is slow.
EXAMPLE_USERS = 600
ASKED_SHARE = 0.25
MAX_TESTED_USERS = 2000


def over_works(users: NoisySums, works: Ints | None, strongest: float | None) -> NoisySums:
    """With variants merged and strengths relative to `strongest`, as the model has them."""
    return users.mapped(_by_work, works, strongest)


def count_pairs(users: NoisySums, pairs: Ints) -> tuple[Floats, float]:
    """The noisy count of each of these pairs of items, and its deviation."""
    return users.counts("links", _pairs, pairs), users.deviation("links")


def fit_weights_privately(users: NoisySums, draft: ModelParts, n_users: float) -> Floats:
    """Some users keep a fifth of their ratings back from the draft, and give the rest."""
    kept = users.mapped(_kept_back, draft)
    n_useful = max(kept.counts("examples", _ones).item(), users.deviation("examples"))
    examples = kept.mapped(_examples, draft, EXAMPLE_USERS / n_useful)
    gradients = [partial(examples.counts, step, _gradients) for step in GRADIENT_STEPS]
    weights = descend(draft.ranker.weights, gradients, users.deviation(GRADIENT_STEPS[0]))
    improvement = examples.counts("improvement", _improvements, weights)
    weights = trusted_privately(weights, improvement, users.deviation("improvement"))
    share = KEPT_BACK * max(n_users / n_useful, 1)
    tallies = examples.counts("odds", _tallies, weights, share)
    return calibrated(weights, tallies, users.deviation("odds"))


def measure_lift(users: NoisySums, model: ModelParts, n_users: float) -> float | None:
    """Of the questions over a popularity list. None if noise hides what that list scores."""
    kept = users.mapped(_kept_back, model)
    own, popular = kept.counts(TEST_STEP, _ndcgs, model, MAX_TESTED_USERS / n_users)
    return float(own / popular - 1) if popular > 3 * users.deviation(TEST_STEP) else None


def _by_work(shard: Shard, works: Ints | None, strongest: float | None) -> Shard:
    ratings = by_work(shard.ratings, works, shard.ratings.n_items)
    return replace(shard, ratings=ratings, strongest=strongest)


def _kept_back(shard: Shard, draft: ModelParts) -> HeldOut:
    users = TrainSet(LocalShards([shard]), draft.schema, np.ones(draft.schema.n_items, bool))
    # The share is counted over the whole shard, so it is no one user's.
    return keep_back(users, draft.settings.seed)._replace(share=np.nan)


def _one_by_one(users: HeldOut, share: float, seed: int) -> Iterator[HeldOut]:
    """Those whom a hash of their own id puts in this share."""
    for row in np.flatnonzero(draw(users.keys, "private examples", seed) < share).tolist():
        rows = np.array([row])
        yield users._replace(
            keys=users.keys[rows],
            given=users.given.take_users(rows),
            strengths=users.strengths[users.given.span(row)],
            wanted=users.wanted.take_users(rows),
        )


def _examples(users: HeldOut, draft: ModelParts, share: float) -> UserExamples:
    seed = draft.settings.seed
    return UserExamples.of(
        [
            examples_of(draft, user, draw(user.keys, "asked", seed).item() < ASKED_SHARE)
            for user in _one_by_one(users, share, seed)
        ]
    )


# The steps' vectors.


def _pairs(shard: Shard, pairs: Ints) -> Vectors:
    """A user's pairs, by the strength of their events."""
    rated = shard.ratings.matrix(shard.strengths()).tocsc()
    both = rated[:, pairs[0]].multiply(rated[:, pairs[1]])
    return totalled(sp.csr_array(both))


def _ones(users: HeldOut) -> Vectors:
    return totalled(np.ones((len(users.keys), 1)))


def _gradients(examples: UserExamples, weights: Floats) -> Vectors:
    return totalled(examples.gradients(weights))


def _improvements(examples: UserExamples, weights: Floats) -> Vectors:
    return totalled(examples.improvements(weights))


def _tallies(examples: UserExamples, weights: Floats, share: float) -> Vectors:
    return totalled(examples.tallies(weights, share))


def _ndcgs(users: HeldOut, model: ModelParts, share: float) -> Vectors:
    """The NDCG of the model's picks and that of the most liked items, as `evaluate` takes them."""
    stock = model.catalogue.stock.works
    rows = []
    for user in _one_by_one(users, share, model.settings.seed):
        evidence = final(model_rounds(model, user.given, model.settings.questions)).evidence(0)
        eligible = np.ones(model.schema.n_items, bool) if stock is None else stock.copy()
        eligible[user.given.items] = False
        odds = model.rank(evidence).odds
        with_limit = eligible.copy()
        with_limit[model.reranker.demoted(odds, evidence, eligible)] = False
        lists = top(odds, with_limit, TOP), top(model.ranker.tables.like_rates, eligible, TOP)
        liked = {item for item in user.wanted.items.tolist() if eligible[item]}
        rows.append([ndcg(picks.tolist(), liked) for picks in lists])
    return totalled(np.reshape(rows, (-1, 2)))
