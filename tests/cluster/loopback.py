import logging
from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def local_client(**workers):
    """A client of a quiet cluster that listens on loopback alone."""
    with (
        LocalCluster(
            **workers,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
