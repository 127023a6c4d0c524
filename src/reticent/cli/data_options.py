"""The DATA argument and the reading flags that every command with data shares."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli.output import note

if TYPE_CHECKING:
    from reticent.data.dataset import Dataset


@dataclass(frozen=True)
class DataOptions:
    data: Annotated[list[str], typer.Argument(help="Ratings files, or a folder or zip.")]
    users: Annotated[str | None, typer.Option(help="A table of user attributes.")] = None
    items: Annotated[str | None, typer.Option(help="A table of item titles.")] = None

    def read(self) -> "Dataset":
        """Read the data, and print the notes on it."""
        from reticent.data.reading import read

        dataset = read(self.data, users=self.users, items=self.items)
        for sentence in dataset.notes:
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
