import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest
from reading.samples import ROWS, assert_is_clean, labels, refusal

import reticent

PASSWORD = "s3cr@t/w?rd"
PEOPLE = "INSERT INTO people VALUES ('ann', 'F'), ('bob', 'M'), ('cy', 'F')"
VALUES = ", ".join(f"('{user}', '{item}', {rating}, {time})" for user, item, rating, time in ROWS)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def postgresql():
    """The address of a real server on loopback that holds the sample."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        pytest.skip("install PostgreSQL to run this")
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), *arguments]
            environment = {**os.environ, "PGPASSWORD": PASSWORD, "PGCLIENTENCODING": "UTF8"}
            subprocess.run(command, user=owner, cwd=folder, env=environment, check=True)

        Path(folder, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, owner)
        run("initdb", "-D", "db", "-U", "shop", "--pwfile=password", "-A", "scram-sha-256",
            "-E", "UTF8", "--no-locale", "--no-sync")  # fmt: skip
        run("pg_ctl", "-D", "db", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''", "start")
        try:
            run("psql", "-h", "127.0.0.1", "-p", str(port), "-U", "shop", "postgres", "-c", f"""
                CREATE SCHEMA sales;
                CREATE TABLE sales."Log" (user_id text, item_id text, stars numeric,
                    ts timestamptz);
                INSERT INTO sales."Log" SELECT u, i, r, to_timestamp(t)
                    FROM (VALUES {VALUES}) AS v (u, i, r, t);
                CREATE TABLE people (id text, gender text); {PEOPLE};
                CREATE SEQUENCE counter;
                ALTER DATABASE postgres SET DateStyle = 'SQL, DMY';
                ALTER DATABASE postgres SET TimeZone = 'Asia/Kolkata'""",
                "-c", "CREATE DATABASE old ENCODING LATIN1 TEMPLATE template0")  # fmt: skip
            yield f"127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-D", "db", "-m", "immediate", "stop")


@pytest.fixture
def url(postgresql):
    return f"postgresql://shop:{quote(PASSWORD, safe='')}@{postgresql}"


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop 1.db")) as database:
        database.executescript(
            f"CREATE TABLE log (user, item, rating, time); INSERT INTO log VALUES {VALUES};"
            f"CREATE TABLE people (id, gender); {PEOPLE}"
        )
    return tmp_path / "shop 1.db"


def test_postgresql_tables(url, postgresql):
    data = reticent.read(url, table="sales.Log", users_table="people")
    assert_is_clean(data)
    assert labels(data, "gender") == {"ann": "F", "bob": "M", "cy": "F"}
    assert data.sources[0].name == f"postgresql://{postgresql} (sales.Log)"


def test_a_postgresql_query_of_many_batches(url):
    query = (
        "SELECT md5((n % 1000)::text)::uuid AS user, n AS item FROM generate_series(1, 30000) n;"
    )
    data = reticent.read(url, query=query)
    assert data.ratings.shape == (1000, 30_000)
    assert "c4ca4238-a0b9-2382-0dcc-509a6f75849b" in data.users


def test_postgresql_is_read_only(url):
    assert "read-only" in refusal(url, query="SELECT nextval('counter') AS user, 1 AS item")
    assert "Can't read" in refusal(url, query="DELETE FROM people RETURNING id AS user, id AS item")
    assert len(reticent.read(url, query="SELECT id AS user, 1 AS item FROM people").users) == 3


def test_a_missing_table_lists_the_others(url):
    assert "Its tables are: 'people', 'sales.Log'" in refusal(url)
    assert "no table 'people; DROP TABLE people'" in refusal(url, table="people; DROP TABLE people")


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://shop:{raw}@{place}",
        "postgresql+psycopg2://shop:{quoted}@{place}?sslmode=disable",
        "postgres://{place}?user=shop&password={quoted}",
    ],
)
def test_the_password_works_and_is_never_printed(cli, postgresql, form):
    url = form.format(raw=PASSWORD, quoted=quote(PASSWORD, safe=""), place=postgresql)
    run = cli("inspect", url, "--table", "sales.Log", "--json")
    assert run.json["ratings"] == 5
    assert "s3cr" not in run.out + run.err


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://shop:hunter2@{place}",
        "postgresql://shop:x@hunter2/%zz@{place}",
        "postgresql://{place}?user=shop&password=hunter2",
        "postgresql://{place}?user=shop&password=x&hunter2",
        "postgresql://shop:hunter2",
        "mysql://shop:hunter2@{place}",
        "shop:hunter2@{place}",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_no_failure_shows_the_password(postgresql, form):
    with pytest.raises(reticent.ReticentError) as caught:
        reticent.read(form.format(place=postgresql), table="people")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.slow
def test_a_server_that_is_down_or_silent():
    assert "refused" in refusal(f"postgresql://127.0.0.1:{free_port()}/shop", table="log")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/shop"
        assert "timeout" in refusal(url, table="log")


def test_sqlite(sqlite):
    for given in (f"sqlite:///{sqlite}", f"sqlite://{sqlite}", sqlite):
        data = reticent.read(given, table="log", users=given, users_query="SELECT * FROM people")
        assert_is_clean(data)
        assert labels(data, "gender")["bob"] == "M"


def test_sqlite_columns_of_mixed_types(sqlite):
    query = """WITH RECURSIVE numbers (n) AS (SELECT 1 UNION SELECT n + 1 FROM numbers LIMIT 3000)
        SELECT n AS user, 1 AS item FROM numbers UNION ALL SELECT '007', 'x' -- and a word"""
    assert {"7", "007"} <= set(reticent.read(sqlite, query=query).users)


def test_sqlite_is_never_written_or_created(sqlite):
    before = sqlite.read_bytes()
    assert "Can't read" in refusal(sqlite, query="DELETE FROM log RETURNING *")
    assert "has no ratings" in refusal(sqlite, query="SELECT * FROM log WHERE 0")
    assert "does not exist" in refusal(f"sqlite:///{sqlite}.typo", table="log")
    assert list(sqlite.parent.iterdir()) == [sqlite]
    assert sqlite.read_bytes() == before


def test_the_missing_extra_is_named(sqlite, monkeypatch):
    monkeypatch.setattr("reticent.extras.find_spec", lambda module: None)
    assert "'databases' extra" in refusal(sqlite, table="log")


def test_sqlite_with_a_dot_in_a_name_and_many_leading_nulls(sqlite):
    with closing(sqlite3.connect(sqlite)) as database, database:
        database.execute('CREATE TABLE "log.2024" (user, item, rating)')
        rows = [(row, 1, None if row < 2000 else row % 5 + 1) for row in range(2010)]
        database.executemany('INSERT INTO "log.2024" VALUES (?, ?, ?)', rows)
    assert len(reticent.read(sqlite, table="log.2024").ratings) == 10


def test_postgresql_ids_that_are_not_integers_by_type(url):
    query = "SELECT 1234567::real AS user, 7::numeric(9, 2) AS item, 4.5::numeric AS rating"
    data = reticent.read(url, query=query, scale=(1, 5))
    assert (data.users.ids, data.items.ids, data.ratings.values[0]) == (("1234567",), ("7",), 4.5)


def test_postgresql_in_latin_1(url):
    data = reticent.read(
        url.removesuffix("postgres") + "old", query="SELECT 'é' AS user, chr(233) AS item"
    )
    assert (data.users.ids, data.items.ids) == (("é",), ("é",))


def test_sqlite_ids_that_are_blobs(tmp_path):
    ids = [b"\xff\x10\x80", b"\x00\x07", b"a\x00b", b"ann"]
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database, database:
        database.execute("CREATE TABLE log (user, item)")
        database.executemany("INSERT INTO log VALUES (?, 1)", zip(ids))
    data = reticent.read(tmp_path / "shop.db", table="log")
    assert set(data.users) == {"ff1080", "0007", "610062", "ann"}
