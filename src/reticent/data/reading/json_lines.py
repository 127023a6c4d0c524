"""JSON Lines: one object on each line, whose keys are the columns. Nested values are text."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from reticent.data.reading import limits
from reticent.data.reading.table import Table
from reticent.data.reading.workspace import Workspace, literal
from reticent.errors import ReticentError


def json_table(space: Workspace, name: str, pieces: Iterable[str]) -> Table:
    path = space.new_path()
    with path.open("wb") as copy:
        copy.writelines(map(str.encode, pieces))
    objects = f"read_ndjson_objects({literal(path)}, ignore_errors = true)"
    lines = Table.of(space, name, f"(SELECT json_type(json) = 'OBJECT' FROM {objects})", ["json"])
    broken = np.concatenate([batch.column(0) for batch in lines.batches("c0 IS NOT TRUE")])
    if broken.any() and not space.options.skip_bad_rows:
        raise ReticentError(
            f"{name}, {_position(path, int(broken.argmax()))} is not a whole JSON object. "
            f"Write one object on each line, as JSON Lines does{space.or_skip}."
        )
    limits.check_count(name, int(broken.sum()), limits.MALFORMED_LINES, "malformed lines")
    space.count(name, int(broken.sum()), "malformed lines skipped")

    found = space.sql.execute(
        f"SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place FROM "
        f"(SELECT DISTINCT json_keys(json) AS keys FROM {objects})) "
        f"GROUP BY key ORDER BY min(place), key LIMIT {limits.COLUMNS + 1}"
    ).fetchall()
    keys = [key for (key,) in found]
    if not keys:
        raise ReticentError(f"{name} holds no JSON object with a key.")
    pointers = ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
    cells = ", ".join(f"cells[{at + 1}]" for at in range(len(keys)))
    source = (
        f"(SELECT {cells} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells "
        f"FROM {objects} WHERE json_type(json) = 'OBJECT'))"
    )
    return replace(Table.of(space, name, source, keys), position=lambda row: _position(path, row))


def _position(path: Path, row: int) -> str:
    with path.open("rb") as lines:
        filled = (number for number, line in enumerate(lines, 1) if line.strip())
        return f"line {next(islice(filled, row, None)):,}"
