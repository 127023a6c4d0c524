"""Ratings files to a Dataset."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset, Source
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT, Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.files import PathLike

_LAYOUTS = [
    ("u.data", "u.user", "u.item"),
    ("ratings.dat", "users.dat", "movies.dat"),
    ("BX-Book-Ratings.csv", "BX-Users.csv", "BX-Books.csv"),
    ("ratings.csv", "users.csv", "items.csv"),
    ("ratings.csv", "users.csv", "movies.csv"),
    ("ratings.csv", "users.csv", "domains.csv"),
]
_HEADERS = {
    "u.user": ["user", "age", "gender", "occupation", "zip"],
    "users.dat": ["user", "gender", "age", "occupation", "zip"],
    "u.item": ["item", "title"],
    "movies.dat": ["item", "title", "genres"],
}


def read(
    data: PathLike | Sequence[PathLike],
    *,
    users: PathLike | None = None,
    items: PathLike | None = None,
) -> Dataset:
    """Read ratings, with optional tables of users and items."""
    paths = [Path(one) for one in (data if isinstance(data, list | tuple) else [data])]
    if (folder := paths[0]).is_dir():
        layout = max(_LAYOUTS, key=lambda names: sum((folder / name).exists() for name in names))
        paths[0], users_file, items_file = (folder / name for name in layout)
        users = users or (users_file if users_file.exists() else None)
        items = items or (items_file if items_file.exists() else None)
    latest, domain = {}, {}
    for path in paths:
        name = path.parent.name if paths[0].name == paths[-1].name else path.stem
        for row in _rows(path):
            item = f"{name}:{row[1]}" if len(paths) > 1 else row[1]
            if not row[0].lower().startswith("user") and (row[2] != "0" or "BX" not in path.name):
                latest[row[0], item] = [float(cell) for cell in row[2:4]] or [1.0]
                domain[item] = name
    user_ids, item_ids = (
        Vocabulary(sorted(set(ids), key=lambda text: (len(text), text)))
        for ids in zip(*latest, strict=True)
    )
    numbers = np.array(list(latest.values()))
    levels = tuple(np.unique(numbers[:, 0].astype(np.float32)).tolist())
    middle = (levels[-1] + np.ceil(levels[0])) / 2
    scale = Scale(levels[0], levels[-1], float(middle), levels if len(levels) < 22 else ())
    ratings = Ratings.from_triples(
        user_ids.rows(user for user, _ in latest),
        item_ids.rows(item for _, item in latest),
        numbers[:, 0] if len(levels) > 1 else np.ones(len(numbers)),
        (len(user_ids), len(item_ids)),
        numbers[:, 1] if numbers.shape[1] > 1 else None,
    )
    columns = _columns(items, item_ids)
    titles = columns.pop("title", None) or columns.pop("book-title", None) or item_ids.ids
    if len(paths) > 1:
        columns["domain"] = [domain[item] for item in item_ids]
    attributes = {}
    for name, cells in _columns(users, user_ids).items():
        classes = tuple(sorted(set(cells) - {"", "NULL"}))
        if name == "age":
            ages = np.array([float(cell) if cell in classes else np.nan for cell in cells])
            attributes[name] = Attribute(name, np.where(ages <= 100, ages, np.nan))
        elif len(classes) <= 30:
            codes = [classes.index(cell) if cell in classes else np.nan for cell in cells]
            attributes[name] = Attribute(name, np.array(codes, float), classes)
    return Dataset(
        user_ids,
        item_ids,
        ratings,
        scale if len(levels) > 1 else IMPLICIT,
        [title or item for title, item in zip(titles, item_ids, strict=True)],
        attributes,
        columns,
        tuple(Source("ratings", str(path)) for path in paths),
    )


def _rows(path: Path) -> list[list[str]]:
    if not path.is_file():
        raise ReticentError(f"{path} does not exist.")
    text = path.read_text("latin-1").replace("::", "\t")
    delimiter = next((mark for mark in "\t;|" if mark in text.partition("\n")[0]), ",")
    return list(csv.reader(io.StringIO(text), delimiter=delimiter, escapechar="\\"))


def _columns(path: PathLike | None, ids: Vocabulary) -> dict[str, list[str]]:
    if path is None:
        return {}
    rows = _rows(Path(path))
    header = _HEADERS.get(Path(path).name) or rows.pop(0)
    by_id = {row[0]: row for row in rows if len(row) >= len(header)}
    return {
        name.lower(): [by_id[one][at] if one in by_id else "" for one in ids]
        for at, name in enumerate(header)
        if at
    }
