"""An operator's own words and colours for the page."""

import json
import re
from pathlib import Path
from typing import TypeAlias

from pydantic import TypeAdapter, ValidationError

from reticent.errors import ReticentError, listing
from reticent.files import PathLike

Wording: TypeAlias = dict[str, str | dict[str, str]]

_PLACEHOLDER = re.compile(r"\{\w+\}")
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2}|-[0-9]{3})?")


def read_wording(path: PathLike | None) -> Wording:
    """The page's phrases, with those in the file in place of ours."""
    ours: Wording = json.loads(Path(__file__).with_name("wording.json").read_bytes())
    if path is None:
        return ours
    try:
        theirs: Wording = TypeAdapter(Wording).validate_json(_read(path))
    except ValidationError as error:
        raise ReticentError(
            f'{path} must be a JSON object of phrases, such as {{"title": "Welcome"}}. '
            f"{error.errors()[0]['msg']}."
        ) from None
    for key, phrase in theirs.items():
        if fault := _fault(key, phrase, ours):
            raise ReticentError(f"{path}: {key!r:.40} {fault}.")
    return ours | theirs


def read_theme(path: PathLike | None) -> bytes:
    return b"" if path is None else b"\n" + _read(path)


def _fault(key: str, phrase: str | dict[str, str], ours: Wording) -> str | None:
    if key not in ours:
        return f"is not a phrase of the page. The phrases are: {listing(ours, len(ours))}"
    if not isinstance(phrase, type(ours[key])):
        return f"must be {'text' if isinstance(ours[key], str) else 'an object of texts'}"
    if isinstance(phrase, dict):
        return None
    if key == "language" and not _LANGUAGE.fullmatch(phrase):
        return "must be a language tag, such as de or pt-BR"
    known = _PLACEHOLDER.findall(str(ours[key]))
    if unknown := [name for name in _PLACEHOLDER.findall(phrase) if name not in known]:
        return f"has no {unknown[0]} to fill in. It has: {listing(known)}"
    return None


def _read(path: PathLike) -> bytes:
    try:
        return Path(path).read_text("utf-8-sig").encode()
    except OSError as error:
        raise ReticentError(f"Can't read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise ReticentError(f"Can't read {path}. Save it as UTF-8.") from None
