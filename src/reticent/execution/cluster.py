"""Shards that live on the workers of a Dask cluster.

Nothing is scattered. Arguments and shards alike are the results of tasks, so the scheduler can
compute again whatever a lost worker held. Dask starts its workers with BLAS on one thread, so they
round as one machine does.
"""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Concatenate, ParamSpec, TypeVar
from uuid import uuid4

from reticent.execution.shards import Shards, add, in_runs
from reticent.execution.threads import blocks

P = ParamSpec("P")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)

WAYS = 32
"""How many ways a piece is cut in one step of an exchange. A step takes this many tasks a piece."""


@dataclass(frozen=True, eq=False)
class ClusterShards(Shards[T_co]):
    client: Any
    futures: Sequence[Any]

    @staticmethod
    def of(client: Any, pieces: Sequence[R]) -> "ClusterShards[R]":
        return ClusterShards(client, [_sent(client, _unpacked, piece) for piece in pieces])

    def map(
        self, function: Callable[Concatenate[T_co, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> "ClusterShards[R]":
        call = _sent(self.client, bytes, (function, args, kwargs))
        return self._each(function, _apply, self.futures, [call] * len(self.futures))

    def sum(
        self, function: Callable[Concatenate[T_co, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        def add_run(run: Iterable[Any]) -> Any:
            return self.client.submit(_added, *run, pure=False)

        total = in_runs(add_run, self.map(function, *args, **kwargs).futures, len(self.futures))
        result: R = total.result().value
        return result

    def gather(
        self, function: Callable[Concatenate[T_co, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> list[R]:
        return [
            held.value for held in self.client.gather(self.map(function, *args, **kwargs).futures)
        ]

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
            for band in blocks(len(homes), -(-len(homes) // WAYS)):
                chosen = pieces.map(select, homes[band])
                many = len(homes[band]) > 1
                yield from route(chosen._joined(join, WAYS) if many else chosen, homes[band])

        return ClusterShards(self.client, list(route(self, range(count))))

    def _joined(self, join: Callable[[list[Any]], R], size: int) -> "ClusterShards[R]":
        runs = [list(self.futures[run]) for run in blocks(len(self.futures), size)]
        return self._each(join, _join, runs, [join] * len(runs))

    def _each(self, label: object, task: object, *columns: Sequence[Any]) -> "ClusterShards[Any]":
        name = f"{getattr(label, '__name__', 'step').strip('_')}-{uuid4().hex}"
        keys = [(name, at) for at in range(len(columns[0]))]
        return ClusterShards(self.client, self.client.map(task, *columns, key=keys))


@dataclass(frozen=True, eq=False)
class _Held:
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


def _unpacked(packed: bytes) -> _Held:
    return _Held(pickle.loads(packed))


def _apply(piece: _Held, call: bytes) -> _Held:
    function, args, kwargs = pickle.loads(call)
    return _Held(function(piece.value, *args, **kwargs))


def _pair(piece: _Held, other: bytes) -> _Held:
    return _Held((piece.value, pickle.loads(other)))


def _join(run: list[_Held], join: Callable[[list[Any]], Any]) -> _Held:
    return _Held(join([piece.value for piece in run]))


def _added(*run: _Held) -> _Held:
    return _Held(reduce(add, (piece.value for piece in run)))
