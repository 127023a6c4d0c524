"""Time and memory to read a large log, beside pandas turning the same file into a sparse matrix.

Usage: python benchmarks/reading.py [RATINGS USERS ITEMS]
"""

import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import scipy.sparse as sp
from yardstick import best_seconds, in_new_process, peak_gib

import reticent


def write_log(folder, ratings, users, items):
    """Rows in random order with long-tailed items, which is the slow case for sorting."""
    rng = np.random.default_rng(0)
    log = pa.table(
        {
            "user": rng.integers(users, size=ratings),
            "item": (items * rng.random(ratings) ** 2).astype(np.int64),
            "rating": rng.integers(1, 11, size=ratings) / 2,
            "timestamp": rng.integers(10**9, 16 * 10**8, size=ratings),
        }
    )
    pyarrow.csv.write_csv(log, folder / "log.csv")
    pyarrow.parquet.write_table(log, folder / "log.parquet")


def with_pandas(path):
    """Ids as numbers, and no checks. The latest of a repeated pair wins, as in Reticent."""
    log = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    log = log.sort_values("timestamp").drop_duplicates(["user", "item"], keep="last")
    return sp.csr_array((log.rating, (pd.factorize(log.user)[0], pd.factorize(log.item)[0])))


def with_reticent(path):
    logging.disable()
    return reticent.read(path)


def measure(reader, path):
    return best_seconds(lambda: reader(path), repeats=1), peak_gib()


def main():
    size = [int(number) for number in sys.argv[1:]] or [25_000_000, 160_000, 60_000]
    print("{:,} ratings, {:,} users, {:,} items".format(*size))
    with TemporaryDirectory() as folder:
        in_new_process(write_log, Path(folder), *size)
        for path in sorted(Path(folder).iterdir()):
            seconds, gib = in_new_process(measure, with_reticent, path)
            peer_seconds, peer_gib = in_new_process(measure, with_pandas, path)
            print(
                f"{path.suffix[1:]:8} {seconds:5.1f} s ({seconds / peer_seconds:.2f} of pandas)  "
                f"{gib:.2f} GiB ({gib / peer_gib:.2f} of pandas)"
            )


if __name__ == "__main__":
    main()
