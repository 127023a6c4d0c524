"""The flags that `train` and `evaluate` share."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import Field, fields
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Option

from reticent.cli.data_options import DataOptions
from reticent.cli.output import note
from reticent.errors import ReticentError
from reticent.interview.methods import METHODS

if TYPE_CHECKING:
    from reticent.data.train_set import ShardedDataset
    from reticent.interview.settings import Settings

METHOD_NAMES = ", ".join(METHODS)

Available: TypeAlias = Annotated[
    str | None, Option(metavar="FILE", help="The only items that may be asked or recommended.")
]
Scheduler: TypeAlias = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Train on this Dask cluster, whose workers read Parquet."),
]
_PYTHON_ONLY = ("client", "read_options")
# What the command line takes for each type of option. Any other is text.
_FLAG_TYPES = {
    "bool": bool,
    "int": int,
    "int | None": int | None,
    "float": float,
    "float | None": float | None,
    "Sequence[str]": list[str] | None,
    "Sequence[str] | None": list[str] | None,
}


def takes_flags(arguments: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each option that it does not declare itself, in `**options`."""

    def with_flags(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()
        declared = {*_PYTHON_ONLY, *(parameter.name for parameter in own)}
        added = [_flag(option) for option in fields(arguments) if option.name not in declared]
        vars(command)["__signature__"] = inspect.Signature([*own, *added])
        return command

    return with_flags


def _flag(option: Field[Any]) -> inspect.Parameter:
    declared = Option(
        "--" + option.name.replace("_", "-"),
        help=option.metadata["summary"],
        metavar=option.metadata["metavar"],
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if option.default == () else option.default,
        annotation=Annotated[_FLAG_TYPES.get(str(option.type), str | None), declared],
    )


def split_commas(flags: list[str] | None) -> list[str]:
    """The values of a flag that may be repeated, or list several at once."""
    return [value.strip() for flag in flags or () for value in flag.split(",") if value.strip()]


def settings_of(flags: Mapping[str, Any], *left_out: str) -> "Settings":
    """Check a command's flags, but for those that it treats in its own way."""
    from reticent.interview.settings import Settings

    names = {name: split_commas(flags[name]) or None for name in ("attributes", "protect")}
    # A budget that applied to nothing would pass for protection.
    if flags["max_auc"] is not None and not names["protect"]:
        raise ReticentError("--max-auc limits the attributes in --protect. Name at least one.")
    return Settings.of({**flags, **names, **dict.fromkeys(left_out)})


@contextmanager
def read_shards(source: DataOptions, scheduler: str | None) -> Iterator["ShardedDataset"]:
    """Read the data here, or have the cluster at --scheduler read it."""
    from reticent.data.cluster import connected
    from reticent.data.train_set import ShardedDataset
    from reticent.interview.fitting import on_cluster

    if scheduler is None:
        yield ShardedDataset.of(source.read())
        return
    if len(source.data) > 1:
        raise ReticentError("--scheduler takes one table. Name its folder, or quote a pattern.")
    options = source.options()
    with connected(scheduler) as client, on_cluster(client, source.data[0], options) as ratings:
        for sentence in ratings.data.notes:
            note(sentence)
        yield ratings
