"""Training on a local Dask cluster: the bytes that move, the driver's memory, and the model.

Usage: python benchmarks/cluster.py CACHE [SHAPE [METHOD ...]]

CACHE and SHAPE are those of scale.py. The driver, the scheduler and each of two workers have a
process of their own.
"""

import logging
import pickle
import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from distributed import Client, LocalCluster
from scale import cached_log
from yardstick import in_new_process, peak_gib

import reticent
from reticent.data.cluster import ClusterShards
from reticent.interview import train as training
from reticent.interview.model import parts_of

MB = 1e6


def trained(method, read, **options):
    logging.disable()
    start = time.perf_counter()
    model = reticent.train(read(), method=method, **options)
    return parts_of(model).interviewer.arrays(), time.perf_counter() - start, peak_gib()


def on_one_machine(log, method):
    return trained(method, lambda: reticent.read(log))


def on_cluster(log, method, address):
    """Also the bytes (sent, received) of each round, and of all that the workers sent out."""
    rounds, sent, reading = [], [], []

    def counted(name):
        def call(shards, *arguments, step=getattr(ClusterShards, name)):  # noqa: B008
            result = step(shards, *arguments)
            if name == "map":
                sent.append(len(pickle.dumps(arguments)))
            else:
                rounds.append((sum(sent), len(pickle.dumps(result))))
                sent.clear()
            return result

        return patch.object(ClusterShards, name, call)

    def moved():
        totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        return sum(totals.values())

    def after_reading(*arguments, fit=training.fit_exact):
        reading.extend([moved(), sum(received for _, received in rounds)])
        rounds.clear()
        return fit(*arguments)

    with (
        Client(address) as client,
        counted("map"),
        counted("sum"),
        counted("gather"),
        patch.object(training, "fit_exact", after_reading),
    ):
        result = trained(method, lambda: log, client=client)
        return *result, np.array(rounds), *reading, moved() - reading[0]


def report(log, method):
    local, local_seconds, local_gib = in_new_process(on_one_machine, log, method)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    ) as cluster:
        arrays, seconds, gib, rounds, exchanged, ids, summed = in_new_process(
            on_cluster, log, method, cluster.scheduler_address
        )
    gap = max(np.abs(arrays[name] * 1.0 - local[name]).max(initial=0) for name in local)
    print(f"{method} on {log.name}: the largest difference from the local model is {gap:g}")
    print(f"  {seconds:.0f} s, which is {seconds / local_seconds:.2f} of one machine's time")
    print(f"  driver {gib:.2f} GiB, and {local_gib:.2f} GiB on one machine")
    print(f"  reading: workers sent {exchanged / MB:,.0f} MB, {ids / MB:.1f} MB to the driver")
    print(f"  training: {len(rounds)} rounds, in which workers sent {summed / MB:,.0f} MB")
    for way, sizes in zip(("from", "to"), rounds.T / MB, strict=True):
        print(
            f"  MB {way} the driver per round: median {np.median(sizes):.2f}, "
            f"most {sizes.max():.1f}, total {sizes.sum():.0f}",
            flush=True,
        )


if __name__ == "__main__":
    log = cached_log(Path(sys.argv[1]), next(iter(sys.argv[2:]), "2.5M"))
    for method in sys.argv[3:] or ["treemulti", "mixture"]:
        report(log, method)
