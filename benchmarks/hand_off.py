"""An interview handed to `implicit`'s ALS, as a vector and as a history, on films and in a shop."""

import logging

import numpy as np
import scipy.sparse as sp
from yardstick import fit_peer_als, real_data

import reticent

DISCOUNTS = 1 / np.log2(np.arange(10) + 2)
# With how many favourites each person opens.
DATA = {"ml-1m": 0, "online-retail/orders.csv.gz": 3}


def interview(model, replies, favourites):
    session = model.start(favourites=favourites)
    while questions := session.questions:
        session = session.answer({item: replies.get(item, "unknown") for item in questions})
    return session


def compare(data, n_favourites):
    rng = np.random.default_rng(0)
    old, new = map(np.sort, np.split(rng.permutation(len(data.users)), [len(data.users) * 4 // 5]))
    training = data.take_users(old)
    als = fit_peer_als(training)
    vectors = dict(zip(training.users, als.user_factors, strict=True))
    model = reticent.train(training, user_vectors=vectors, variant_column="item")
    popularity = training.ratings.matrix(data.scale.liked(training.ratings.values)).sum(axis=0)

    ndcgs = []
    for user in new:
        span = data.ratings.span(user)
        items = data.ratings.items[span]
        liked = data.scale.liked(data.ratings.values[span])
        known = rng.random(len(items)) < 0.8
        if not len(wanted := items[~known & liked]):
            continue
        words = np.where(liked[known], "like", "dislike").tolist()
        replies = dict(zip(data.items.take(items[known]), words, strict=True))
        named = list(data.items.take(rng.permutation(items[known & liked])[:n_favourites]))
        session = interview(model, replies, named)
        history = np.zeros((1, len(data.items)), np.float32)
        history[0, data.items.rows([*named, *replies.keys() & session.answers.keys()])] = 1
        recalculated = als.recalculate_user(0, sp.csr_matrix(history))
        scores = np.vstack([popularity, [recalculated, session.vector] @ als.item_factors.T])
        scores[:, items[known]] = -np.inf
        hits = np.isin(np.argsort(-scores)[:, :10], wanted)
        ndcgs.append(hits @ DISCOUNTS / DISCOUNTS[: len(wanted)].sum())

    popular, theirs, ours = np.transpose(ndcgs)
    rows = {"popularity": popular, "recalculate_user": theirs, "session.vector": ours}
    for name, each in (rows | {"the difference": ours - theirs}).items():
        print(f"  {name}: NDCG@10 {each.mean():.3f} ± {1.96 * each.std() / len(each) ** 0.5:.3f}")


if __name__ == "__main__":
    logging.disable()
    for name, n_favourites in DATA.items():
        print(name)
        compare(real_data(name), n_favourites)
