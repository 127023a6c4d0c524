"""What a guarantee costs and what it stops.

Usage: python benchmarks/privacy.py lift ml-1m [--epsilons 1,2,4,8] [--users 0.25,1,10]
       python benchmarks/privacy.py lift book-crossing --implicit
       python benchmarks/privacy.py lift generated --epsilons 2
       python benchmarks/privacy.py membership ml-1m --epsilons 8
       python benchmarks/privacy.py speed ml-1m --epsilons 8

`--users` scales the training users. Above 1 it repeats them, which gives the noise of so many
users without their variety. `generated` is the demo's data, with 50,000 training users.
"""

import argparse
import logging
import time
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import scale
from yardstick import fit_peer_als, real_data

import reticent
from reticent.data.attribute import Attribute
from reticent.data.generated import demo_data
from reticent.data.vocabulary import Vocabulary
from reticent.interview.results import Recommendation
from reticent.metrics.attackers import ALL_ATTACKERS
from reticent.metrics.outcome import attack_features
from reticent.privacy.spending import release_cost
from reticent.privacy.synthesis.accountant import UNIT, Accountant

SUSPECTS, REFERENCE_COPIES, ATTACKED_ITEMS = 2000, 4, 1000


class PrivatePopularity:
    """The most liked items, with the whole budget spent on counting likes."""

    questions = ()

    def __init__(self, data, epsilon):
        liked = data.ratings.keep(data.scale.liked(data.ratings.values))
        weights = (UNIT / np.sqrt(liked.per_user()[liked.users()])).astype(np.int64)
        sums = liked.matrix(weights).sum(axis=0)
        counts = Accountant(release_cost(epsilon, 1e-6), {"likes": 1}).noisy("likes", sums)
        self._top = [Recommendation(data.items[row], "", 0) for row in np.argsort(-counts)[:3000]]

    def start(self):
        return self

    def answer(self, _):
        return self

    def recommend(self, n):
        return self._top[:n]


def scaled(data, factor):
    count = int(factor * len(data.users))
    rows = np.resize(np.random.default_rng(10).permutation(len(data.users)), count)
    return replace(data.take_users(rows), users=Vocabulary(map(str, range(count))))


def lift(data, epsilons, factors):
    def trained(training, factor, **privacy):
        return reticent.train(scaled(training, factor), attributes=(), **privacy)

    def popular(training, factor, epsilon):
        return PrivatePopularity(scaled(training, factor), epsilon)

    methods = {}
    for factor in factors:
        users = f"{int(0.8 * factor * len(data.users)):,} users"
        if factor <= 1:
            methods[f"{users}, no guarantee"] = partial(trained, factor=factor)
        for epsilon in epsilons:
            both = {"factor": factor, "epsilon": epsilon}
            methods[f"{users}, ε = {epsilon:g}"] = partial(trained, **both)
            methods[f"{users}, ε = {epsilon:g}, popularity"] = partial(popular, **both)
    length = 3 if data.scale.implicit else 10
    evaluation = reticent.evaluate(data, methods=methods, questions=[length], attributes=())
    for score in map(evaluation.score, methods):
        gain = f"{score.rmse_gain:+.3f}" if score.rmse_gain else ""
        print(f"{score.method:40} {score.lift:+.0%}  {gain}")


def informed_attack(data, epsilon):
    """The attacker has the copy and every real rating, and lacks only which suspects were in.

    They make copies of everyone else, and look for each suspect's items, likes and pairs of items
    in what the real copy has beyond those.
    """
    order = np.random.default_rng(10).permutation(len(data.users))
    suspects, included = order[:SUSPECTS], np.arange(SUSPECTS) >= SUSPECTS // 2
    popular = data.items.take(np.argsort(-data.ratings.per_item())[:ATTACKED_ITEMS])

    def signs(users):
        values = np.where(users.scale.liked(users.ratings.values), 1, -1).astype(np.float32)
        return users.ratings.matrix(values)[:, users.items.rows(popular)].toarray()

    def statistics(rows):
        users = data.take_users(rows)
        copy = signs(reticent.synthesize(users, epsilon=epsilon, size=30_000, attributes=()).data)
        seen = abs(copy) / np.sqrt(abs(copy).sum(axis=1, keepdims=True) + 1)
        return seen.mean(axis=0), copy.sum(axis=0) / (abs(copy).sum(axis=0) + 1), np.cov(seen.T)

    real = statistics(order[SUSPECTS // 2 :])
    references = [statistics(order[SUSPECTS:]) for _ in range(REFERENCE_COPIES)]
    usual = [np.mean(each, axis=0) for each in zip(*references, strict=True)]
    seen, liked, pairs = (own - mean for own, mean in zip(real, usual, strict=True))
    own = signs(data.take_users(suspects))
    norms = np.sqrt(abs(own).sum(axis=1, keepdims=True) + 1)
    items, opinions = abs(own) / norms - usual[0], (own - abs(own) * usual[1]) / norms
    features = []
    for power in (0, 0.5, 1):  # noise drowns rare items first
        weights = usual[0] ** power
        weighted = items * weights
        features += [
            weighted @ seen,
            opinions * weights @ liked,
            (weighted @ pairs * weighted).sum(1),
        ]
    secret = Attribute("membership", included.astype(float), ("outsider", "member"))
    features = sp.csr_array(scale(np.transpose(features)))
    return attack_features(features, secret, data.ratings.per_user()[suspects], ALL_ATTACKERS, 0)


def membership(data, epsilons, _):
    for epsilon in epsilons:
        model = reticent.train(data, epsilon=epsilon)
        found = reticent.audit(data, model=model, attacks="membership").membership.outcome
        print(f"ε = {epsilon:g} holds any attacker to an AUC of {model.guarantee.max_auc:.3f}")
        print(f"  The audit's attack on the file: {found.attack:.3f}")
        print(f"  The informed attack on a copy: {informed_attack(data, epsilon).attack:.3f}")


def speed(data, epsilons, _):
    def cpu_seconds(job):
        times = []
        for _ in range(2):  # the first run compiles
            start = time.process_time()
            job()
            times.append(time.process_time() - start)
        return min(times)

    als = cpu_seconds(partial(fit_peer_als, data))
    for epsilon in epsilons:
        seconds = cpu_seconds(partial(reticent.train, data, epsilon=epsilon))
        print(f"ε = {epsilon:g}: {seconds:.1f} CPU seconds, or {seconds / als:.1f} × ALS")


def main():
    def numbers(text):
        return list(map(float, text.split(",")))

    jobs = {job.__name__: job for job in (lift, membership, speed)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("job", choices=jobs)
    parser.add_argument("data")
    parser.add_argument("--implicit", action="store_true")
    parser.add_argument("--epsilons", type=numbers, default="1,2,4,8")
    parser.add_argument("--users", type=numbers, default="1")
    chosen = parser.parse_args()
    logging.disable()
    if chosen.data == "generated":
        data = demo_data(62_500)
    else:
        data = real_data(chosen.data, implicit=chosen.implicit)
    jobs[chosen.job](data, chosen.epsilons, chosen.users)


if __name__ == "__main__":
    main()
