"""Reaching a Dask cluster, and what its failures mean to a user."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from reticent.errors import ReticentError, listing
from reticent.extras import require_extra

CONNECT_SECONDS = 4
WORKER_SECONDS = 10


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
