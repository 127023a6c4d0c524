"""Time and peak memory of whole commands on generated logs, and how both grow with the ratings.

Usage: python benchmarks/scale.py CACHE [--shapes 2.5M,25M,shop] [--commands mixture,audit,...]

Logs are generated once into the folder CACHE, where each command's output is kept too.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from power_law import TASTES, power_law_data
from yardstick import in_new_process

SHAPES = {
    "tiny": (50_000, 1_000, 1_000, False),
    "2.5M": (2_500_000, 16_000, 60_000, False),
    "25M": (25_000_000, 160_000, 60_000, False),
    "100M": (100_000_000, 640_000, 60_000, False),
    "shop": (8_000_000, 2_000_000, 500_000, True),
}
COMMANDS = {
    "mixture": "train -o mixture.reticent",
    "treemulti": "train -o treemulti.reticent --method treemulti",
    "private": "train -o private.reticent --epsilon 8",
    "straddlers": "straddlers",
    "audit": "audit -o audit.html",
    "protect": "protect -o release.parquet --users {log}/plans.csv --seed 10",
}
ROWS_PER_PART = 2_000_000


def write_log(folder, shape):
    """Parquet parts in order of time, as a log is written, so each user lies in many parts."""
    data = power_law_data(*SHAPES[shape])
    ratings, gender = data.ratings, data.attributes["gender"]
    log = pa.table(
        {
            "user": ratings.users() + 1,
            "item": ratings.items + 1,
            **({} if data.scale.implicit else {"rating": ratings.values}),
            "timestamp": ratings.times.astype(np.int64),
        }
    ).sort_by("timestamp")
    draft = Path(mkdtemp(dir=folder.parent))
    (draft / "ratings.parquet").mkdir()
    for part, start in enumerate(range(0, len(log), ROWS_PER_PART)):
        path = draft / "ratings.parquet" / f"part-{part:03}.parquet"
        pyarrow.parquet.write_table(log.slice(start, ROWS_PER_PART), path)
    users = {"user": data.users.ids, "gender": np.array(gender.classes)[gender.values.astype(int)]}
    pyarrow.csv.write_csv(pa.table(users), draft / "users.csv")
    pyarrow.csv.write_csv(plans(data), draft / "plans.csv")
    draft.rename(folder)


def plans(data):
    """An attribute that every item tells a little of. Gender follows the sharp clusters of taste
    here, where `protect` finds that edits don't help, and skips the work that is to be timed."""
    ratings = data.ratings
    leanings = ratings.matrix() @ (-1.0) ** (np.arange(ratings.n_items) // TASTES)
    scores = np.random.default_rng(0).normal(leanings / np.sqrt(ratings.per_user()), 0.7)
    return pa.table({"user": data.users.ids, "plan": np.where(scores > 0, "paid", "free")})


def cached_log(cache, shape):
    """A folder with ratings.parquet, users.csv and plans.csv."""
    folder = cache.resolve() / shape
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        in_new_process(write_log, folder, shape)
    return folder


def measure(command, log):
    """The seconds and peak GiB of one run of the program."""
    folder = log.with_name(f"{log.name}-output")
    folder.mkdir(exist_ok=True)
    printed = folder / f"{command}.txt"
    arguments = [word.format(log=log) for word in COMMANDS[command].split()]
    program = [sys.executable, "-m", "reticent", *arguments, log]
    start = time.perf_counter()
    with printed.open("w") as output:
        process = subprocess.Popen(program, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed on {log.name}: see {printed}")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cache", type=Path)
    parser.add_argument("--shapes", default="2.5M,25M,shop", help=", ".join(SHAPES))
    parser.add_argument("--commands", default=",".join(COMMANDS), help=", ".join(COMMANDS))
    chosen = parser.parse_args()
    logs = [cached_log(chosen.cache, shape) for shape in chosen.shapes.split(",")]
    for command in filter(None, chosen.commands.split(",")):
        measure(command, cached_log(chosen.cache, "tiny"))  # so that compiling is not timed
        costs = {}
        for log in logs:
            seconds, gib = costs[log.name] = measure(command, log)
            print(f"{command:11} {log.name:7} {seconds:6.1f} s  {gib:5.2f} GiB", flush=True)
        if {"2.5M", "25M"} <= costs.keys():
            slower, larger = np.divide(costs["25M"], costs["2.5M"])
            print(f"{command:11} growth  {slower:6.1f} ×  {larger:5.2f} ×", flush=True)


if __name__ == "__main__":
    main()
