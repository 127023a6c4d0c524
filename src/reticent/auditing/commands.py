"""The commands that findings suggest, merged so that one does not undo another."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from reticent.auditing.settings import AuditSettings, flag
from reticent.straddlers.crossings import WIDTH

SYNTHETIC_COPY = "For a guarantee, hand over a synthetic copy: reticent synthesize."
FIRST_EPSILON = 8
_OUTPUTS = {
    "protect": "-o release.csv --key key.csv",
    "synthesize": "-o copy.csv",
    "train": "-o model.reticent",
    "stats": "--count",
}


@dataclass(frozen=True)
class Advice:
    """A command, and the arguments that a finding asks of it, by their Python names."""

    command: Literal["protect", "synthesize", "train", "stats"]
    arguments: Mapping[str, Any] = field(default_factory=dict)


def cut_bridges(settings: AuditSettings) -> Advice:
    """With the audit's own settings, so that `protect` sees the same bridges."""
    arguments: dict[str, Any] = {"min_crowd": settings.crowd}
    if settings.domain_column:
        arguments["domain_column"] = settings.domain_column
    if settings.width != WIDTH:
        arguments["width"] = settings.width
    return Advice("protect", arguments)


def command_lines(advice: Iterable[Advice]) -> dict[str, str]:
    """One line for each command, which does what all of the advice asks of it."""
    merged: dict[str, dict[str, Any]] = {}
    for each in advice:
        arguments = merged.setdefault(each.command, {})
        for name, value in each.arguments.items():
            arguments[name] = _stricter(arguments.get(name, value), value)
    return {command: _line(command, arguments) for command, arguments in merged.items()}


def _stricter(first: Any, second: Any) -> Any:
    """Lists of names are joined, and of two upper limits the lower is kept."""
    if isinstance(first, tuple):
        return tuple(dict.fromkeys([*first, *second]))
    return min(first, second)


def _line(command: str, arguments: Mapping[str, Any]) -> str:
    words = ["reticent", command, "DATA"]
    for name, value in arguments.items():
        words += [flag(name), _text(value)]
    return f"{shlex.join(words)} {_OUTPUTS[command]}"


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return f"{value:g}" if isinstance(value, float) else str(value)
