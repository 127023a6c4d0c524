"""How well attackers recover a singled-out user's age, with and without differential privacy.

Usage: python benchmarks/private_trackers.py [DATA]   (default: generated data)

Each error is an RMSE as a share of that of guessing the mean age. Every target faces a fresh
budget of ε = 1. A retrained attacker maps the answers to an age by cross-fitted regression.
"""

import sys

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

from reticent import read
from reticent.data.generated import demo_data
from reticent.metrics.estimate import Estimate
from reticent.privacy.ledger import Ledger
from reticent.privacy.private_statistics import PrivateStatistics
from reticent.privacy.queries.filters import Column, Item, all_of, rated
from reticent.privacy.queries.query import Measure, StatisticalQuery
from reticent.privacy.trackers import RestrictedStatistics, track

TARGETS = 1000
LONGEST_DESCRIPTION = 8


def descriptions(data):
    """The fewest of each user's rarest items that no one else rated together."""
    raters, popularity = data.ratings.matrix().tocsc(), data.ratings.per_item()
    found = {}
    for user in np.flatnonzero(data.attributes["age"].labelled):
        items = data.ratings.items[data.ratings.span(user)]
        rarest = items[np.argsort(popularity[items], kind="stable")][:LONGEST_DESCRIPTION]
        crowd = np.arange(len(data.users))
        for length, item in enumerate(rarest, 1):
            crowd = np.intersect1d(crowd, raters[:, [item]].indices)
            if len(crowd) == 1:
                found[user] = [data.items[row] for row in rarest[:length]]
                break
        if len(found) == TARGETS:
            break
    return found


def older_than(data, items, age, questions):
    """Spend the whole budget on one bit. Bounds this narrow make the most of each answer."""
    statistics = PrivateStatistics(data, Ledger.in_memory(), epsilon=1 / questions)
    target = all_of(*(rated(Item(item)) for item in items))
    # Each pair of bounds differs a little, or the ledger would repeat its first answer.
    measures = [Measure(Column("age"), age, age + (n + 1) / 100) for n in range(questions)]
    return sum(
        (statistics.ask(StatisticalQuery("avg", target, measure)) - age) / (measure.high - age)
        for measure in measures
    )


def error_share(guesses, ages):
    errors, baseline = (guesses - ages) ** 2, (ages.mean() - ages) ** 2
    draws = np.random.default_rng(0).integers(len(ages), size=(1000, len(ages)))
    shares = np.sqrt(errors[draws].mean(axis=1) / baseline[draws].mean(axis=1))
    return Estimate(np.sqrt(errors.mean() / baseline.mean()), *np.quantile(shares, [0.025, 0.975]))


def main():
    data = read(sys.argv[1:]) if sys.argv[1:] else demo_data(users=1000)
    described = descriptions(data)
    ages, targets = data.attributes["age"].values[list(described)], described.values()

    def tracked(interface):
        found = (track(data, items, "age", statistics=interface()).value for items in targets)
        return np.array([ages.mean() if value is None else value for value in found])

    def retrained(answers):
        return cross_val_predict(LinearRegression(), np.reshape(answers, (-1, 1)), ages)

    def asked(questions):
        return retrained([older_than(data, items, ages.mean(), questions) for items in targets])

    restricted = RestrictedStatistics(data)
    exact = tracked(lambda: restricted)
    noisy = tracked(lambda: PrivateStatistics(data, Ledger.in_memory()))
    print(f"{len(ages)} targets. Guessing the mean age has an RMSE of {ages.std():.1f} years.")
    print(f"Exact ages under a minimum query size of 10: {np.mean(exact == ages):.1%}")
    for name, guesses in {
        "tracker, minimum query size": exact,
        "tracker, ε = 0.1 a query": noisy,
        "tracker, retrained": retrained(noisy),
        "ten direct questions at ε = 0.1, retrained": asked(10),
        "one direct question at ε = 1, retrained": asked(1),
    }.items():
        print(f"{name:45}{error_share(guesses, ages):.1%}")


if __name__ == "__main__":
    main()
