"""The DATA argument and the reading flags that every command with data shares."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli.flags import flag_of, split_commas
from reticent.cli.output import note
from reticent.errors import ReticentError
from reticent.reading.options import ReadArguments, ReadOptions

if TYPE_CHECKING:
    from reticent.data.dataset import Dataset
    from reticent.data.train_set import ShardedDataset

_DATA = Annotated[
    list[str], typer.Argument(help="Ratings files, or a folder, zip or database URL.")
]


@dataclass(frozen=True, kw_only=True, repr=False)
class DataOptions(ReadArguments):
    """On the command line, every table is a path or a URL."""

    data: list[str] = field(kw_only=False)
    users: str | None = None
    items: str | None = None
    link: str | None = None

    @property
    def paths(self) -> list[Path]:
        """The local files that are read, which no command may overwrite."""
        from reticent.reading.locations import local_files

        inputs = [*self.data, self.users, self.items, self.link]
        return [path for given in inputs if given for path in local_files(given)]

    def options(self, *, verbatim: bool = False) -> ReadOptions:
        given = {option.name: getattr(self, option.name) for option in fields(ReadArguments)}
        return ReadOptions(**given, verbatim=verbatim)

    def read(self, *, verbatim: bool = False, quiet: bool = False) -> "Dataset":
        """Read the data, and print the notes on it. They count rows, so `verbatim` prints none."""
        from reticent.reading.pipeline import read_dataset

        dataset = read_dataset(self.data, self.options(verbatim=verbatim))
        for sentence in () if verbatim or quiet else dataset.notes:
            note(sentence)
        return dataset

    @contextmanager
    def sharded(self, scheduler: str | None) -> Iterator["ShardedDataset"]:
        """Read the data here, or have the cluster at --scheduler read it."""
        from reticent.data.cluster import connected
        from reticent.data.train_set import ShardedDataset
        from reticent.interview.sharding import on_cluster

        if scheduler is None:
            yield ShardedDataset.of(self.read())
            return
        if len(self.data) > 1:
            raise ReticentError("--scheduler takes one table. Name its folder, or quote a pattern.")
        options = self.options()
        with connected(scheduler) as client, on_cluster(client, self.data[0], options) as ratings:
            for sentence in ratings.data.notes:
                note(sentence)
            yield ratings


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command, whose first parameter takes DataOptions, all of those flags."""
    data = inspect.Parameter("data", inspect.Parameter.KEYWORD_ONLY, annotation=_DATA)
    shared = [data, *map(flag_of, fields(ReadArguments))]
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def with_flags(**flags: Any) -> None:
        given = {flag.name: flags.pop(flag.name) for flag in shared}
        given["categorical"] = split_commas(given["categorical"])
        given["exclude_items"] = split_commas(given["exclude_items"])
        given["strengths"] = _strengths(given["strengths"])
        command(DataOptions(**given), **flags)

    parameters = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in [*own, *shared]]
    vars(with_flags)["__signature__"] = inspect.Signature(parameters)
    with_flags.__annotations__ = {flag.name: flag.annotation for flag in parameters}
    return with_flags


def _strengths(values: list[str] | None) -> dict[str, float]:
    pairs = [entry.rpartition("=") for entry in split_commas(values)]
    try:
        return {kind: float(strength) for kind, _, strength in pairs}
    except ValueError:
        raise ReticentError("Write --strengths as in view=0.1,purchase=1.") from None
