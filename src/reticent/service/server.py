"""Run the app on uvicorn."""

import errno
import os
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reticent.errors import ReticentError
from reticent.extras import require_extra
from reticent.interview.model import Model, load


def serve(
    source: Model | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    reload: bool = False,
    metrics: bool = False,
    announce: Callable[[str, Model], object],
    **options: Any,
) -> None:
    """Serve until interrupted. `announce` gets the page's address, and `create_app` the options."""
    require_extra("serve", "fastapi", "uvicorn", "httptools", *["prometheus_client"] * metrics)
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    from reticent.service.connections import SHUTDOWN_SECONDS, TimedConnection
    from reticent.service.reloading import stamp_of
    from reticent.service.worker import Worker

    watched = (source, stamp_of(source)) if reload and isinstance(source, Path) else None
    model = source if isinstance(source, Model) else load(source)
    worker = Worker(model, options, watched, metrics)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if metrics:  # prometheus_client reads this when it is imported
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory())
        # Made here even for workers, so that a bad option is one error and not a loop of restarts.
        app = worker.start() if workers == 1 else worker.app_for(model)
        config = uvicorn.Config(
            app if workers == 1 else worker.start,
            factory=workers > 1,
            workers=workers,
            http=TimedConnection,
            log_level="error",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=SHUTDOWN_SECONDS + 3,
        )
        listener = stack.enter_context(_listen(host, port))
        announce(
            f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/", model
        )
        if workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, [listener]).run()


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
