"""How every kernel is compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use and cache the result.

    Kernels release the GIL and start no threads of their own. Callers spread blocks of work over
    `reticent.threads`, so the result never depends on the number of threads.
    They prefer loops to array expressions, each of which adds up to seconds to a first run.
    """
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return cast("Callable[P, R]", numba.njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only install with no writable home has nowhere to cache
        return cast("Callable[P, R]", numba.njit(**options)(function))
