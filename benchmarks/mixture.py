"""The mixture on MovieLens 1M against `implicit`'s ALS: training, a step and the file's size."""

import logging
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits
from yardstick import best_seconds, fit_peer_als, real_data

import reticent

INTERVIEWS, TURNS = 40, 15


def random_interviews(model, has_opening):
    """Per interview, its answers in the order given, and the liked items as a row for ALS."""
    rng, places = random.Random(0), {item: row for row, item in enumerate(model.items)}
    for _ in range(INTERVIEWS):
        opening = {}
        if has_opening:
            opening = {
                "categories": rng.sample(model.categories, 3),
                "favourites": rng.sample(model.items[:1000], 3),
            }
        session, liked = model.start(**opening), np.zeros((1, len(places)), np.float32)
        while questions := session.questions:
            reply = rng.choice(["like", "dislike", "unknown"])
            session = session.answer({questions[0]: reply})
            liked[0, places[questions[0]]] = reply == "like"
            yield opening, session.answers, sp.csr_matrix(liked)


def step_seconds(model, als, has_opening):
    openings, answers, histories = zip(*random_interviews(model, has_opening), strict=True)

    def ours():
        for opening, so_far in zip(openings, answers, strict=True):
            session = model.start(**opening).answer(so_far)
            _ = session.questions, [pick.because for pick in session.recommend(10)]

    def theirs():
        for history in histories:
            als.recommend(0, history, N=10, recalculate_user=True)

    # In turns, so that whatever else the machine does slows both alike.
    with threadpool_limits(1, "blas"):
        turns = [[cpu_seconds(job) for job in (ours, theirs)] for _ in range(TURNS)]
    return np.median(turns, axis=0) / len(answers)


def cpu_seconds(job):
    started = time.process_time()
    job()
    return time.process_time() - started


def main():
    logging.disable()
    data = real_data("ml-1m")
    als = best_seconds(lambda: fit_peer_als(data))
    for name, protect, limit in ("training", [], 3), ("with protect", ["gender"], 5):
        seconds = best_seconds(lambda protect=protect: reticent.train(data, protect=protect))
        print(
            f"{name}: {seconds:.2f} s, ALS {als:.2f} s, ratio {seconds / als:.2f} (limit {limit})"
        )
    model = reticent.train(data)
    for name, has_opening in ("step", False), ("step after an opening", True):
        ours, theirs = step_seconds(model, fit_peer_als(data), has_opening)
        times = f"{ours * 1e6:.0f} µs, ALS {theirs * 1e6:.0f} µs"
        print(f"{name}: {times}, ratio {ours / theirs:.2f} (aim 3)")
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model")
        print(f"model file: {path.stat().st_size / 1e6:.2f} MB (limit 10)")


if __name__ == "__main__":
    main()
