"""Put the ratings in shards, on this machine or on a Dask cluster."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from reticent.arrays import Ints
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.train_set import ShardedDataset
from reticent.errors import ReticentError
from reticent.files import PathLike

if TYPE_CHECKING:
    from distributed import Client

    from reticent.reading.distributed import UserShard
    from reticent.reading.options import ReadOptions


@contextmanager
def sharded(
    data: Dataset | PathLike, client: "Client | None", read_options: Mapping[str, Any] | None
) -> Iterator[ShardedDataset]:
    """Put the ratings in shards, here or on a Dask cluster. Nothing after this knows which."""
    if client is not None:
        from reticent.reading.options import ReadOptions

        with on_cluster(client, data, ReadOptions.named(read_options or {})) as sharded_data:
            for sentence in sharded_data.data.notes:
                logging.getLogger("reticent").warning(sentence)
            yield sharded_data
    elif isinstance(data, Dataset) and read_options is None:
        yield ShardedDataset.of(data)
    else:
        raise ReticentError(
            "Give the Dataset that reticent.read(...) returns. A path and read_options need client."
        )


@contextmanager
def on_cluster(client: "Client", path: object, options: "ReadOptions") -> Iterator[ShardedDataset]:
    """Have the workers read a Parquet table. Within the block, their failures are our errors."""
    from reticent.data.cluster import working
    from reticent.reading.distributed import read_distributed

    with working(client):
        read = read_distributed(client, path, options)
        rows = np.split(np.arange(len(read.known.users)), np.cumsum(read.sizes))[:-1]
        yield ShardedDataset(read.known, read.shards.map(_keyed), rows)


def _keyed(users: "UserShard") -> tuple[Ints, Ratings]:
    return users.keys, users.ratings
