"""What a synthetic copy is worth: EASE fitted on it ranks for real users who are not behind it."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Ints
from reticent.data.dataset import Dataset
from reticent.data.draws import draw, user_keys
from reticent.data.ratings import Ratings
from reticent.metrics import usefulness
from reticent.metrics.bootstrap import Bootstrap
from reticent.metrics.usefulness import MetricChange
from reticent.threads import single_threaded_blas

MAX_TEST_USERS = 5000


@dataclass(frozen=True)
class CopyUsefulness:
    """These figures come from real data. They are for the operator, and outside the guarantee."""

    ndcg: MetricChange
    users: int


def split_users(data: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Users to learn from, and a fifth to rank for."""
    order = np.argsort(draw(user_keys(data.users), "new users", seed))
    test, train = np.split(order, [min(int(usefulness.TEST_SHARE * len(order)), MAX_TEST_USERS)])
    return data.take_users(np.sort(train)), data.take_users(test)


def copy_usefulness(
    train: Dataset, copy: Dataset, test: Dataset, seed: int
) -> CopyUsefulness | None:
    """`copy` was made from `train`. None if the test users leave nothing to score."""
    hidden = usefulness.held_out(user_keys(test.users), test.ratings, seed)
    known = test.ratings.keep(~hidden)
    liked = test.ratings.keep(hidden & test.scale.liked(test.ratings.values))
    if not len(liked):
        return None
    sample = train.ratings.take_users(usefulness.scored_users(train, seed)[0])
    made_up = _renumbered(copy.ratings, train.items.rows(copy.items), len(train.items))
    with single_threaded_blas():
        real, popular = usefulness.ease_ndcgs(sample, known, known, liked)
        synthetic, _ = usefulness.ease_ndcgs(made_up, known, known, liked)
    means = map(Bootstrap(known.n_users, seed=seed).mean, (real, synthetic, popular))
    change = usefulness.metric_change(*means)
    return CopyUsefulness(change, known.n_users) if change else None


def _renumbered(ratings: Ratings, rows: Ints, n_items: int) -> Ratings:
    kept = ratings.keep(rows[ratings.items] >= 0)
    return Ratings.from_triples(
        kept.users(), rows[kept.items], kept.values, (kept.n_users, n_items)
    )
