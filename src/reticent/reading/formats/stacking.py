"""The parts of one log, one below another, so that they are read exactly as one file would be."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from reticent.errors import ReticentError
from reticent.reading.columns import key
from reticent.reading.table import EmptyTableError, Table
from reticent.reading.workspace import Workspace, failures_of

Column = tuple[str, int]
"""A name, and how many earlier columns of the table have it too."""


def stacked(space: Workspace, name: str, parts: Iterable[Callable[[], Table]]) -> Table:
    """Columns are matched by name, and a part that lacks one has empty cells there."""
    tables = _filled(space, name, parts)
    first = tables[0]
    labels: dict[Column, str] = {}
    for table in tables:
        if table.has_header != first.has_header:
            raise ReticentError(
                f"Only one of {first.name} and {table.name} has a header. Give every part one."
            )
        for column, label in zip(_columns(table), table.labels, strict=True):
            labels.setdefault(column, label)

    stack = space.new_name()
    declared = ", ".join(f"c{at} VARCHAR" for at in range(len(labels)))
    space.sql.execute(f"CREATE TABLE {stack} ({declared})")
    starts = [0]
    lacking: set[int] = set()
    optional: set[int] = set()
    for table in tables:
        own = {column: at for at, column in enumerate(_columns(table))}
        places = [own.get(column) for column in labels]
        lacking |= {at for at, place in enumerate(places) if place is None}
        optional |= {at for at, place in enumerate(places) if place in table.optional}
        cells = ", ".join("''" if place is None else table.text(place) for place in places)
        with failures_of(table.name):
            added = space.sql.execute(f"INSERT INTO {stack} SELECT {cells} FROM {table.view}")
            starts.append(starts[-1] + added.fetchall()[0][0])

    def position(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return f"{tables[part].position(row - starts[part])} of {tables[part].name}"

    space.note(f"{name}: read as the parts of one log; see --separate-items.")
    space.count(name, len(lacking), "columns that some parts lack")
    whole = Table.of(space, name, stack, list(labels.values()))
    return replace(whole, position=position, optional=frozenset(optional | lacking))


def _filled(space: Workspace, name: str, parts: Iterable[Callable[[], Table]]) -> list[Table]:
    """A day with no orders may have an empty file."""
    tables = []
    for open_part in parts:
        try:
            tables.append(open_part())
        except EmptyTableError:
            space.count(name, 1, "empty files")
    if not tables:
        raise EmptyTableError(name, "are all empty")
    return tables


def _columns(table: Table) -> list[Column]:
    seen: Counter[str] = Counter()
    columns = []
    for name in map(key, table.labels):
        columns.append((name, seen[name]))
        seen[name] += 1
    return columns
