"""What one process of `reticent serve` runs."""

import gc
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits

from reticent.interview.model import Model
from reticent.service.app import create_app
from reticent.service.reloading import Reloading, Stamp


@dataclass(frozen=True)
class Worker:
    model: Model
    options: dict[str, Any]
    watched: tuple[Path, Stamp] | None
    metrics: bool

    def start(self) -> ASGIApp:
        threadpool_limits(1)  # a step's products are too small to share out
        app = self.app_for(self.model)
        if self.watched:
            app = Reloading(app)
            arguments = (*self.watched, self.app_for, self._count_failure)
            Thread(target=app.watch, args=arguments, daemon=True).start()
        if self.metrics:
            from reticent.service.metrics import Metered

            app = Metered(app)
        return app

    def app_for(self, model: Model) -> ASGIApp:
        app = create_app(model, **self.options)
        if self.metrics:
            from reticent.service.metrics import LOADED

            LOADED.labels(model.id).set_to_current_time()
        # Frozen objects are spared full collections, which would walk all of numba and FastAPI.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        return app

    def _count_failure(self) -> None:
        if self.metrics:
            from reticent.service.metrics import FAILED_RELOADS

            FAILED_RELOADS.inc()
