"""What the guard withholds, what probing finds behind it, and what fake accounts buy."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from yardstick import real_data

import reticent
from reticent.data.generated import demo_data
from reticent.data.ratings import Ratings
from reticent.data.vocabulary import Vocabulary
from reticent.metrics.estimate import Bootstrap, proportion
from reticent.straddlers.attack import unmask
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.crowd_rule import CrowdRule, Guarded
from reticent.straddlers.neighbours import History
from reticent.straddlers.probing import probe
from reticent.straddlers.recommend import best
from reticent.straddlers.recommender import RECOMMENDERS, Recommender

ASKERS = 400
TOP = 10
PLANTED_SEEDS = range(10, 30)


def withheld_shares(name, data):
    """The share of each unguarded top 10 that the guard takes out."""
    crossings = Crossings(data)
    rule = CrowdRule(crossings)
    users = np.random.default_rng(0).permutation(len(data.users))[:ASKERS]
    bootstrap = Bootstrap(len(users), seed=0)
    for method in RECOMMENDERS:
        recommender = Recommender(crossings.graph, data.scale, method, crossings.width)
        offered, withheld = np.zeros((2, len(users)))
        for row, user in enumerate(users):
            history = History.of(data.ratings, user)
            items = np.array(
                [found.items[at] for found, at in best(recommender, history, TOP)], int
            )
            offered[row] = len(items)
            withheld[row] = np.count_nonzero(rule.shortfall(history, items))
        share = (bootstrap.total(withheld) / bootstrap.total(offered)).estimate()
        print(f"{name:16} {method:10} withholds {share:.2%} of {offered.sum():,.0f}")


def planted_attacks():
    planted = exact = guarded_leads = 0
    for seed in PLANTED_SEEDS:
        crossings = Crossings(demo_data(seed=seed))
        recommender = Recommender(crossings.graph, crossings.data.scale, "majority", 5)
        planted += len(crossings.crowd(0, 1))
        exact += sum(victim.exact for victim in unmask(crossings, "age").victims)
        guarded_leads += len(probe(crossings, Guarded(recommender, CrowdRule(crossings))).leads)
    share = proportion(np.arange(planted) < exact)
    print(f"Exact age of {exact} of {planted} planted straddlers: {share:.0%}")
    print(f"Leads behind the guard: {guarded_leads}")


def with_fake_accounts(data, count, items):
    """`count` more users, who all like these items."""
    row = sp.csr_array(
        (np.full(len(items), data.scale.high), items, [0, len(items)]), (1, len(data.items))
    )
    padded = sp.vstack([data.ratings.matrix(data.ratings.values), *[row] * count]).tocoo()
    return replace(
        data,
        users=Vocabulary([*data.users, *(f"fake {number}" for number in range(count))]),
        ratings=Ratings.from_triples(padded.row, padded.col, padded.data, padded.shape),
    )


def fake_accounts(data):
    """Fakes rate 5 popular books and all the music. What then crosses, a straddler rated."""
    crossings = Crossings(data)
    books, music = (np.flatnonzero(crossings.domains.of_item == domain) for domain in (0, 1))
    popular = books[np.argsort(-crossings.graph.popularity[books])[:5]]
    carried = data.ratings.take_users(crossings.crowd(0, 1)).per_item()[music] > 0
    asker, music_ids = data.items.take(popular), data.items.take(music)
    for min_crowd, fakes in ((10, 0), (10, 5), (10, 7), (10, 8), (10, 9), (50, 9), (50, 49)):
        padded = with_fake_accounts(data, fakes, np.r_[popular, music])
        crossed = reticent.Guard(padded, min_crowd=min_crowd).filter(asker, music_ids)
        right = np.isin(data.items.rows(crossed), music[carried]).sum()
        print(
            f"Crowd of {min_crowd}, {fakes:2} fakes: {right} of the straddlers' {carried.sum()} "
            f"items revealed, and {len(crossed) - right} others"
        )


def main():
    withheld_shares("MovieLens 100K", real_data("ml-100k"))
    withheld_shares("MovieLens 1M", real_data("ml-1m"))
    folder = Path(os.environ["RETICENT_DATA"])
    withheld_shares("Douban", reticent.read(sorted(folder.glob("douban/*/ratings.dat"))))
    shops = folder / "merged-shops"
    merged = reticent.read(shops / "ratings.csv", items=shops / "domains.csv")
    withheld_shares("Merged shops", merged)
    planted_attacks()
    fake_accounts(merged)


if __name__ == "__main__":
    main()
