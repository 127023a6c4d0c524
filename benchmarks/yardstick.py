"""What the benchmarks share: the data, the clock, and the peer that times are ratios of."""

import multiprocessing
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from threadpoolctl import threadpool_limits

import reticent
from reticent.threads import thread_count


def real_data(name, **options):
    if "RETICENT_DATA" not in os.environ:
        sys.exit("Set RETICENT_DATA to a folder of benchmark data.")
    return reticent.read(Path(os.environ["RETICENT_DATA"]) / name, **options)


def best_seconds(job, repeats=3):
    """The fastest of several runs, so that compiling and other programs don't count."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_gib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def in_new_process(job, *arguments):
    """So that the job's memory counts towards no other's peak."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def fit_peer_als(data):
    """`implicit`'s ALS with 64 factors and 15 iterations, on as many threads as Reticent uses."""
    import scipy.sparse as sp
    from implicit.cpu.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):
        als = AlternatingLeastSquares(64, iterations=15, num_threads=thread_count(), random_state=0)
        als.fit(sp.csr_matrix(data.ratings.matrix()), show_progress=False)
    return als
