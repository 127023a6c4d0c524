"""Whether a stored answer came from this data. The budget does not depend on it.

A repeat must stay free after an upgrade, though a new reader may derive other titles or columns
from the same files. So an answer has two fingerprints, and a match on either will do: one of the
files and flags, which no reader changes, and one of the content, which outlasts a new order of the
rows or a new file format.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np

from reticent.arrays import Array
from reticent.data.dataset import Dataset
from reticent.privacy.ledger_file import StoredAnswer

CONTENT = "content:"
"""How a fingerprint of the content begins. Those of ledger formats 1 and 2 have no prefix."""


@dataclass(frozen=True, eq=False)
class Fingerprints:
    data: Dataset
    item_columns: Collection[str]
    """Those that the query names, casefolded. No other can change its answer."""
    flags: Mapping[str, object] | None
    """How the files were read, apart from defaults. None if `data` is not simply those files."""

    def match(self, answer: StoredAnswer) -> bool:
        if not answer.data.startswith(CONTENT):
            return answer.data in _early_fingerprints(self.data)
        return answer.data == self.content or (bool(self.files) and answer.files == self.files)

    @cached_property
    def files(self) -> str | None:
        """None for a database or a frame, which has no bytes to tell it by."""
        sources = self.data.sources
        if self.flags is None or not sources or not all(one.sha256 for one in sources):
            return None
        files = [(one.role, PurePath(one.name).name, one.sha256) for one in sources]
        return _sha256([files, sorted(self.flags.items())], [])

    @cached_property
    def content(self) -> str:
        data = self.data
        columns = {"title": data.titles, **data.item_columns}
        named = [name for name in sorted(columns) if name.casefold() in self.item_columns]
        attributes = [data.attributes[name] for name in sorted(data.attributes)]
        texts = [
            data.users.ids,
            data.items.ids,
            {name: list(columns[name]) for name in named},
            {attribute.name: attribute.classes for attribute in attributes},
        ]
        arrays = [*_rating_arrays(data), *(attribute.values for attribute in attributes)]
        return CONTENT + _sha256(texts, arrays)


def _early_fingerprints(data: Dataset) -> Iterator[str]:
    """What formats 1 and 2 may have stored for this data.

    They hashed every item column, and so those that their reader derived. Derived columns follow
    the file's own, so each leading run of columns is tried. "domain" was always added last, and
    format 1 never derived "genres".
    """
    names = list(data.item_columns)
    runs = [names[:count] for count in range(len(names), -1, -1)]
    runs += [[name for name in run if name != "genres"] for run in runs]
    if "domain" in names:
        runs += [[*run, "domain"] for run in runs if "domain" not in run]
    attributes = data.attributes.values()
    arrays = [*_rating_arrays(data), *(attribute.values for attribute in attributes)]
    for run in dict.fromkeys(map(tuple, runs)):
        texts = [
            data.users.ids,
            data.items.ids,
            list(data.titles),
            {name: list(data.item_columns[name]) for name in run},
            {attribute.name: attribute.classes for attribute in attributes},
        ]
        yield _sha256(texts, arrays)


def _rating_arrays(data: Dataset) -> list[Array]:
    """In fixed types, since their bytes are hashed."""
    ratings = data.ratings
    return [
        np.asarray(ratings.indptr, np.int64),
        np.asarray(ratings.items, np.int32),
        np.asarray(ratings.values, np.float32),
    ]


def _sha256(texts: object, arrays: Iterable[Array]) -> str:
    digest = hashlib.sha256(json.dumps(texts).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
