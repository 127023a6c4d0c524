"""How much of the source's use to a recommender a release keeps.

A fifth of the source's ratings is held out, and those cells are taken out of the release too. Two
models then learn from each: EASE ranks items, and biases with a truncated SVD predict ratings.
"""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.dataset import Dataset
from reticent.data.draws import draw_per_rating, user_keys
from reticent.data.ratings import Ratings
from reticent.metrics import linear_models
from reticent.metrics.estimate import Bootstrap, Estimate, Resampled
from reticent.metrics.metrics import TOP, ndcg, rmse
from reticent.metrics.release import Release
from reticent.metrics.top_k import top
from reticent.threads import blocks, in_order, single_threaded_blas

TEST_SHARE = 0.2
MAX_USERS = 30_000
MAX_RATINGS = 3_000_000
RANKED_ITEMS = 2000
RANK = 20
EASE_PENALTY = 25
BLOCK = 1024


@dataclass(frozen=True)
class MetricChange:
    """One metric of a model trained on the source, and of one trained on the release."""

    source: Estimate
    release: Estimate
    baseline: Estimate
    """Popularity for rankings, and item means for ratings, both from the source."""
    ratio: Estimate
    """Release over source."""


@dataclass(frozen=True)
class Usefulness:
    """A metric is None where the data leaves nothing to score it on."""

    ndcg: MetricChange | None
    rmse: MetricChange | None
    users: int
    sampled: bool


def scored_users(source: Dataset, seed: int) -> tuple[Ints, bool]:
    """The users that usefulness is measured on, and whether they are only a sample."""
    usable = source.ratings.per_user() > 1
    users = Release.in_place(source).sample(usable, seed, MAX_USERS, MAX_RATINGS)
    return users, len(users) < int(usable.sum())


def held_out(keys: Ints, ratings: Ratings, seed: int) -> Mask:
    """The cells to score on. They depend on the user and the item alone, whatever the table."""
    return draw_per_rating(keys, ratings, "usefulness", seed) < TEST_SHARE


def usefulness_kept(release: Release, seed: int = 0) -> Usefulness:
    """Models learn from all of a user's records, and serve the user by their longest."""
    users, sampled = scored_users(release.source, seed)
    original = release.original.take_users(users)
    keys = user_keys(release.source.users.take(users))
    is_test = held_out(keys, original, seed)
    train = original.keep(~is_test)
    test = original.keep(is_test)

    position = np.full(release.original.n_users + 1, -1)  # the last is for owner -1
    position[users] = np.arange(len(users))
    owners = position[release.owners]
    records = np.flatnonzero((owners >= 0) | ((release.owners < 0) & (not sampled)))
    records = records[np.argsort(owners[records], kind="stable")]
    released = release.ratings.take_users(records)
    test_cells = test.users().astype(np.int64) * test.n_items + test.items
    cells = owners[records][released.users()] * test.n_items + released.items
    released = released.keep(~np.isin(cells, test_cells))
    row = np.full(
        release.ratings.n_users + 1, len(records)
    )  # the last is for a user with no record
    row[records] = np.arange(len(records))
    source_rows = np.arange(len(users))
    release_rows = row[release.longest_records[users]]

    bootstrap = Bootstrap(len(users), seed=seed)
    scale = release.source.scale
    liked = test.keep(scale.liked(test.values))

    def error(predictions: Floats) -> Resampled:
        squares = (predictions.clip(scale.low, scale.high) - test.values) ** 2
        return rmse(bootstrap, linear_models.user_sums(test, squares), test.per_user())

    with single_threaded_blas():
        before, popular = ease_ndcgs(train, train, train, liked)
        after, _ = ease_ndcgs(released, _padded(released).take_users(release_rows), train, liked)
        ranking = metric_change(*map(bootstrap.mean, (before, after, popular)))
        if scale.implicit or not (len(train) and len(released)):
            return Usefulness(ranking, None, len(users), sampled)
        before, item_means = _predictions(train, source_rows, test)
        after, _ = _predictions(released, release_rows, test)
    prediction = metric_change(*map(error, (before, after, item_means)))
    return Usefulness(ranking, prediction, len(users), sampled)


def ndcg_of_copy(source: Dataset, copy: Ratings, test: Dataset, seed: int) -> MetricChange | None:
    """EASE, fitted on the source and on its synthetic copy, ranks for users who are in neither.

    The three number their items alike. None if the test users leave nothing to score.
    """
    hidden = held_out(user_keys(test.users), test.ratings, seed)
    known = test.ratings.keep(~hidden)
    liked = test.ratings.keep(hidden & test.scale.liked(test.ratings.values))
    if not len(liked):
        return None
    sample = source.ratings.take_users(scored_users(source, seed)[0])
    with single_threaded_blas():
        real, popular = ease_ndcgs(sample, known, known, liked)
        synthetic, _ = ease_ndcgs(copy, known, known, liked)
    bootstrap = Bootstrap(known.n_users, seed=seed)
    return metric_change(*map(bootstrap.mean, (real, synthetic, popular)))


def ease_ndcgs(train: Ratings, served: Ratings, known: Ratings, liked: Ratings) -> Floats:
    """Each user's NDCG@10 under EASE, and under popularity. `served` is what EASE knows of them."""
    columns = np.argsort(-train.per_item(), kind="stable")[:RANKED_ITEMS]
    seen = served.matrix()[:, columns]
    excluded = known.matrix()[:, columns]
    weights = linear_models.ease(train.matrix()[:, columns], EASE_PENALTY)
    popularity = -np.arange(len(columns), dtype=np.float32)

    def of_block(users: Ints) -> Floats:
        # Ties go to the more popular item, which serves a user of whom the model knows nothing.
        scores = seen[users] @ weights
        eligible = excluded[users].toarray() == 0
        ndcgs = np.empty((2, len(users)))
        for at, user in enumerate(users):
            likes = set(liked.items[liked.span(user)].tolist())
            lists = (columns[top(by, eligible[at], TOP)] for by in (scores[at], popularity))
            ndcgs[:, at] = [ndcg(items.tolist(), likes) for items in lists]
        return ndcgs

    scored = np.flatnonzero(liked.per_user())
    result = np.full((2, known.n_users), np.nan)
    parts = [scored[block] for block in blocks(len(scored), BLOCK)]
    result[:, scored] = np.hstack([np.empty((2, 0)), *in_order(of_block, parts)])
    return result


def _predictions(train: Ratings, rows: Ints, test: Ratings) -> tuple[Floats, Floats]:
    """The test ratings as the low-rank model predicts them, and as item means do."""
    train = _padded(train)
    mean = train.values.mean()
    item_means = mean + linear_models.item_biases(train, train.values - mean)[test.items]
    user_biases = linear_models.user_biases(train, linear_models.item_residuals(train))
    predictions = item_means + linear_models.per_rating(test, user_biases[rows])
    residuals = train.matrix(linear_models.residuals(train))
    factors = linear_models.svd_factors(residuals, RANK, np.random.default_rng(0), iterations=5)
    return predictions + linear_models.at_cells(
        test, residuals[rows] @ factors, factors
    ), item_means


def _padded(ratings: Ratings) -> Ratings:
    """With an empty last row, which serves the users who have no record."""
    return replace(ratings, indptr=np.append(ratings.indptr, len(ratings)))


def metric_change(
    source: Resampled, release: Resampled, baseline: Resampled
) -> MetricChange | None:
    figures = [figure.estimate() for figure in (source, release, baseline, release / source)]
    known = [figure for figure in figures if figure is not None]
    return MetricChange(*known) if len(known) == len(figures) else None
