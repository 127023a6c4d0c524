"""A release and its key as CSV or Parquet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from reticent.arrays import Ints
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.files import PathLike, check_writable, whole_file
from reticent.threads import blocks

ROWS_PER_BATCH = 1_000_000
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.]*$)")


def check_destinations(path: PathLike, key: PathLike | None, inputs: Iterable[PathLike]) -> None:
    inputs = list(inputs)
    for destination in map(Path, [path] if key is None else [path, key]):
        check_writable(destination, inputs)
        if destination.suffix.lower() not in (".csv", ".parquet"):
            raise ReticentError(f"Can't write {destination}. End the name in .csv or .parquet.")
    if key is not None and Path(key).resolve() == Path(path).resolve():
        raise ReticentError(f"{path} is given for two outputs. Name two files.")


def write_release(
    data: Dataset, order: Ints, path: PathLike, key: Mapping[str, str], key_path: PathLike | None
) -> None:
    """Write the ratings in the given order. Neither file appears until both are written."""
    with ExitStack() as drafts:
        release = drafts.enter_context(whole_file(path))
        _write(_rows(data, order), release, path, [*data.users, *data.items])
        if key_path is not None:
            pairs = pa.table({"release_user": list(key), "source_user": list(key.values())})
            draft = drafts.enter_context(whole_file(key_path, private=True))
            _write(iter([pairs]), draft, key_path, key.values())


def write_synthetic(data: Dataset, path: PathLike, users_path: PathLike | None) -> None:
    """Write made-up ratings, and the users' attributes if they have a path."""
    with ExitStack() as drafts:
        ratings = _rows(data, np.arange(len(data.ratings)))
        _write(ratings, drafts.enter_context(whole_file(path)), path, data.items)
        if users_path is not None:
            columns = {
                name: np.array(one.classes)[one.values.astype(int)] if one.classes else one.values
                for name, one in data.attributes.items()
            }
            texts = (text for one in data.attributes.values() for text in one.classes)
            table = pa.table({"user": data.users.ids, **columns})
            _write(iter([table]), drafts.enter_context(whole_file(users_path)), users_path, texts)


def formulas_among(ids: Iterable[str]) -> list[str]:
    """The ids that a spreadsheet would run."""
    return list(filter(_FORMULA.match, ids))


def _rows(data: Dataset, order: Ints) -> Iterator[pa.Table]:
    ratings, users = data.ratings, data.ratings.users()
    user_ids, item_ids = (pa.array(ids.ids, pa.string()) for ids in (data.users, data.items))
    for batch in blocks(len(order), ROWS_PER_BATCH):
        rows = order[batch]
        columns = {
            "user": user_ids.take(users[rows]),
            "item": item_ids.take(ratings.items[rows]),
            "rating": ratings.values[rows],
        }
        if data.graded:  # as ratings, the weak events would be read as dislikes
            columns |= {"rating": np.ones(len(rows), np.float32), "strength": ratings.values[rows]}
        if ratings.times is not None:
            columns["time"] = ratings.times[rows].astype("datetime64[s]").astype("datetime64[D]")
        yield pa.table(columns)


def _write(tables: Iterator[pa.Table], draft: Path, path: PathLike, ids: Iterable[str]) -> None:
    first = next(tables)
    with draft.open("wb") as file:
        if Path(path).suffix.lower() == ".parquet":
            writer = pyarrow.parquet.ParquetWriter(file, first.schema)
        else:
            # Arrow quotes all text or none, the header included.
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(first.column_names)
            file.write(header.getvalue().encode())
            quoting = "needed" if any(map(_NEEDS_QUOTES.search, ids)) else "none"
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
            writer = pyarrow.csv.CSVWriter(file, first.schema, write_options=options)
        with writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
