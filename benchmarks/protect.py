"""What `protect` achieves and costs.

python benchmarks/protect.py speed         time as a ratio to ALS, and memory, on MovieLens 1M
python benchmarks/protect.py unique        what each level of --max-unique costs
python benchmarks/protect.py films|shop [FRACTION]    time and memory on generated data
"""

import sys
import time
from dataclasses import replace

import numpy as np
from power_law import power_law_data
from yardstick import fit_peer_als, peak_gib, real_data

import reticent
from reticent.errors import LimitError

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
    """Returns CPU seconds, which other programs disturb less than the clock."""
    start, cpu_start = time.perf_counter(), time.process_time()
    result = reticent.protect(data, **arguments)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    print(f"  {costs(result)}")
    print(f"  {seconds:.0f} s, {cpu:.0f} CPU s, {peak_gib():.2f} GiB", flush=True)
    return cpu


def speed():
    data = real_data("ml-1m")
    cpu, start = timed(data, max_unique=0.1), time.process_time()
    fit_peer_als(data)
    print(f"  {cpu / (time.process_time() - start):.1f} ALS fits in CPU time (at most 25)")


def unique(name="ml-1m"):
    data = only(real_data(name), [])
    for limit in (0.5, 0.25, 0.1, 0.01):
        try:
            result = reticent.protect(data, max_unique=limit)
        except LimitError as error:
            print(error)
            continue
        items = np.count_nonzero(result.data.ratings.per_item())
        print(
            f"{limit:g}: unique {result.unique.after}, {items} items, {costs(result)}", flush=True
        )


def size(shape, fraction="1"):
    counts = (int(count * float(fraction)) for count in SHAPES[shape])
    timed(power_law_data(*counts, implicit=shape == "shop"), max_unique=0.1)


if __name__ == "__main__":
    job, *options = sys.argv[1:] or ["speed"]
    if job in SHAPES:
        size(job, *options)
    else:
        {"speed": speed, "unique": unique}[job](*options)
