"""A table or a query of PostgreSQL or SQLite, streamed read-only through ADBC."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from reticent.data.reading.addresses import Server
from reticent.data.reading.layouts import Location
from reticent.data.reading.table import Table
from reticent.data.reading.workspace import Workspace
from reticent.errors import ReticentError, listing
from reticent.extras import require_extra

_SQLITE_TABLES = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY 1"
_POSTGRESQL_TABLES = (
    "SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname || '.' END || relname "
    "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND nspname !~ '^(pg_|information_schema)' "
    "ORDER BY 1"
)


def sqlite_table(space: Workspace, location: Location, path: Path) -> Table:
    require_extra("databases", "adbc_driver_sqlite")
    from adbc_driver_sqlite.dbapi import connect

    address = f"{path.resolve().as_uri()}?mode=ro"
    return _copy(space, location, lambda: connect(address), [], _SQLITE_TABLES, str)


def postgresql_table(space: Workspace, location: Location, server: Server) -> Table:
    require_extra("databases", "adbc_driver_postgresql")
    from adbc_driver_postgresql.dbapi import connect  # type: ignore[import-untyped]

    setup = ["SET TRANSACTION READ ONLY", "SET DateStyle = ISO"]
    return _copy(
        space,
        location,
        lambda: connect(server.url),
        setup,
        _POSTGRESQL_TABLES,
        server.without_secrets,
    )


def _copy(
    space: Workspace,
    location: Location,
    connect: Callable[[], Any],
    setup: list[str],
    tables: str,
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
            columns = cursor.fetch_arrow_table().column_names
            # As text, since SQLite mixes types in a column and ADBC gives UUIDs as bytes.
            aliases = [f"c{at}" for at in range(len(columns))]
            cursor.execute(
                f"WITH reticent_rows ({', '.join(aliases)}) AS ({query}\n) "
                f"SELECT {', '.join(f'CAST({c} AS TEXT) AS {c}' for c in aliases)} "
                "FROM reticent_rows"
            )
            stream, copy = space.new_name(), space.new_name()
            space.sql.register(stream, cursor.fetch_record_batch())
            space.sql.execute(f"CREATE TABLE {copy} AS FROM {stream}")
            space.sql.unregister(stream)
            return Table.of(space, location.name, copy, columns)
    except (adbc_driver_manager.Error, duckdb.Error, OSError) as error:
        cause = without_secrets(str(error)).partition("\n")[0].rpartition("[libpq] ")[2]
    # Raised out here, so that the driver's own error is not chained to it.
    raise ReticentError(f"Can't read {location.name}: {cause.rstrip('.')}.")


def _whole_table(location: Location, cursor: Any, tables: str) -> str:
    cursor.execute(tables)
    names: list[str] = [name for (name,) in cursor.fetchall()]
    wanted = location.table or ""
    matches = [name for name in names if name == wanted] or [
        name for name in names if wanted.lower().removeprefix("public.") == name.lower()
    ]
    if not matches:
        fault = f"has no table {wanted!r}" if wanted else "is a database"
        raise ReticentError(
            f"{location.name} {fault}. Choose with {location.flag}table or {location.flag}query. "
            f"Its tables are: {listing(names)}."
        )
    parts = (part.replace('"', '""') for part in matches[0].split(".", 1))
    return "SELECT * FROM " + ".".join(f'"{part}"' for part in parts)
