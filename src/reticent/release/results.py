"""What `protect` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from reticent.arrays import Ints
from reticent.data.dataset import Dataset
from reticent.data.writing import check_destinations, write_release
from reticent.files import PathLike
from reticent.metrics.estimate import Estimate
from reticent.metrics.usefulness import Usefulness


@dataclass(frozen=True)
class AttackChange:
    """What an attack achieves. None is not measured."""

    before: Estimate | None
    after: Estimate | None
    baseline: float
    """What a blind guess achieves."""


@dataclass(frozen=True)
class CountChange:
    before: int
    after: int


@dataclass(frozen=True, eq=False)
class ReleaseSummary:
    """The fields are the keys of `reticent protect --json`."""

    attributes: Mapping[str, AttackChange]
    unique: AttackChange
    straddlers: CountChange
    usefulness: Usefulness
    ratings: CountChange
    users: CountChange
    items: CountChange
    altered: int
    notes: tuple[str, ...] = ()
    remaining: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Protection(ReleaseSummary):
    """A release, with what it still gives away and what it keeps. `reticent.protect` makes one.

    Attributes:
        data: The release. It has no attributes.
        key: The release's user ids to the source's. It undoes the new ids, so keep it private.
        attributes: The AUC at which each attribute can be inferred from the release.
        unique: The share of users whom four of their ratings single out.
        straddlers: How many people are exposed on small bridges between domains.
        usefulness: NDCG@10 and RMSE of models trained on the source and on the release.
        ratings: How many ratings the source and the release have.
        users: How many users they have.
        items: How many items they have a rating of.
        altered: How many of the released ratings have another value than in the source.
        notes: What was done, in sentences.
        remaining: What is still exposed, in sentences.
    """

    data: Dataset
    key: Mapping[str, str]
    _rows: Ints
    _inputs: tuple[str, ...]

    def save(self, path: PathLike, *, key: PathLike | None = None) -> None:
        """Write the release, with its rows in a random order.

        Args:
            path: A name that ends in `.csv` or `.parquet`.
            key: Where to write the table of new and old ids, readable by its owner alone.

        Raises:
            ReticentError: A file can't be written, or is one of the inputs. Neither then appears.

        Example:
            >>> reticent.protect(reticent.read("ratings.csv")).save("copy.csv", key="key.csv")
        """
        check_destinations(path, key, self._inputs)
        write_release(self.data, self._rows, path, self.key, key)

    def __repr__(self) -> str:
        heading = f"<Protection with {self.ratings.after:,} of {self.ratings.before:,} ratings"
        return "\n  ".join([heading, *self.notes, *self.remaining]) + ">"
