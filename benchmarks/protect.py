"""What `protect` achieves and costs.

python benchmarks/protect.py speed         time as a ratio to ALS, and memory, on MovieLens 1M
python benchmarks/protect.py hide [DATA [WAY ...]]    what each way of hiding leaves and costs.
                                           DATA may be a generated log: music or purchases
python benchmarks/protect.py unique        what each level of --max-unique costs
python benchmarks/protect.py unlabelled    how well users without a label are protected
python benchmarks/protect.py films|shop [FRACTION]    time and memory on generated data
"""

import sys
import time
from dataclasses import replace

import numpy as np
from power_law import power_law_data
from yardstick import fit_peer_als, peak_gib, real_data

import reticent
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT
from reticent.data.vocabulary import Vocabulary
from reticent.errors import LimitError
from reticent.metrics.release import Release
from reticent.release.leaks import highest_leak

WAYS = {
    "default": {"hide": ["gender"]},
    "remove-only": {"hide": ["gender"], "remove_only": True},
    "age": {"hide": ["age"]},
    "both": {"hide": ["gender", "age"]},
    "occupation": {"hide": ["occupation"]},
}
SHAPES = {"films": (25e6, 160e3, 60e3), "shop": (8e6, 2e6, 500e3)}


def log_of(users, items, female):
    """An implicit data set, from its events."""
    users, items = np.unique([users, items], axis=1)
    shape = len(female), items.max() + 1
    user_ids, item_ids = (Vocabulary(map(str, range(count))) for count in shape)
    ratings = Ratings.from_triples(users, items, np.ones(len(users)), shape)
    gender = Attribute("gender", female.astype(float), ("M", "F"))
    return Dataset(user_ids, item_ids, ratings, IMPLICIT, item_ids.ids, {"gender": gender})


def music(users=4000, artists=4000):
    """Artists lie in 60 genres. Gender moves one of 12 tastes, and each artist a little."""
    rng = np.random.default_rng(10)
    female = rng.random(users) < 0.35
    styles = rng.normal(size=(60, 12))[rng.integers(60, size=artists)]
    styles += rng.normal(0, 0.6, styles.shape)
    tastes = rng.normal(size=(users, 12)) + np.outer(female, np.eye(12)[0])
    scores = 0.42 * tastes @ styles.T + np.outer(female, rng.normal(0, 0.25, artists))
    scores += rng.gumbel(size=scores.shape) - np.log(np.arange(artists) + 15)
    lengths = rng.lognormal(3.9, 0.7, (users, 1)).clip(5, 600)
    return log_of(*np.nonzero((-scores).argsort().argsort() < lengths), female)


def purchases(users=50_000):
    """Two purchases each, within one of ten clusters of taste that gender follows."""
    rng = np.random.default_rng(10)
    cluster, buyers = rng.integers(10, size=users), np.arange(users).repeat(2)
    popularity = 1 / (np.arange(500) + 5)
    items = 10 * rng.choice(500, len(buyers), p=popularity / popularity.sum()) + cluster[buyers]
    return log_of(buyers, items, rng.random(users) < np.linspace(0.1, 0.9, 10)[cluster])


LOGS = {"music": music, "purchases": purchases}


def only(data, names):
    return replace(data, attributes={name: data.attributes[name] for name in names})


def costs(result):
    kept, ratings = result.usefulness, result.ratings
    rmse = f"{kept.rmse.ratio}" if kept.rmse else "none"
    return (
        f"NDCG kept {kept.ndcg.ratio}, RMSE ratio {rmse}, "
        f"removed {1 - ratings.after / ratings.before:.1%}, "
        f"altered {result.altered / ratings.before:.1%}"
    )


def timed(data, **arguments):
    """Returns CPU seconds, which other programs disturb less than the clock."""
    start, cpu_start = time.perf_counter(), time.process_time()
    result = reticent.protect(data, **arguments)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    for name in result.hidden:
        auc = result.attributes[name]
        print(f"  {name}: {auc.before} to {auc.after}, by {auc.attacker}")
        print(f"  to attackers who ignore the edits: {auc.unaware}")
        print(f"  longest histories: {auc.longest.before} to {auc.longest.after}")
    print(f"  strength {result.strength:g}, {costs(result)}")
    print(f"  {seconds:.0f} s, {cpu:.0f} CPU s, {peak_gib():.2f} GiB", flush=True)
    return cpu


def speed():
    data = real_data("ml-1m")
    cpu, start = timed(data, hide=["gender"]), time.process_time()
    fit_peer_als(data)
    print(f"  {cpu / (time.process_time() - start):.1f} ALS fits in CPU time (at most 25)")


def hide(name="ml-1m", *ways):
    data = LOGS[name]() if name in LOGS else real_data(name)
    for way in ways or WAYS:
        print(way)
        timed(only(data, WAYS[way]["hide"]), **WAYS[way])


def unique(name="ml-1m"):
    data = only(real_data(name), [])
    for limit in (1, 0.5, 0.25, 0.1, 0.05, 0.02, 0.01):
        try:
            result = reticent.protect(data, max_unique=limit)
        except LimitError as error:
            print(error)
            continue
        items = np.count_nonzero(result.data.ratings.per_item())
        print(
            f"{limit:g}: unique {result.unique.after}, {items} items, {costs(result)}", flush=True
        )


def unlabelled(name="ml-1m"):
    data = only(real_data(name), ["gender"])
    gender = data.attributes["gender"]
    withheld = np.random.default_rng(10).random(len(data.users)) < 0.5
    known, unknown = (
        replace(gender, values=np.where(gone, np.nan, gender.values))
        for gone in (withheld, ~withheld)
    )
    result = reticent.protect(replace(data, attributes={"gender": known}), hide=["gender"])
    releases = Release.in_place(data), Release.matched(result.data, data, result.key)
    for who, labels in (("labelled", known), ("unlabelled", unknown)):
        print(who, *(f"{highest_leak(release, labels, 0).auc}" for release in releases), sep="  ")
    print(costs(result))


def size(shape, fraction="1"):
    counts = (int(count * float(fraction)) for count in SHAPES[shape])
    timed(power_law_data(*counts, implicit=shape == "shop"), hide=["gender"])


if __name__ == "__main__":
    job, *options = sys.argv[1:] or ["speed"]
    if job in SHAPES:
        size(job, *options)
    else:
        {"speed": speed, "hide": hide, "unique": unique, "unlabelled": unlabelled}[job](*options)
