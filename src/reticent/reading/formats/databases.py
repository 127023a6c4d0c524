"""A table or a query of PostgreSQL or SQLite, streamed read-only through ADBC."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from reticent.errors import ReticentError, listing
from reticent.extras import require_extra
from reticent.reading.addresses import Server
from reticent.reading.locations import Location
from reticent.reading.table import Table
from reticent.reading.workspace import Workspace

# Each table's name as people write it, and as SQL does.
_SQLITE_TABLES = (
    "SELECT name, printf('\"%w\"', name) FROM sqlite_master WHERE type IN ('table', 'view') "
    "ORDER BY 1"
)
_POSTGRESQL_TABLES = (
    "SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname || '.' END || relname, "
    "c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND nspname !~ '^(pg_|information_schema)' "
    "ORDER BY 1"
)


def sqlite_table(space: Workspace, location: Location, path: Path) -> Table:
    require_extra("databases", "adbc_driver_sqlite")
    from adbc_driver_sqlite.dbapi import connect

    address = f"{path.resolve().as_uri()}?mode=ro"
    return _copy(space, location, lambda: connect(address), [], _SQLITE_TABLES, _sqlite_cell, str)


def postgresql_table(space: Workspace, location: Location, server: Server) -> Table:
    require_extra("databases", "adbc_driver_postgresql")
    from adbc_driver_postgresql.dbapi import connect  # type: ignore[import-untyped]

    setup = ["SET TRANSACTION READ ONLY", "SET DateStyle = ISO", "SET client_encoding = UTF8"]
    return _copy(
        space,
        location,
        lambda: connect(server.url),
        setup,
        _POSTGRESQL_TABLES,
        _postgresql_cell,
        server.without_secrets,
    )


def _copy(
    space: Workspace,
    location: Location,
    connect: Callable[[], Any],
    setup: list[str],
    tables: str,
    cell: Callable[[str, pa.Field], str],
    without_secrets: Callable[[str], str],
) -> Table:
    """Stream the rows into DuckDB, which spills them to the scratch folder past its memory."""
    import adbc_driver_manager
    import duckdb

    try:
        with connect() as connection, connection.cursor() as cursor:
            for statement in setup:
                cursor.execute(statement)
            query = (location.query or _whole_table(location, cursor, tables)).strip().rstrip(";")
            cursor.execute(f"SELECT * FROM ({query}\n) AS given LIMIT 0")
            schema = cursor.fetch_arrow_table().schema
            aliases = [f"c{at}" for at in range(len(schema))]
            cells = ", ".join(map(cell, aliases, schema))
            cursor.execute(
                f"WITH reticent_rows ({', '.join(aliases)}) AS ({query}\n) "
                f"SELECT {cells} FROM reticent_rows"
            )
            stream = space.new_name()
            copy = space.new_name()
            space.sql.register(stream, cursor.fetch_record_batch())
            space.sql.execute(f"CREATE TABLE {copy} AS FROM {stream}")
            space.sql.unregister(stream)
            return Table.of(space, location.name, copy, schema.names)
    except (adbc_driver_manager.Error, duckdb.Error, OSError) as error:
        cause = without_secrets(str(error)).partition("\n")[0].rpartition("[libpq] ")[2]
    # Raised out here, so that the driver's own error is not chained to it.
    raise ReticentError(f"Can't read {location.name}: {cause.rstrip('.')}.")


def _sqlite_cell(name: str, _: pa.Field) -> str:
    """As text, since SQLite mixes types in a column. Bytes that are not ASCII become hexadecimal.

    Never as NULL, since ADBC would take a column that starts with NULLs for integers.
    """
    text = f"CAST({name} AS TEXT)"
    unprintable = f"length({text}) < length({name}) OR {text} GLOB '*[^ -~]*'"
    return (
        f"CASE WHEN typeof({name}) = 'blob' AND ({unprintable}) THEN lower(hex({name})) "
        f"ELSE coalesce({text}, '') END AS {name}"
    )


def _postgresql_cell(name: str, field: pa.Field) -> str:
    """As text, since ADBC gives UUIDs as bytes. Not floats, because as text a million is 1e+06."""
    if pa.types.is_floating(field.type):
        return name
    numeric = (field.metadata or {}).get(b"ADBC:postgresql:typname") == b"numeric"
    return f"coalesce(CAST({f'trim_scale({name})' if numeric else name} AS TEXT), '') AS {name}"


def _whole_table(location: Location, cursor: Any, tables: str) -> str:
    cursor.execute(tables)
    names: dict[str, str] = dict(cursor.fetchall())
    wanted = location.table or ""
    alike = (name for name in names if wanted.lower().removeprefix("public.") == name.lower())
    found = wanted if wanted in names else next(alike, None)
    if found is None:
        fault = f"has no table {wanted!r}" if wanted else "is a database"
        raise ReticentError(
            f"{location.name} {fault}. Choose with {location.flag}table or {location.flag}query. "
            f"Its tables are: {listing(names, len(names))}."
        )
    return f"SELECT * FROM {names[found]}"
