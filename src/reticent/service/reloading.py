"""Swap the app for a new one when its model file is replaced."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from starlette.types import ASGIApp, Receive, Scope, Send

from reticent.interview.model import Model, load

POLL_SECONDS = 0.5

Stamp: TypeAlias = tuple[int, int, int] | None


def stamp_of(path: Path) -> Stamp:
    """What changes when a file is rewritten, replaced or linked anew. None if it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


@dataclass
class Reloading:
    """An ASGI app. A request that has begun ends on the app that it began with."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)

    def watch(
        self,
        path: Path,
        stamp: Stamp,
        build: Callable[[Model], ASGIApp],
        failed: Callable[[], None],
    ) -> None:
        """Run for ever, in a thread. `stamp` is the file's from before the first model was read."""
        log, previous = logging.getLogger("reticent"), stamp
        while True:
            time.sleep(POLL_SECONDS)
            # A file that is still being copied changes between two looks.
            if (current := stamp_of(path)) == previous != stamp:
                stamp = current
                try:
                    self.app = build(model := load(path))
                except Exception as error:  # whatever is wrong with it, the old model still works
                    log.warning("Kept the old model, since the new one can't be served. %s", error)
                    failed()
                else:
                    log.warning("Now serving model %s from %s.", model.id, path)
            previous = current
