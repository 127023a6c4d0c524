"""The interview beside what teams do today, for the same number of taps, on MovieLens 1M.

Usage: python benchmarks/opening.py [--seed 0]

A tap is an answer, a picked category or a named favourite. Today's flows are a grid of the most
liked titles, or named favourites, whose likes are fed to `implicit`'s ALS or to EASE. A grid is
counted in two ways: every title shown is a tap, or only those that the user ticks are. Each peer
gets the best of a few settings, chosen on the scored users, which favours it.
"""

import argparse
import logging

import numpy as np
import scipy.sparse as sp
from implicit.cpu.als import AlternatingLeastSquares
from new_users import NewUsers
from threadpoolctl import threadpool_limits
from yardstick import real_data

GRID = 60
EASE_PENALTIES = 500, 5000, 50_000
ALS_FACTORS = 8, 16, 64


def ease_weights(likes):
    """Steck 2019: each item's likes regressed on all the others."""
    sizes, axes = np.linalg.eigh(likes.T @ likes)
    for penalty in EASE_PENALTIES:
        inverse = axes / (sizes + penalty) @ axes.T
        yield np.eye(len(inverse), dtype=np.float32) - inverse / np.diag(inverse)


def als_models(likes):
    for factors in ALS_FACTORS:
        with threadpool_limits(1, "blas"):
            als = AlternatingLeastSquares(factors, iterations=10, random_state=0)
            als.fit(sp.csr_matrix(likes), show_progress=False)
        yield als


def peers(likes):
    """Per peer, one function for each setting, from users × items to scores."""

    def fold_in(als):
        def scores(history):
            users = als.recalculate_user(np.arange(len(history)), sp.csr_matrix(history))
            return users @ als.item_factors.T

        return scores

    return {
        "ALS": [fold_in(als) for als in als_models(likes)],
        "EASE": [lambda history, w=w: sp.csr_array(history) @ w for w in ease_weights(likes)],
    }


def histories(users):
    """What each of today's flows learns of the new users' likes."""
    liked = users.given.matrix(users.scale.liked(users.given.values)).toarray()
    popular = np.argsort(-users.likes, kind="stable")

    def grid(shown, ticks):
        history, offered = np.zeros(liked.shape, np.float32), liked[:, popular[:shown]]
        history[:, popular[:shown]] = offered * (offered.cumsum(axis=1) <= ticks)
        return history

    def favourites(count):
        history = np.zeros((len(liked), liked.shape[1] + 1), np.float32)
        np.put_along_axis(history, users.openings(0, count).favourites, 1, axis=1)
        return history[:, :-1]

    for taps in 3, 6, 10, 16:
        yield taps, f"a grid of {taps}", grid(taps, taps)
        yield taps, f"up to {taps} ticks on a grid of {GRID}", grid(GRID, taps)
        yield taps, f"{taps} favourites", favourites(taps)
    yield "all", "the whole history", liked.astype(np.float32)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    logging.disable()
    users = NewUsers(real_data("ml-1m"), parser.parse_args().seed)
    model = users.train()
    for categories, favourites, questions in (
        (3, 0, 0),
        (0, 3, 0),
        (3, 3, 0),
        (0, 0, 10),
        (3, 7, 0),
        (0, 1, 10),
        (3, 0, 10),
        (3, 3, 10),
        (3, 13, 0),
    ):
        scores = users.scores(model, questions, users.openings(categories, favourites))
        flow = f"{categories} categories, {favourites} favourites, {questions} questions"
        lift = users.lift(scores)
        print(f"{categories + favourites + questions:>3} taps  {flow:44} Reticent {shown(lift)}")

    ratings = users.training_ratings
    fitted = peers(ratings.matrix(users.scale.liked(ratings.values)).toarray().astype(np.float32))
    tie_break = 1e-9 * users.likes  # someone who ticks nothing gets the popularity list
    for taps, flow, history in histories(users):
        lifts = {
            name: max((users.lift(s(history) + tie_break) for s in each), key=lambda x: x.value)
            for name, each in fitted.items()
        }
        print(f"{taps:>3} taps  {flow:44}", *(f"{n} {shown(lift)} " for n, lift in lifts.items()))


def shown(lift):
    return f"{lift.value:.2f} ({lift.low:.2f} to {lift.high:.2f})"


if __name__ == "__main__":
    main()
