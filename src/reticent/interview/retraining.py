"""The `reticent train` command that makes a model again, for messages that advise a change."""

import shlex

from reticent.interview.parts import ModelParts
from reticent.interview.private.flags import REFUSED
from reticent.interview.settings import Settings
from reticent.options import flag

SUGGESTED_EPSILON = 8


def train_command(parts: ModelParts, output: str, **changes: object) -> str:
    """The command for a model's stored settings, with some of them changed.

    A model does not store its inputs, so `DATA` stands for the ratings and the flags that read
    them. With an `epsilon`, the settings that private training refuses are left out.
    """
    settings = parts.settings.replace(**changes)
    defaults = Settings(method=settings.method).resolved(parts.schema)
    stated = {
        name: value
        for name, value in settings.stored().items()
        if value != getattr(defaults, name, None)
    }
    if settings.method != Settings().method:
        stated = {"method": settings.method} | stated
    if "per_screen" in stated:  # it would change the default number of screens
        stated["questions"] = settings.questions
    if not settings.protect:
        stated.pop("max_auc", None)
    if settings.epsilon is not None:
        stated = {name: value for name, value in stated.items() if name not in REFUSED}
    flags = [word for name, value in stated.items() for word in _words(name, value)]
    return shlex.join(["reticent", "train", "DATA", *flags, "-o", output])


def private_command(parts: ModelParts, epsilon: float = SUGGESTED_EPSILON) -> str:
    """The command that trains the same interview with differential privacy."""
    return train_command(parts, "private.reticent", epsilon=epsilon)


def _words(name: str, value: object) -> list[str]:
    if value is True:
        return [flag(name)]
    if isinstance(value, tuple):
        return [word for entry in value for word in (flag(name), entry)]
    if isinstance(value, float):
        return [flag(name), repr(value).removesuffix(".0")]
    return [flag(name), str(value)]
