"""The outcomes that people handed over from the page, one JSON object a line."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.reading.formats.text import text_pieces
from reticent.reading.workspace import failures_of, workspace

MAX_ENTRIES = 2400  # the longest interview that can be trained


class SharedOutcome(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    model: str
    answers: dict[str, Literal["like", "dislike", "unknown", "skip"] | float] = Field(
        max_length=MAX_ENTRIES
    )
    favourites: list[str] = Field([], max_length=MAX_ENTRIES)
    categories: list[str] = Field([], max_length=MAX_ENTRIES)
    screens: list[list[str]] = Field([], max_length=MAX_ENTRIES)
    """In the order shown. Pages of release 0.1 did not say."""

    @property
    def abandoned(self) -> list[str]:
        """The questions that were open when the person finished early."""
        return [item for screen in self.screens[-1:] for item in screen if item not in self.answers]


Outcomes: TypeAlias = PathLike | Iterable[Mapping[str, Any] | SharedOutcome]


def read_outcomes(given: Outcomes) -> list[SharedOutcome]:
    """Outcomes come from strangers' browsers, so a few bad ones are skipped, with a note."""
    if isinstance(given, str | os.PathLike):
        return _checked(str(given), _lines(given), SharedOutcome.model_validate_json)
    if isinstance(given, Iterable) and not isinstance(given, Mapping):
        return _checked("interviews", given, SharedOutcome.model_validate)
    raise ReticentError("Give interviews as a JSON Lines file, or as a list of outcomes.")


def _checked(
    name: str, entries: Iterable[Any], parse: Callable[[Any], SharedOutcome]
) -> list[SharedOutcome]:
    outcomes = []
    faults = []
    for number, entry in enumerate(entries, 1):
        if entry == "":
            continue
        try:
            outcomes.append(parse(entry))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join([*map(str, fault["loc"][:1]), fault["msg"]])
            faults.append(f"line {number:,} ({cause})")
    if len(faults) >= len(outcomes):
        raise ReticentError(
            f"{name} should hold one outcome of the page a line, such as "
            '{"model": "...", "answers": {"260": "like"}}, but '
            + (f"{faults[0]} is not one." if faults else "it is empty.")
        )
    if faults:
        logging.getLogger("reticent").warning(
            "%s: skipped %d that are not outcomes. The first is %s.", name, len(faults), faults[0]
        )
    return outcomes


def _lines(path: PathLike) -> list[str]:
    with workspace() as space, failures_of(str(path)):
        text = "".join(text_pieces(space, str(path), Path(path)))
    return [line.strip() for line in text.split("\n")]
