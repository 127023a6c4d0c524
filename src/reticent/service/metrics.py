"""Prometheus metrics, added up over the workers through the files of a temporary folder.

No label or value comes from what a request holds, or from who sent it.
"""

import time

from fastapi import Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.exposition import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ROUTES = {"/", "/healthz", "/v1/step", "/v1/search", "/v1/categories"}
_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)

REQUESTS = Counter("reticent_requests", "Requests answered.", ["route", "status"])
SECONDS = Histogram("reticent_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS)
FAILED_RELOADS = Counter("reticent_failed_reloads", "New files that could not be served.")
LOADED = Gauge(
    "reticent_model_loaded_timestamp_seconds",
    "When a worker last loaded this model.",
    ["model"],
    multiprocess_mode="max",
)


class Metered:
    """Middleware that counts and times requests, and answers `/metrics`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._registry = CollectorRegistry()
        MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if scope["path"] == "/metrics":
            response = Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
            return await response(scope, receive, send)
        route = scope["path"] if scope["path"] in _ROUTES else "other"
        started = time.perf_counter()

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                REQUESTS.labels(route, message["status"]).inc()
                SECONDS.labels(route).observe(time.perf_counter() - started)
            await send(message)

        return await self._app(scope, receive, counting)
