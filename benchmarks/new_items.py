"""How well items that training never saw a rating of are ranked, among each other.

Usage: python benchmarks/new_items.py [--seed 0]

A fifth of the items of MovieLens 1M lose all their training ratings. New users give an opening from
the other items, and ten answers. They are scored on all their likes of the hidden items. The item
vectors are each film's genres and its five-year period, as a stand-in for a team's own.
"""

import argparse
import logging
import re
from dataclasses import replace

import numpy as np
from new_users import NewUsers
from yardstick import real_data

from reticent.metrics.metrics import ndcg


def without(shard, hidden):
    return replace(shard, ratings=shard.ratings.keep(~hidden[shard.ratings.items]))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    logging.disable()
    seed, data = parser.parse_args().seed, real_data("ml-1m")
    users, rng = NewUsers(data, seed), np.random.default_rng(seed)
    hidden = (rng.random(len(users.likes)) < 0.2) & (users.likes > 0)
    items, genres = np.flatnonzero(hidden), users.train_set.schema.categories.toarray()
    years = np.array([int(re.findall(r"\d{4}", title)[-1]) for title in data.titles])
    periods = np.zeros((len(genres), 17))
    periods[np.arange(len(years)), (2000 - years) // 5] = 1
    wanted = sum(
        r.matrix(users.scale.liked(r.values))[:, items] for r in (users.given, users.hidden)
    )
    wanted = [set(np.flatnonzero(row)) for row in wanted.toarray()]

    def report(name, all_scores):
        orders = (
            np.argsort(-(scores[items] + 1e-12 * rng.random(len(items)))) for scores in all_scores
        )
        figure = users.bootstrap.mean(np.array(list(map(ndcg, orders, wanted)))).estimate()
        print(f"{name:52} NDCG@10 {figure.value:.3f} ({figure.low:.3f} to {figure.high:.3f})")

    openings = users.openings(3, 3, among=users.given.keep(~hidden[users.given.items]))
    shards = users.train_set.shards.map(without, hidden)
    report("at random", np.zeros((len(wanted), len(genres))))
    per_item = np.where(hidden, 0, users.likes) @ genres / genres[~hidden].sum(axis=0)
    report(
        "by the popularity of their genres", [genres @ per_item / genres.sum(axis=1)] * len(wanted)
    )
    named = np.pad(genres, [(0, 1), (0, 0)])[openings.favourites].sum(axis=1)
    picked = (openings.categories[..., None] == np.arange(genres.shape[1])).sum(axis=1)
    report(
        "by the cosine of their genres with the opening's",
        (named + picked) @ genres.T / genres.sum(axis=1) ** 0.5,
    )
    for name, vectors in ("titles and categories", None), ("item vectors", np.c_[genres, periods]):
        model = users.train(shards=shards, item_vectors=vectors)
        for label, opening in ("", None), (" and an opening", openings):
            scores = users.scores(model, 10, opening)
            report(f"by {name}, after ten answers{label}", scores)


if __name__ == "__main__":
    main()
