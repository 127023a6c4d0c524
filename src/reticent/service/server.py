"""Run the app on uvicorn."""

import errno
import gc
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from reticent.errors import ReticentError
from reticent.extras import require_extra
from reticent.interview.model import Model

if TYPE_CHECKING:
    from fastapi import FastAPI


def serve(
    model: Model,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    announce: Callable[[str], object] = print,
    **options: Any,
) -> None:
    """Serve until interrupted. `announce` gets the page's address, and `create_app` the options."""
    require_extra("serve", "fastapi", "uvicorn")
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    # Made here even for workers, so that a bad option is one error and not a loop of restarts.
    app = _app(model, options)
    config = uvicorn.Config(
        app if workers == 1 else partial(_app, model, options),
        factory=workers > 1,
        workers=workers,
        log_level="error",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        if workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, [listener]).run()


def _app(model: Model, options: dict[str, Any]) -> "FastAPI":
    from reticent.service.app import create_app

    threadpool_limits(1)  # a step's products are too small to share out
    app = create_app(model, **options)
    gc.freeze()  # or every full collection would walk through all of numba and FastAPI
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise ReticentError(f"Port {port} is in use. Choose another with --port.") from None
        raise ReticentError(
            f"Can't listen on {host!r:.60}, port {port}: {error}. Check --host and --port."
        ) from None
    # Connections inherit this. Without it, each response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
