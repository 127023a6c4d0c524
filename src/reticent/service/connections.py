"""Time limits on connections. On its own, uvicorn waits for ever for the rest of a request."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

REQUEST_SECONDS = 10
SHUTDOWN_SECONDS = 2


class TimedConnection(HttpToolsProtocol):
    """Drops a client that takes too long to send a request, or stops reading a response."""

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
