"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, and cache the result if that is possible.

    Kernels release the GIL and start no threads of their own. Callers spread blocks of work over
    `reticent.threads`, so the result never depends on the number of threads.
    They prefer loops to array expressions, each of which adds up to seconds to a first run.
    """
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}
    )
    with suppress(RuntimeError):  # a read-only install with no writable home has nowhere to cache
        compiled._cache = _OptionalCache(function)  # as `cache=True` does with numba's own class
    return cast("Callable[P, R]", compiled)


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so a full disk or a damaged file must not end the run."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # damaged bytes can raise almost anything
            self._forget()
            return None

    def save_overload(self, *arguments: Any) -> None:
        try:
            super().save_overload(*arguments)
        except Exception:
            self._forget()  # the index is written first, and may now point at an older kernel

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()
