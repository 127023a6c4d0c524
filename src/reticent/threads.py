"""Threads whose number never changes a result."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from reticent.errors import ReticentError

T = TypeVar("T")
R = TypeVar("R")

_WORKER_NAME = "reticent-worker"


def thread_count() -> int:
    """RETICENT_THREADS, or else the cores that this process may use."""
    if stated := os.environ.get("RETICENT_THREADS"):
        if not stated.isdecimal() or int(stated) < 1:
            raise ReticentError(f"RETICENT_THREADS is {stated!r}. Set it to 1 or more.")
        return int(stated)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order(function: Callable[[T], R], pieces: Iterable[T]) -> Iterator[R]:
    """Map on threads and yield in order, with few enough pieces in flight to bound memory."""
    threads = thread_count()
    if threads == 1 or threading.current_thread().name.startswith(_WORKER_NAME):
        yield from map(function, pieces)
        return
    running: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads, _WORKER_NAME)
    try:
        for piece in pieces:
            running.append(pool.submit(function, piece))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def blocks(count: int, size: int) -> list[slice]:
    """Cut range(count) into consecutive slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread, since their rounding depends on how many they use.

    Apple's Accelerate is beyond threadpoolctl's reach, and is left as it is.
    """
    import scipy.linalg  # noqa: F401  (a library is only limited once it is loaded)

    pools = _thread_pools(len(sys.modules))
    # Some libraries have a limit per process, and others one per thread.
    with _PROCESS_LIMIT.held(pools), pools.limit(limits=1):
        yield


class _SharedLimit:
    """One thread for the process's BLAS, from the first of any overlapping jobs to the last.

    threadpoolctl lets only the thread that set this limit lift it, and the job that came first may
    be long gone. So a thread of its own does both.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs = 0
        self._undo = ExitStack()

    @contextmanager
    def held(self, pools: Any) -> Iterator[None]:
        with self._lock:
            if not self._jobs:
                owner = self._undo.enter_context(ThreadPoolExecutor(1, "reticent-blas"))
                limit = owner.submit(pools.select(user_api="blas").limit, limits=1).result()
                self._undo.callback(owner.submit, limit.restore_original_limits)
            self._jobs += 1
        try:
            yield
        finally:
            with self._lock:
                self._jobs -= 1
                if not self._jobs:
                    self._undo.close()


_PROCESS_LIMIT = _SharedLimit()


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> Any:
    """Finding the libraries takes longer than a small fit, and only an import can add one."""
    return ThreadpoolController()
