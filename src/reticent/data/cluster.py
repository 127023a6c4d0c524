"""Shards that live on the workers of a Dask cluster, and how to reach that cluster.

Nothing is scattered. Arguments and shards alike are the results of tasks, so the scheduler can
compute again whatever a lost worker held. Dask starts its workers with BLAS on one thread, so they
round as one machine does.
"""

import asyncio
import logging
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from typing import Any
from uuid import uuid4

from reticent.data.shards import R, Shards, T_co, Ts, add_all, tree_reduce
from reticent.errors import ReticentError, listing
from reticent.extras import require_extra
from reticent.threads import blocks

FAN_OUT = 32
"""How many ways a piece is cut in one step of an exchange. A step takes this many tasks a piece."""
CONNECT_SECONDS = 4
WORKER_SECONDS = 10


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


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of a scheduler that is already running."""
    require_extra("dask", "distributed")
    import distributed

    dask: Any = distributed  # its client has no type annotations
    if not address.strip():  # Dask would start a cluster of its own
        raise ReticentError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    try:
        asyncio.run(_ping(dask, address))
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError, MemoryError) as error:
        cause = "no scheduler answered"
        if not isinstance(error, OSError | MemoryError):  # another server's reply reads as a size
            cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise ReticentError(
            f"Can't reach a Dask scheduler at {address!r}: {cause}. "
            "Check that it is running, and give the address that it printed."
        ) from error
    # It would log tracebacks for a lost scheduler, which `working` puts in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with client:
        yield client


@contextmanager
def working(client: Any) -> Iterator[None]:
    """Check that the cluster can train, and put whatever goes wrong with it in one line."""
    require_extra("dask", "distributed")
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError

    if not isinstance(client, Client) or client.asynchronous:
        raise ReticentError("client must be a dask.distributed.Client that is not asynchronous.")
    if client.status != "running":
        raise ReticentError(f"The Dask client is {client.status}. Connect a new one.")
    try:
        _check_workers(client)
        yield
    except KilledWorker as error:
        raise ReticentError(
            "One task ended every worker that tried it, most likely for lack of memory. "
            "Give the workers more, or write the ratings in smaller Parquet parts."
        ) from error
    except (CancelledError, ClosedClientError, OSError) as error:
        raise ReticentError(
            f"The Dask scheduler went away, or cancelled the work ({type(error).__name__}). "
            "See its log, and train again."
        ) from error


async def _ping(dask: Any, address: str) -> None:
    """A client would wait for ever on a port that accepts connections and says nothing."""
    security = dask.Security().get_connection_args("client")
    async with (
        asyncio.timeout(CONNECT_SECONDS),
        dask.rpc(address, connection_args=security) as peer,
    ):
        await peer.identity()


def _check_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise ReticentError(
            f"The Dask cluster had no worker for {WORKER_SECONDS} seconds. Start some first."
        ) from None
    wanted = version("reticent")
    try:
        found = client.run(version, "reticent")
    except PackageNotFoundError:
        found = {"some of them": None}
    if others := [worker for worker, theirs in found.items() if theirs != wanted]:
        raise ReticentError(f"Install Reticent {wanted} on these workers: {listing(others)}.")
