"""Bring an older model file up to the newest format, a step at a time."""

import json
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from reticent.arrays import Array
from reticent.interview.methods import METHODS

Contents: TypeAlias = tuple[dict[str, Any], dict[str, Array]]


def migrated(header: dict[str, Any], arrays: dict[str, Array], format: int) -> Contents:
    for start, step in _STEPS.items():
        if format <= start:
            header, arrays = step(header, arrays)
    return header, arrays


def _from_format_1(header: dict[str, Any], arrays: dict[str, Array]) -> Contents:
    """It had no config and no opening, and left the length to the defaults of its day."""
    settings = header["recipe"]
    scale = header["scale"]
    config = import_module(f"{METHODS[settings['method']].module}.config").FORMAT_1
    tree = settings["method"] in ("treemulti", "fmf", "treemean", "treesingle")
    per_screen = settings["per_screen"] or (6 if scale["low"] == scale["high"] and not tree else 1)
    questions = settings["questions"] or (6 if tree else 10 if per_screen == 1 else 3)
    # It doesn't say which items are sensitive, and its budget doesn't cover favourites.
    listed = np.ones(len(json.loads(arrays["items"].tobytes())["ids"]), bool)
    listed &= not (settings["protect"] or settings["sensitive"])
    searchable = np.flatnonzero(listed & (arrays.get("available", listed) != 0))
    opening: dict[str, Array] = {
        "searchable": searchable,
        "memberships": np.empty((0, 2), np.int32),
    }
    if settings["method"] != "mixture":
        opening |= _no_associations(arrays["method.exposures"].shape[1:])
    return {
        "id": header["id"],
        "settings": settings | {"questions": questions, "per_screen": per_screen},
        "config": config.model_dump(by_alias=True),
        "scale": scale,
        "attributes": header["attributes"],
        "categories": [],
        "offered": [],
        "max_unseen": None,
    }, arrays | opening


def _no_associations(targets: tuple[int, ...]) -> dict[str, Array]:
    rows = np.empty((0, 0), np.int32)
    figures = np.empty((0, 0), np.float32)
    tables: dict[str, Array] = {"raised": rows, "lowered": rows, "sources": rows.ravel()}
    tables |= {"rises": figures, "similarities": figures, "shifts": figures.reshape(0, *targets)}
    return {f"method.{name}": table for name, table in tables.items()}


_STEPS: dict[int, Callable[..., Contents]] = {1: _from_format_1}
