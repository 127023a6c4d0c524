"""What `protect` achieves and costs.

python benchmarks/protect.py speed         time as a ratio to ALS, and memory, on MovieLens 1M
python benchmarks/protect.py hide          what each way of hiding leaves and costs
python benchmarks/protect.py unique        what each level of --max-unique costs
python benchmarks/protect.py unlabelled    how well users without a label are protected
python benchmarks/protect.py films|shop [FRACTION]    time and memory on generated data
"""

import sys
import time
from dataclasses import replace

import numpy as np
from power_law import power_law_data
from yardstick import best_seconds, fit_peer_als, peak_gib, real_data

import reticent
from reticent.errors import LimitError
from reticent.measures.release import Release
from reticent.workflows.protecting.hiding import highest_leak

WAYS = {
    "default": {"hide": ["gender"]},
    "0.65": {"hide": ["gender"], "max_auc": 0.65},
    "0.75": {"hide": ["gender"], "max_auc": 0.75},
    "remove-only": {"hide": ["gender"], "remove_only": True},
    "age": {"hide": ["age"]},
    "both": {"hide": ["gender", "age"]},
    "occupation": {"hide": ["occupation"]},
}
SHAPES = {"films": (25e6, 160e3, 60e3), "shop": (8e6, 2e6, 500e3)}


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
    start = time.perf_counter()
    result = reticent.protect(data, **arguments)
    seconds = time.perf_counter() - start
    for name in result.hidden:
        print(f"  {name}: {result.attributes[name].before} to {result.attributes[name].after}")
    print(f"  strength {result.strength:g}, {costs(result)}")
    print(f"  {seconds:.0f} s, {peak_gib():.2f} GiB", flush=True)
    return seconds


def speed():
    data = real_data("ml-1m")
    seconds = timed(data, hide=["gender"])
    print(f"  {seconds / best_seconds(lambda: fit_peer_als(data)):.1f} ALS fits (at most 60)")


def hide(name="ml-1m", *ways):
    data = real_data(name)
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
        print(who, *(f"{highest_leak(release, labels, 0)}" for release in releases), sep="  ")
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
