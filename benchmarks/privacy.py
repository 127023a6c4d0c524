"""What a guarantee costs and what it stops.

Usage: python benchmarks/privacy.py lift ml-1m [--epsilons 1,2,4,8] [--users 0.25,1,10]
       python benchmarks/privacy.py lift book-crossing --implicit
       python benchmarks/privacy.py membership ml-1m --epsilons 8
       python benchmarks/privacy.py speed ml-1m --epsilons 8

`--users` scales the training users. Above 1 it repeats them, which gives the noise of so many
users without their variety.
"""

import argparse
import logging
import time
from dataclasses import replace
from functools import partial

import numpy as np
from yardstick import fit_peer_als, real_data

import reticent
from reticent.data.vocabulary import Vocabulary
from reticent.defences.synthesis.accountant import UNIT, Accountant
from reticent.interview.results import Recommendation


class PrivatePopularity:
    """The most liked items, with the whole budget spent on counting likes."""

    questions = ()

    def __init__(self, data, epsilon):
        liked = data.ratings.keep(data.scale.liked(data.ratings.values))
        weights = (UNIT / np.sqrt(liked.per_user()[liked.users()])).astype(np.int64)
        sums = liked.matrix(weights).sum(axis=0)
        counts = Accountant(epsilon, 1e-6, {"likes": 1}, 0).noisy("likes", sums)
        self._top = [Recommendation(data.items[row], "", 0) for row in np.argsort(-counts)[:3000]]

    def start(self):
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
    for score in reticent.evaluate(data, methods=methods, questions=length, attributes=()).scores:
        print(f"{score.method:40} {score.lift:+.0%}")


def membership(data, epsilons, _):
    for epsilon in epsilons:
        model = reticent.train(data, epsilon=epsilon)
        found = reticent.audit(data, model=model, attacks="membership").membership.outcome
        print(f"ε = {epsilon:g}: AUC {found.attack:.3f}, of at most {model.guarantee.max_auc:.3f}")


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
    jobs[chosen.job](
        real_data(chosen.data, implicit=chosen.implicit), chosen.epsilons, chosen.users
    )


if __name__ == "__main__":
    main()
