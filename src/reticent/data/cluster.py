"""Shards that live on the workers of a Dask cluster.

Nothing is scattered. Arguments and shards alike are the results of tasks, so the scheduler can
compute again whatever a lost worker held. Dask starts its workers with BLAS on one thread, so they
round as one machine does.
"""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import uuid4

from reticent.data.shards import R, Shards, T_co, Ts, add_all, tree_reduce
from reticent.threads import blocks

FAN_OUT = 32
"""How many ways a piece is cut in one step of an exchange. A step takes this many tasks a piece."""


@dataclass(frozen=True, eq=False)
class ClusterShards(Shards[T_co]):
    client: Any
    futures: Sequence[Any]

    @staticmethod
    def of(client: Any, pieces: Sequence[R]) -> "ClusterShards[R]":
        return ClusterShards(client, [_sent(client, _unpacked, piece) for piece in pieces])

    def map(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> "ClusterShards[R]":
        call = _sent(self.client, bytes, (function, args))
        return self._each(function, _apply, self.futures, [call] * len(self.futures))

    def sum(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> R:
        def add_run(run: Iterable[Any]) -> Any:
            return self.client.submit(_join, add_all, *run, pure=False)

        futures = self.map(function, *args).futures
        total: R = tree_reduce(add_run, futures, len(futures)).result().value
        return total

    def gather(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> list[R]:
        return [sized.value for sized in self.client.gather(self.map(function, *args).futures)]

    def paired(self, others: Sequence[R]) -> "ClusterShards[tuple[T_co, R]]":
        sent = [_sent(self.client, bytes, other) for other in others]
        return self._each(_pair, _pair, self.futures, sent)

    def exchanged(
        self, count: int, select: Callable[[Any, range], Any], join: Callable[[list[Any]], Any]
    ) -> "ClusterShards[T_co]":
        """`count` new shards. Each joins, in shard order, what `select` finds for its number.

        Cutting every piece for every home at once would take pieces × homes tasks.
        """

        def route(pieces: ClusterShards[Any], homes: range) -> Iterator[Any]:
            if len(homes) == 1:
                yield from pieces._joined(join, len(pieces.futures)).futures
                return
            for band in blocks(len(homes), -(-len(homes) // FAN_OUT)):
                chosen = pieces.map(select, homes[band])
                many = len(homes[band]) > 1
                yield from route(chosen._joined(join, FAN_OUT) if many else chosen, homes[band])

        return ClusterShards(self.client, list(route(self, range(count))))

    def _joined(self, join: Callable[[list[Any]], R], size: int) -> "ClusterShards[R]":
        # Older releases of Dask don't look for futures inside a list that is given to `map`.
        runs = (self.futures[run] for run in blocks(len(self.futures), size))
        joined = [self.client.submit(_join, join, *run, pure=False) for run in runs]
        return ClusterShards(self.client, joined)

    def _each(self, label: object, task: object, *columns: Sequence[Any]) -> "ClusterShards[Any]":
        name = f"{getattr(label, '__name__', 'step').strip('_')}-{uuid4().hex}"
        keys = [(name, at) for at in range(len(columns[0]))]
        return ClusterShards(self.client, self.client.map(task, *columns, key=keys))


@dataclass(frozen=True, eq=False)
class _Sized:
    """Dask takes a dataclass for a few bytes, and would move the ratings to the arguments."""

    value: Any

    @cached_property
    def _bytes(self) -> int:
        buffers: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(self.value, protocol=5, buffer_callback=buffers.append)
        return len(rest) + sum(buffer.raw().nbytes for buffer in buffers)

    def __sizeof__(self) -> int:
        return self._bytes


def _sent(client: Any, task: Callable[[bytes], object], value: object) -> Any:
    """One copy goes to the scheduler, and the workers fetch it from each other."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(task, pickle.dumps(value), key=f"send-{uuid4().hex}")


def _unpacked(packed: bytes) -> _Sized:
    return _Sized(pickle.loads(packed))


def _apply(piece: _Sized, call: bytes) -> _Sized:
    function, args = pickle.loads(call)
    return _Sized(function(piece.value, *args))


def _pair(piece: _Sized, other: bytes) -> _Sized:
    return _Sized((piece.value, pickle.loads(other)))


def _join(join: Callable[[list[Any]], Any], *run: _Sized) -> _Sized:
    return _Sized(join([piece.value for piece in run]))
