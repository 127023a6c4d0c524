"""Learn a new user's taste in a few questions, and limit what ratings give away."""

from importlib import import_module
from typing import TYPE_CHECKING

from reticent.errors import ReticentError

if TYPE_CHECKING:
    from reticent.auditing.audit import audit
    from reticent.auditing.report import write_report
    from reticent.data.dataset import Dataset
    from reticent.interview.evaluation.evaluate import evaluate
    from reticent.interview.model import Model, load
    from reticent.interview.session import Session
    from reticent.interview.train import train
    from reticent.privacy.synthesis.synthesize import synthesize
    from reticent.reading import read
    from reticent.release.protect import protect
    from reticent.straddlers.guard import Guard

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
    "Guard": "straddlers.guard",
    "Model": "interview.model",
    "Session": "interview.session",
    "audit": "auditing.audit",
    "evaluate": "interview.evaluation.evaluate",
    "load": "interview.model",
    "protect": "release.protect",
    "read": "reading",
    "synthesize": "privacy.synthesis.synthesize",
    "train": "interview.train",
    "write_report": "auditing.report",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("reticent")
    if name not in _MODULES:
        raise AttributeError(f"module 'reticent' has no attribute {name!r}")
    return getattr(import_module(f"reticent.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
