"""The flags that `train` and `evaluate` share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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

PerScreen: TypeAlias = Annotated[
    int | None, Option(help="Items on a screen. The default is 1, or 6 for implicit data.")
]
Answers: TypeAlias = Annotated[str, Option(help="thumbs or stars.")]
Attributes: TypeAlias = Annotated[
    list[str] | None,
    Option(metavar="NAME,...", help="What to measure. The default is every usable column."),
]
Protect: TypeAlias = Annotated[
    list[str] | None, Option(metavar="NAME,...", help="What the answers should not give away.")
]
Sensitive: TypeAlias = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Never ask about these items. Having one becomes the attribute 'sensitive'.",
    ),
]
Available: TypeAlias = Annotated[
    str | None, Option(metavar="FILE", help="The only items that may be asked or recommended.")
]
CategoryColumn: TypeAlias = Annotated[
    str | None,
    Option(metavar="NAME", help="The items' categories. The default is genres, category or tags."),
]
VariantColumn: TypeAlias = Annotated[
    str | None,
    Option(metavar="NAME", help="What the variants of one work share. The default is the title."),
]
StopEarly: TypeAlias = Annotated[
    float | None,
    Option(metavar="GAIN", help="End once a screen would improve the top ten by less: 0.01 is 1%."),
]
HalfLife: TypeAlias = Annotated[
    float | None, Option(metavar="DAYS", help="The age at which a rating counts half.")
]
Loss: TypeAlias = Annotated[str, Option(help="logistic or squared: the trees' loss on classes.")]
MinGroup: TypeAlias = Annotated[int, Option(help="The fewest users behind any part of the model.")]
Seed: TypeAlias = Annotated[int, Option(help="The same seed and data give the same result.")]
Scheduler: TypeAlias = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Train on this Dask cluster, whose workers read Parquet."),
]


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
