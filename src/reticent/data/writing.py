"""Write ratings, keys and other tables as CSV or Parquet."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from reticent.arrays import Floats, Ints
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.escaping import escape_formula
from reticent.files import PathLike, check_writable, whole_file
from reticent.threads import blocks

ROWS_PER_BATCH = 1_000_000
# Where a spreadsheet splits on semicolons or tabs, those would start a new cell.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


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
            _write(iter([pairs]), draft, key_path, [*key, *key.values()])


def write_synthetic(data: Dataset, path: PathLike, users_path: PathLike | None) -> None:
    """Write made-up ratings, and the users' attributes if they have a path."""
    with ExitStack() as drafts:
        ratings = _rows(data, np.arange(len(data.ratings)))
        _write(ratings, drafts.enter_context(whole_file(path)), path, [*data.users, *data.items])
        if users_path is not None:
            columns = {
                name: np.array(one.classes)[one.values.astype(int)] if one.classes else one.values
                for name, one in data.attributes.items()
            }
            classes = [text for one in data.attributes.values() for text in one.classes]
            table = pa.table({"user": data.users.ids, **columns})
            draft = drafts.enter_context(whole_file(users_path))
            _write(iter([table]), draft, users_path, [*data.users, *classes])


def write_items(path: PathLike, columns: Mapping[str, Sequence[str]]) -> None:
    texts = [cell for cells in columns.values() for cell in cells]
    with whole_file(path) as draft:
        _write(iter([pa.table(dict(columns))]), draft, path, texts)


def write_user_figures(path: PathLike, users: Sequence[str], columns: Mapping[str, Floats]) -> None:
    """The file names users, so only its owner may read it. NaN becomes an empty cell."""
    figures = {name: pa.array(each.round(3), from_pandas=True) for name, each in columns.items()}
    table = pa.table({"user": pa.array(users, pa.string()), **figures})
    with whole_file(path, private=True) as draft:
        _write(iter([table]), draft, path, users)


def _rows(data: Dataset, order: Ints) -> Iterator[pa.Table]:
    ratings = data.ratings
    users = data.ratings.users()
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


def _write(tables: Iterator[pa.Table], draft: Path, path: PathLike, texts: Sequence[str]) -> None:
    """Every table that Reticent writes passes through here. `texts` are all that its cells hold."""
    first = next(tables)
    tables = chain([first], tables)
    with draft.open("wb") as file:
        if Path(path).suffix.lower() == ".parquet":
            writer = pyarrow.parquet.ParquetWriter(file, first.schema)
        else:
            # Arrow quotes all text or none, the header included.
            names = [escape_formula(name) for name in first.column_names]
            file.write(f"{','.join(map(_quoted, names))}\n".encode())
            quoting = "needed" if any(map(_NEEDS_QUOTES.search, texts)) else "none"
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
            writer = pyarrow.csv.CSVWriter(file, first.schema, write_options=options)
            if any(escape_formula(text) != text for text in texts):
                tables = map(_without_formulas, tables)
        with writer:
            for table in tables:
                writer.write_table(table)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def _without_formulas(table: pa.Table) -> pa.Table:
    for at, field in enumerate(table.schema):
        if pa.types.is_string(field.type):
            cells = table.column(at).combine_chunks().dictionary_encode()
            texts = pa.array(map(escape_formula, cells.dictionary.to_pylist()), pa.string())
            table = table.set_column(at, field, texts.take(cells.indices))
    return table
