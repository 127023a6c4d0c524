"""Run the app on uvicorn, and keep its model and its stock current."""

import errno
import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reticent.errors import ReticentError
from reticent.extras import require_extra
from reticent.interview.model import Model, load
from reticent.service.boundary import check_private, limited

_log = logging.getLogger("reticent")


def serve(
    path: Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    reload: bool = False,
    metrics: bool = False,
    available: str | None = None,
    allow_exact: bool = False,
    announce: Callable[[str, Model], object],
    **options: Any,
) -> None:
    """Serve until interrupted. `announce` gets the address, and `create_app` the options."""
    require_extra("serve", "fastapi", "uvicorn", "httptools", *["prometheus_client"] * metrics)
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    from reticent.service.worker import SHUTDOWN_SECONDS, TimedConnection, Watcher, Worker

    watcher = Watcher([path] if available is None else [path, Path(available)])
    inputs = Inputs(path, available, allow_exact, metrics)
    options["allow_exact"] = allow_exact
    worker = Worker(options, metrics)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if metrics:  # prometheus_client reads this when it is imported
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory())
        # Several workers read a copy of the last good model, so one that restarts joins the rest.
        copy = Path(stack.enter_context(TemporaryDirectory()), "model") if workers > 1 else None

        def publish(model: Model) -> None:
            worker.switch_to(model)  # here first, so that a fault is one error and no worker's
            if copy:
                model.save(copy)

        publish(inputs.stocked())
        config = uvicorn.Config(
            partial(Worker(options, metrics).follow, copy) if copy else worker.asgi_app,
            factory=True,
            workers=workers,
            http=TimedConnection,
            log_level="error",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=SHUTDOWN_SECONDS + 3,
        )
        listener = stack.enter_context(_listen(host, port))
        shown_host = f"[{host}]" if ":" in host else host
        announce(f"http://{shown_host}:{listener.getsockname()[1]}/", inputs.stocked())
        if reload:
            watcher.start(partial(inputs.reload, publish))
        if copy:
            Multiprocess(config, [listener]).run()
        else:
            uvicorn.Server(config).run([listener])


class Inputs:
    """The model and the list of available items, each as it last was when it could be served."""

    def __init__(self, path: Path, available: str | None, allow_exact: bool, metrics: bool) -> None:
        self._path = path
        self._available = available
        self._allow_exact = allow_exact
        self._metrics = metrics
        self._model = self._read_model()
        self._stock = self._read_stock()

    def stocked(self) -> Model:
        return limited(self._model, self._stock)

    def reload(self, publish: Callable[[Model], None]) -> None:
        """Take up whichever file is sound: a broken model must not keep sold-out items on offer."""
        new_model = self._model
        new_stock = self._stock
        with self._keeping("the old model"):
            new_model = self._read_model()
        with self._keeping("the old list of available items"):
            new_stock = self._read_stock()

        attempts = [(new_model, new_stock), (self._model, new_stock)]
        for model, stock in dict.fromkeys(attempts):
            if model is self._model and stock == self._stock:
                return
            with self._keeping("what was being served"):
                publish(limited(model, stock))
                self._model = model
                self._stock = stock
                _log.warning("Now serving model %s from %s.", model.id, self._path)
                return

    def _read_model(self) -> Model:
        model = load(self._path)
        check_private(model, self._allow_exact)
        return model

    def _read_stock(self) -> tuple[str, ...] | None:
        if self._available is None:
            return None
        from reticent.reading.lists import read_item_list

        return tuple(read_item_list(self._available))

    @contextmanager
    def _keeping(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # whatever is wrong with the new file, the old one still works
            _log.warning("Kept %s, since the new file can't be served. %s", what, error)
            if self._metrics:
                from reticent.service.metrics import FAILED_RELOADS

                FAILED_RELOADS.inc()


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
