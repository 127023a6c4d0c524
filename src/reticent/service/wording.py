"""An operator's own words for the page."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError

from reticent.errors import ReticentError, listing
from reticent.files import PathLike
from reticent.interview.model import Model, parts_of

Phrase: TypeAlias = str | dict[str, str]
Words: TypeAlias = Mapping[str, Any]
Attributes: TypeAlias = Mapping[str, Sequence[str]]
"""Each attribute's classes. A number has none."""

_EXAMPLE = '{"title": "Welcome", "labels": {"gender=F": "a woman"}}'
_PLACEHOLDER = re.compile(r"\{\w+\}")
_CODE = re.compile(r"-?[\d.]+|[A-Za-z]\d*")
_FORMS = {
    "language": (
        r"[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2}|-[0-9]{3})?",
        "a language tag, such as de or pt-BR",
    ),
    "direction": ("ltr|rtl|auto", "ltr or rtl"),
}


def read_wording(path: PathLike | None, model: Model) -> dict[str, Any]:
    """The phrases that suit the model's data, with those in the file in place of ours."""
    parts = parts_of(model)
    attributes = parts.schema.attributes
    ours = _ours("wording.json")
    if parts.schema.scale.implicit:
        ours |= _ours("wording-implicit.json")
    theirs = {} if path is None else _parsed(path)
    classes = [f"{name}={value}" for name, values in attributes.items() for value in values]
    table_keys: dict[str, Collection[str]] = {
        "labels": [*attributes, *classes],
        "units": attributes,
        "categories": parts.catalogue.categories,
    }
    for table, keys in table_keys.items():
        if isinstance(entries := theirs.get(table), dict):
            theirs[table] = _respelled(entries, keys)
    if isinstance(names := theirs.get("categories"), dict):
        # An earlier model's name for a taste cluster gives way to today's.
        earlier_first = sorted(names, key=parts.catalogue.has_category)
        theirs["categories"] = {parts.current_name(it) or it: names[it] for it in earlier_first}
    for key, phrase in theirs.items():
        if fault := _fault(key, phrase, ours) or _table_fault(key, phrase, table_keys):
            raise ReticentError(f"{path}: {key!r:.40} {fault}.")
    words: dict[str, Any] = ours | theirs
    for table, keys in table_keys.items():
        usual = {key: ours[table][key.lower()] for key in keys if key.lower() in ours[table]}
        words[table] = usual | words[table] if table in theirs else usual
    for name, values in attributes.items():
        for value in values:
            # A bare code means nothing to a visitor, so it gets no label and is never shown.
            form = words["units"].get(name, "" if _CODE.fullmatch(value) else words["meter_code"])
            if form:
                words["labels"].setdefault(
                    f"{name}={value}", form.split("|")[-1].replace("{value}", value)
                )
    return words


def unnamed(words: Words, attributes: Attributes) -> list[str]:
    """The classes that have no label, and the numbers that have no unit."""
    classes = (f"{name}={value}" for name, values in attributes.items() for value in values)
    numbers = (name for name, values in attributes.items() if not values)
    return [
        *(key for key in classes if key not in words["labels"]),
        *(name for name in numbers if name not in words["units"]),
    ]


def read_text(path: PathLike) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except OSError as error:
        raise ReticentError(f"Can't read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise ReticentError(f"Can't read {path}. Save it as UTF-8.") from None


def _ours(name: str) -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_name(name).read_bytes()))


def _respelled(entries: Mapping[str, str], keys: Collection[str]) -> dict[str, str]:
    """A key may be in any case, as everywhere else."""
    spellings = {key.strip().casefold(): key for key in keys}
    return {
        key if key in keys else spellings.get(key.strip().casefold(), key): text
        for key, text in entries.items()
    }


def _parsed(path: PathLike) -> dict[str, Phrase]:
    try:
        return TypeAdapter(dict[str, Phrase]).validate_json(read_text(path))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{fault['loc'][0]!r} has another shape" if fault["loc"] else fault["msg"]
        raise ReticentError(
            f"{path} must be a JSON object of phrases, such as {_EXAMPLE}. {cause}."
        ) from None


def _fault(key: str, phrase: Phrase, ours: Mapping[str, Phrase]) -> str | None:
    if key not in ours:
        return f"is not a phrase of the page. The phrases are: {listing(ours, len(ours))}"
    if not isinstance(phrase, type(ours[key])):
        return f"must be {'text' if isinstance(ours[key], str) else 'an object of texts'}"
    if isinstance(phrase, dict):
        return None
    if key in _FORMS and not re.fullmatch(_FORMS[key][0], phrase):
        return f"must be {_FORMS[key][1]}"
    known = _PLACEHOLDER.findall(str(ours[key]))
    if unknown := [name for name in _PLACEHOLDER.findall(phrase) if name not in known]:
        return f"has no {unknown[0]} to fill in. It has: {listing(known)}"
    return None


def _table_fault(
    table: str, entries: Phrase, table_keys: Mapping[str, Collection[str]]
) -> str | None:
    for key, text in entries.items() if isinstance(entries, dict) else ():
        if key not in table_keys[table]:
            known = listing(table_keys[table], 40)
            return f"names {key!r:.40}, which the model lacks. It has: {known}"
        if table == "units" and set(_PLACEHOLDER.findall(text)) != {"{value}"}:
            return f'needs a {{value}} for {key!r}, as in "{{value}} years"'
    return None
