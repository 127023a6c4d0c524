"""JSON objects, one on each line or in one array. Keys are columns, and nested values are text."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from reticent.errors import ReticentError
from reticent.reading import limits
from reticent.reading.table import Table
from reticent.reading.workspace import Workspace, literal

_IS_OBJECT = "json_type(json) = 'OBJECT'"
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")] = 1
_STEPS[list(b"]}")] = -1


def json_table(space: Workspace, name: str, pieces: Iterable[str], array: bool) -> Table:
    path = space.new_path()
    with path.open("wb") as copy:
        for number, piece in enumerate(map(str.encode, pieces)):
            if not (array and number):  # an array's later pieces may start inside a string
                limits.check_count(name, _depth(piece), limits.JSON_DEPTH, "levels of nesting")
            copy.write(piece)
    if array:
        return _columns(space, name, f"read_json_objects({literal(path)}, format = 'array')")
    objects = f"read_ndjson_objects({literal(path)}, ignore_errors = true)"
    lines = Table.of(space, name, f"(SELECT {_IS_OBJECT} FROM {objects})", ["json"])
    broken = np.concatenate([batch.column(0) for batch in lines.batches("c0 IS NOT TRUE")])
    if broken.all() or (broken.any() and not space.options.skip_bad_rows):
        raise ReticentError(
            f"{name}, {_position(path, int(broken.argmax()))} is not a whole JSON object. Write "
            f"one object on each line, or one array of objects{space.or_skip(broken.mean())}."
        )
    limits.check_count(name, int(broken.sum()), limits.MALFORMED_LINES, "malformed lines")
    space.count(name, int(broken.sum()), "malformed lines skipped")
    table = _columns(space, name, objects)
    if len(broken) == 1 and all(cell.startswith(("{", "[")) for cell in table.head(1)[0]):
        raise ReticentError(
            f"{name} is one JSON object that holds others. Write an object for each row, on a "
            'line of its own or in one array, as pandas does with orient="records".'
        )
    return replace(table, position=lambda row: _position(path, row))


def _columns(space: Workspace, name: str, objects: str) -> Table:
    key_sets = f"SELECT DISTINCT json_keys(json) AS keys FROM {objects} WHERE {_IS_OBJECT}"
    found = space.sql.execute(
        f"WITH sets AS MATERIALIZED ({key_sets}) "
        "SELECT key, count(DISTINCT keys) < (SELECT count(*) FROM sets) FROM "
        "(SELECT keys, unnest(keys) AS key, generate_subscripts(keys, 1) AS place FROM sets) "
        f"GROUP BY key ORDER BY min(place), key LIMIT {limits.COLUMNS + 1}"
    ).fetchall()
    keys = [key for key, _ in found]
    if not keys:
        raise ReticentError(f"{name} holds no JSON object with a key.")
    pointers = ", ".join(map(json_pointer, keys))
    cells = ", ".join(f"cells[{at + 1}]" for at in range(len(keys)))
    relation = (
        f"(SELECT {cells} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells "
        f"FROM {objects} WHERE {_IS_OBJECT}))"
    )
    optional = frozenset(at for at, (_, lacking) in enumerate(found) if lacking)
    return replace(Table.of(space, name, relation, keys), optional=optional)


def json_pointer(key: str) -> str:
    """As an SQL string."""
    return literal("/" + key.replace("~", "~0").replace("/", "~1"))


def _depth(piece: bytes) -> int:
    """The deepest nesting of brackets outside strings, on any line."""
    marks = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = marks.translate(None, bytes(set(range(256)) - set(b'[]{}"\n')))
    # Taking out two quotes in a row leaves every bracket on its side of them.
    deepest = 0
    for line in set(marks.replace(b'""', b"").split(b"\n")):
        outside = np.frombuffer(b"".join(line.split(b'"')[::2]), np.uint8)
        deepest = max(deepest, int(_STEPS[outside].cumsum().max(initial=0)))
    return deepest


def _position(path: Path, row: int) -> str:
    with path.open("rb") as lines:
        filled = (number for number, line in enumerate(lines, 1) if line.strip())
        return f"line {next(islice(filled, row, None)):,}"
