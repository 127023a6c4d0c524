"""Learn a new user's taste in a few questions, and limit what ratings give away."""

from importlib import import_module
from typing import TYPE_CHECKING

from reticent.errors import ReticentError

if TYPE_CHECKING:
    from reticent.data.dataset import Dataset
    from reticent.data.reading import read
    from reticent.defences.guard import Guard
    from reticent.interview.model import Model, load
    from reticent.interview.session import Session
    from reticent.report.audit import write_report
    from reticent.workflows.audit import audit
    from reticent.workflows.evaluate import evaluate
    from reticent.workflows.protect import protect
    from reticent.workflows.synthesize import synthesize
    from reticent.workflows.train import train

    __version__: str

__all__ = [
    "Dataset",
    "Guard",
    "Model",
    "ReticentError",
    "Session",
    "audit",
    "evaluate",
    "load",
    "protect",
    "read",
    "synthesize",
    "train",
    "write_report",
]

# Imported on first use, so that `reticent --help` does not wait for NumPy.
_MODULES = {
    "Dataset": "data.dataset",
    "Guard": "defences.guard",
    "Model": "interview.model",
    "Session": "interview.session",
    "audit": "workflows.audit",
    "evaluate": "workflows.evaluate",
    "load": "interview.model",
    "protect": "workflows.protect",
    "read": "data.reading",
    "synthesize": "workflows.synthesize",
    "train": "workflows.train",
    "write_report": "report.audit",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("reticent")
    if name not in _MODULES:
        raise AttributeError(f"module 'reticent' has no attribute {name!r}")
    return getattr(import_module(f"reticent.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
