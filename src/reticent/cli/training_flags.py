"""The flags that `train` and `evaluate` share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Option

from reticent.cli.data_options import DataOptions
from reticent.cli.flags import split_commas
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


def settings_of(flags: Mapping[str, Any], *left_out: str) -> "Settings":
    """Check a command's flags, but for those that it treats in its own way."""
    from reticent.interview.settings import Settings

    names = {name: split_commas(flags[name]) or None for name in ("attributes", "protect")}
    # A budget that applied to nothing would pass for protection.
    if flags["max_auc"] is not None and not names["protect"]:
        raise ReticentError("--max-auc limits the attributes in --protect. Name at least one.")
    return Settings.of({**flags, **names, **dict.fromkeys(left_out)})


@contextmanager
def read_shards(inputs: DataOptions, scheduler: str | None) -> Iterator["ShardedDataset"]:
    """Read the data here, or have the cluster at --scheduler read it."""
    from reticent.data.cluster import connected
    from reticent.data.train_set import ShardedDataset
    from reticent.interview.sharding import on_cluster

    if scheduler is None:
        yield ShardedDataset.of(inputs.read())
        return
    if len(inputs.data) > 1:
        raise ReticentError("--scheduler takes one table. Name its folder, or quote a pattern.")
    options = inputs.options()
    with connected(scheduler) as client, on_cluster(client, inputs.data[0], options) as ratings:
        for sentence in ratings.data.notes:
            note(sentence)
        yield ratings
