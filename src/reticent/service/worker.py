"""What one process of `reticent serve` runs, and how it follows changes to its files."""

import asyncio
import gc
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send
from threadpoolctl import threadpool_limits
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from reticent.interview.model import Model, load
from reticent.service.app import create_app

POLL_SECONDS = 0.5
_log = logging.getLogger("reticent")

REQUEST_SECONDS = 10
SHUTDOWN_SECONDS = 2


@dataclass
class Worker:
    """An ASGI app whose model can be swapped. A request ends on the model that it began with."""

    options: dict[str, Any]
    """Those of `create_app`."""
    metrics: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)

    def switch_to(self, model: Model) -> None:
        self._app = create_app(model, **self.options)
        if self.metrics:
            from reticent.service.metrics import LOADED

            LOADED.labels(model.id).set_to_current_time()
        # Frozen objects are spared full collections, which would walk all of numba and FastAPI.
        gc.unfreeze()
        gc.collect()
        gc.freeze()

    def asgi_app(self) -> ASGIApp:
        threadpool_limits(1)  # a step's products are too small to share out
        if not self.metrics:
            return self
        from reticent.service.metrics import Metered

        return Metered(self)

    def follow(self, path: Path) -> ASGIApp:
        """Start one of several workers, on the file that their supervisor keeps current."""
        watcher = Watcher([path])
        self.switch_to(load(path))
        watcher.start(lambda: self.switch_to(load(path)))
        return self.asgi_app()


class Watcher:
    """Notices that files have changed. Make it before they are read, so that none is missed."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._handled = self._stamps()

    def start(self, on_change: Callable[[], None]) -> None:
        Thread(target=self._watch, args=[on_change], daemon=True).start()

    def _watch(self, on_change: Callable[[], None]) -> None:
        previous = self._handled
        while True:
            time.sleep(POLL_SECONDS)
            current = self._stamps()
            settled = current == previous  # a file that is being copied changes between two looks
            previous = current
            if settled and current != self._handled:
                self._handled = current
                try:
                    on_change()
                except Exception as error:  # the next change may mend it
                    _log.warning("Could not follow a change of %s. %s", self._paths[0], error)

    def _stamps(self) -> list[tuple[int, int, int] | None]:
        return [_stamp(path) for path in self._paths]


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """What changes when a file is rewritten, replaced or linked anew. None if it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


class TimedConnection(HttpToolsProtocol):
    """Drops a client that takes too long to send a request, or stops reading a response.

    On its own, uvicorn would wait for ever.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._note_progress()
        self._timer = self.loop.call_later(REQUEST_SECONDS, self._drop_if_stalled)

    def on_response_complete(self) -> None:
        self._note_progress()
        super().on_response_complete()

    def shutdown(self) -> None:
        # The request then ends as if its client had left, which is not an error to log.
        self.loop.call_later(SHUTDOWN_SECONDS, self.transport.abort)
        super().shutdown()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _note_progress(self) -> None:
        self._due = self.loop.time() + REQUEST_SECONDS
        self._unsent = self.transport.get_write_buffer_size()

    def _drop_if_stalled(self) -> None:
        if self.transport.get_write_buffer_size() < self._unsent:  # a slow download
            self._note_progress()
        if self.loop.time() < self._due:
            self._timer = self.loop.call_at(self._due, self._drop_if_stalled)
        else:
            self.transport.abort()
