"""Bring the header of an older model file up to the newest format, a step at a time."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from reticent.interview.methods import METHODS

Header = dict[str, Any]


def migrated(header: Header, format: int) -> Header:
    for start, step in _STEPS.items():
        if format <= start:
            header = step(header)
    return header


def _from_format_1(header: Header) -> Header:
    """It stored no config, and left the length of the interview to the defaults of its day."""
    settings, scale = header["recipe"], header["scale"]
    config = import_module(f"{METHODS[settings['method']].module}.config").FORMAT_1
    tree = settings["method"] in ("treemulti", "fmf", "treemean", "treesingle")
    per_screen = settings["per_screen"] or (6 if scale["low"] == scale["high"] and not tree else 1)
    questions = settings["questions"] or (6 if tree else 10 if per_screen == 1 else 3)
    return {
        "id": header["id"],
        "settings": settings | {"questions": questions, "per_screen": per_screen},
        "config": config.model_dump(),
        "scale": scale,
        "attributes": header["attributes"],
    }


_STEPS: dict[int, Callable[[Header], Header]] = {1: _from_format_1}
