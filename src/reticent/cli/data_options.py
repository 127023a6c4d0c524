"""The DATA argument and the reading flags that every command with data shares."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli.output import note
from reticent.errors import ReticentError

if TYPE_CHECKING:
    from reticent.data.dataset import Dataset
    from reticent.reading.options import ReadOptions


def _flag(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False)


def _switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def _split(values: list[str] | None) -> list[str]:
    return [part for value in values or [] for part in value.split(",")]


@dataclass(frozen=True, repr=False)  # a URL may hold a password
class DataOptions:
    data: Annotated[
        list[str], typer.Argument(help="Ratings files, or a folder, zip or database URL.")
    ]
    users: Annotated[str | None, _flag("A table of user attributes.", "FILE")] = None
    items: Annotated[str | None, _flag("A table of item titles.", "FILE")] = None
    user_column: Annotated[str | None, _flag("The column of user ids.", "COLUMN")] = None
    item_column: Annotated[str | None, _flag("The column of item ids.", "COLUMN")] = None
    rating_column: Annotated[str | None, _flag("The column of ratings, or none.", "COLUMN")] = None
    time_column: Annotated[str | None, _flag("The column of times, or none.", "COLUMN")] = None
    time_format: Annotated[str | None, _flag("How times look, as in %d/%m/%Y.", "FORMAT")] = None
    encoding: Annotated[str | None, _flag("The encoding of text files.", "NAME")] = None
    skip_bad_rows: Annotated[bool, _switch("--skip-bad-rows", "Count bad rows and go on.")] = False
    implicit: Annotated[bool, _switch("--implicit", "Count every row as a like.")] = False
    scale: Annotated[
        tuple[float, float] | None, _flag("The lowest and highest rating.", "LOW HIGH")
    ] = None
    like_above: Annotated[float | None, _flag("A higher rating is a like.", "RATING")] = None
    categorical: Annotated[
        list[str] | None, _flag("Users columns whose numbers are classes.", "A,B")
    ] = None
    min_user_ratings: Annotated[int, _flag("Drop users with fewer ratings.", "N")] = 1
    min_item_ratings: Annotated[int, _flag("Drop items with fewer ratings.", "N")] = 1
    shared_items: Annotated[
        bool, _switch("--shared-items", "The ratings files have one catalogue.")
    ] = False
    separate_users: Annotated[
        bool, _switch("--separate-users", "The ratings files hold different people.")
    ] = False
    link: Annotated[str | None, _flag("Pairs of ids that are one user.", "FILE")] = None
    table: Annotated[str | None, _flag("The database table or sheet of ratings.", "NAME")] = None
    query: Annotated[str | None, _flag("A query for the ratings.", "SQL")] = None
    users_table: Annotated[str | None, _flag("The table or sheet of users.", "NAME")] = None
    users_query: Annotated[str | None, _flag("A query for the users.", "SQL")] = None
    items_table: Annotated[str | None, _flag("The table or sheet of items.", "NAME")] = None
    items_query: Annotated[str | None, _flag("A query for the items.", "SQL")] = None
    layout: Annotated[str | None, _flag("wide, lists or blocks.", "NAME")] = None
    not_rated: Annotated[str | None, _flag("The value that means no rating.", "VALUE")] = None
    event_column: Annotated[str | None, _flag("The kinds of event, or none.", "COLUMN")] = None
    strengths: Annotated[
        list[str] | None, _flag("How much kinds of event count, from -1 to 1.", "KIND=S,...")
    ] = None
    quantity_column: Annotated[str | None, _flag("Negative for a return.", "COLUMN")] = None
    session_column: Annotated[str | None, _flag("What tells guests apart.", "COLUMN")] = None
    guest_id: Annotated[str | None, _flag("The user id of any guest, or none.", "ID")] = None
    merge_ids: Annotated[bool, _switch("--merge-ids", "The id 7.0 is always 7.")] = False

    @property
    def paths(self) -> list[Path]:
        """The local files that are read, which no command may overwrite."""
        from reticent.reading.layouts import local_files

        inputs = [*self.data, self.users, self.items, self.link]
        return [path for given in inputs if given for path in local_files(given)]

    def options(self, *, verbatim: bool = False) -> "ReadOptions":
        from reticent.reading.options import ReadOptions

        flags = {name: value for name, value in vars(self).items() if name != "data"}
        flags["categorical"] = _split(self.categorical)
        pairs = [entry.rpartition("=") for entry in _split(self.strengths)]
        try:
            flags["strengths"] = {kind: float(strength) for kind, _, strength in pairs}
        except ValueError:
            raise ReticentError("Write --strengths as in view=0.1,purchase=1.") from None
        return ReadOptions(**flags, verbatim=verbatim)

    def read(self, *, verbatim: bool = False, quiet: bool = False) -> "Dataset":
        """Read the data, and print the notes on it. They count rows, so `verbatim` prints none."""
        from reticent.reading.pipeline import read_dataset

        dataset = read_dataset(self.data, self.options(verbatim=verbatim))
        for sentence in () if verbatim or quiet else dataset.notes:
            note(sentence)
        return dataset


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command, whose first parameter takes DataOptions, all of those flags."""
    shared = inspect.signature(DataOptions).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def with_flags(**flags: Any) -> None:
        command(DataOptions(**{name: flags.pop(name) for name in shared}), **flags)

    parameters = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in [*own, *shared.values()]]
    vars(with_flags)["__signature__"] = inspect.Signature(parameters)
    with_flags.__annotations__ = {flag.name: flag.annotation for flag in parameters}
    return with_flags
