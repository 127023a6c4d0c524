"""What the tables of one reading share: a DuckDB connection, a scratch folder and the notes."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from reticent.data.dataset import Provenance
from reticent.errors import ReticentError
from reticent.reading.options import ReadOptions
from reticent.threads import thread_count

MOST_THREADS = 8  # each holds buffers that count against the memory limit


class Workspace:
    def __init__(
        self, options: ReadOptions | None, folder: Path, sql: duckdb.DuckDBPyConnection
    ) -> None:
        """There are no options for an input that the reading flags don't apply to."""
        self.options = options or ReadOptions()
        self._has_flags = options is not None
        self.sql = sql
        self.notes: Counter[str] = Counter()
        """These reach reports that are passed on, so they never quote a cell."""
        self.examples: Counter[str] = Counter()
        """These do, and are for whoever holds the data."""
        self.guessed: dict[str, str] = {}
        self.sources: list[Provenance] = []
        self._folder = folder
        self._numbers = itertools.count()

    def new_name(self) -> str:
        return f"t{next(self._numbers)}"

    def new_path(self) -> Path:
        return self._folder / self.new_name()

    def or_skip(self, bad_share: float) -> str:
        """When most rows are bad, the fault is in how they are read, and skipping would hide it."""
        return ", or use --skip-bad-rows" if self._has_flags and bad_share <= 0.5 else ""

    def note(self, sentence: str) -> None:
        self.notes[sentence] = 0

    def count(self, name: str, number: int, what: str) -> None:
        """Note how often something happened in a table, if it did."""
        if number:
            self.notes[f"{name}: {what}"] += int(number)

    def example(self, sentence: str, number: int = 0) -> None:
        self.examples[sentence] += number

    def merge_notes(self, tables: Iterable[str], name: str) -> None:
        """Make one note of each kind for these tables, under one name."""
        merged = set(tables)
        notes = self.notes
        self.notes = Counter()
        for text, count in notes.items():
            table, _, what = text.partition(": ")
            self.notes[f"{name}: {what}" if table in merged else text] += count


def sentences(counted: Counter[str]) -> tuple[str, ...]:
    return tuple(f"{text}: {n:,}." if n else text for text, n in counted.items())


@contextmanager
def workspace(options: ReadOptions | None = None) -> Iterator[Workspace]:
    with failures_of("the data"), TemporaryDirectory(prefix="reticent-") as folder:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": "1GB",
            "temp_directory": folder,
            "threads": min(thread_count(), MOST_THREADS),
        }
        with duckdb.connect(config=settings) as sql:
            sql.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield Workspace(options, Path(folder), sql)


@contextmanager
def failures_of(name: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about an input into one line that names the input."""
    try:
        yield
    except ReticentError:
        raise
    except (MemoryError, duckdb.OutOfMemoryException) as error:
        raise ReticentError(f"There is not enough memory to read {name}.") from error
    except (OSError, UnicodeError, duckdb.Error, pa.ArrowException, *kinds) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise ReticentError(f"Can't read {name}: {cause[:300].rstrip('.')}.") from error
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # DuckDB wraps Ctrl-C
            raise error.__cause__ from None
        raise


def literal(text: object) -> str:
    """Text as an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"
