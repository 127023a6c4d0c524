"""Ten answers handed to `implicit`'s ALS on MovieLens 1M: as a vector, and as a history."""

import numpy as np
import scipy.sparse as sp
from yardstick import fit_peer_als, real_data

import reticent

DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


def interview(model, ratings):
    session = model.start()
    while questions := session.questions:
        stars = ratings.get(questions[0])
        reply = "unknown" if stars is None else "like" if stars > 3 else "dislike"
        session = session.answer({questions[0]: reply})
    return session


def main():
    data, rng = real_data("ml-1m"), np.random.default_rng(0)
    old, new = map(np.sort, np.split(rng.permutation(len(data.users)), [len(data.users) * 4 // 5]))
    training = data.take_users(old)
    als = fit_peer_als(training)
    vectors = dict(zip(training.users, als.user_factors, strict=True))
    model = reticent.train(training, user_vectors=vectors)
    popularity = training.ratings.matrix(training.ratings.values > 3).sum(axis=0)

    ndcgs = []
    for user in new:
        span = data.ratings.span(user)
        items, stars = data.ratings.items[span], data.ratings.values[span]
        known = rng.random(len(items)) < 0.8
        if not len(wanted := items[~known & (stars > 3)]):
            continue
        ids = data.items.take(items[known])
        session = interview(model, dict(zip(ids, stars[known], strict=True)))
        history = np.zeros((1, len(data.items)), np.float32)
        history[0, data.items.rows(session.answers)] = [
            reply != "unknown" for reply in session.answers.values()
        ]
        recalculated = als.recalculate_user(0, sp.csr_matrix(history))
        scores = np.vstack([popularity, [recalculated, session.vector] @ als.item_factors.T])
        scores[:, items[known]] = -np.inf
        hits = np.isin(np.argsort(-scores)[:, :10], wanted)
        ndcgs.append(hits @ DISCOUNTS / DISCOUNTS[: len(wanted)].sum())

    names = "popularity", "recalculate_user", "session.vector"
    for name, each in zip(names, np.transpose(ndcgs), strict=True):
        print(f"{name}: NDCG@10 {each.mean():.3f} ± {1.96 * each.std() / len(each) ** 0.5:.3f}")


if __name__ == "__main__":
    main()
