"""What a team could build in an afternoon: EASE (Steck 2019), plus a share of popularity."""

from itertools import product

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.linalg import cross_product
from reticent.data.train_set import Shard
from reticent.interview.evaluation.split import Split
from reticent.interview.transcripts import Transcripts
from reticent.metrics.metrics import TOP, ndcg
from reticent.metrics.top_k import top
from reticent.ranking.evidence import Kind
from reticent.ranking.tables import count_raters, paired_items, sum_users
from reticent.threads import in_order

# Its time grows with the cube of this.
MAX_ITEMS = 2500
RIDGES = (30, 300, 3000)
POPULARITY_SHARES = (0.003, 0.05, 1.0)


class Ease:
    def __init__(self, split: Split) -> None:
        train_set = split.training.train_set
        self._items = paired_items(count_raters(train_set), 1)[:MAX_ITEMS]
        gram = train_set.shards.sum(_gram, self._items)
        likes = sum_users(train_set, self._items[:0]).likes[self._items]
        self._popularity = likes / likes.max(initial=1)
        self._weights = list(in_order(lambda ridge: _weights(gram, ridge), RIDGES))

    def ndcgs(self, split: Split, transcripts: Transcripts) -> Floats:
        """Per new user, given the items that they named or said they had seen.

        Each half of the users gets the settings that are best for the other half.
        """
        items = self._items
        positions = np.full(split.hidden.n_items + 1, -1)
        positions[items] = np.arange(len(items))
        in_stock = split.training.catalogue.stock.works
        available = np.ones(len(items), bool) if in_stock is None else in_stock[items]
        seen = np.where(transcripts.kinds == Kind.UNKNOWN, -1, transcripts.items)
        given = positions[np.hstack([transcripts.favourites, seen])]
        answers = split.respondents.ratings
        wanted = split.wanted()
        table = np.full((split.n_new, len(RIDGES) * len(POPULARITY_SHARES)), np.nan)
        for user in np.flatnonzero(wanted.per_user()).tolist():
            liked = set(wanted.items[wanted.span(user)].tolist())
            eligible = np.append(available, False)
            eligible[positions[answers.items[answers.span(user)]]] = False
            scores = [each[given[user][given[user] >= 0]].sum(axis=0) for each in self._weights]
            table[user] = [
                ndcg(items[top(own + share * self._popularity, eligible[:-1], TOP)].tolist(), liked)
                for own, share in product(scores, POPULARITY_SHARES)
            ]
        halves = np.arange(split.n_new) % 2
        best = np.array([np.nansum(table[halves != half], axis=0).argmax() for half in (0, 1)])
        return np.asarray(table[np.arange(split.n_new), best[halves]])


def _weights(gram: Floats, ridge: float) -> Floats:
    from scipy.linalg import inv

    identity = np.eye(len(gram), dtype=gram.dtype)
    inverse = inv(gram + ridge * identity, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(identity - inverse / inverse.diagonal())


def _gram(shard: Shard, items: Ints) -> Floats:
    rated = shard.ratings.matrix()[:, items]
    return cross_product(rated, rated)
