"""What `protect` returns. The fields of `Summary` are the keys of `reticent protect --json`."""

from collections.abc import Mapping
from dataclasses import dataclass

from reticent.arrays import Ints
from reticent.data.dataset import Dataset
from reticent.defences.release.writing import check_destinations, write_release
from reticent.files import PathLike
from reticent.measures.estimate import Estimate
from reticent.measures.usefulness import Usefulness


@dataclass(frozen=True)
class Exposure:
    """What an attack achieves. None is not measured."""

    before: Estimate | None
    after: Estimate | None
    baseline: float
    """What a blind guess achieves."""


@dataclass(frozen=True)
class Count:
    before: int
    after: int


@dataclass(frozen=True, eq=False)
class Summary:
    hidden: tuple[str, ...]
    attributes: Mapping[str, Exposure]
    """The AUC of every attribute. Those that are not hidden are attacked in the release only."""
    unique: Exposure
    """The share of users whom four of their ratings single out."""
    straddlers: Count
    """How many people are exposed on small bridges."""
    usefulness: Usefulness
    ratings: Count
    users: Count
    altered: int
    """How many of the released ratings have another value than in the source."""
    strength: float
    notes: tuple[str, ...]
    """What was done, in sentences."""
    remaining: tuple[str, ...]
    """What is still exposed, in sentences."""


@dataclass(frozen=True, eq=False, repr=False)
class Protection(Summary):
    data: Dataset
    """The release. It has no attributes."""
    key: Mapping[str, str]
    """The release's user ids to the source's. It undoes the new ids, so keep it private."""
    _rows: Ints
    _inputs: tuple[str, ...]

    def save(self, path: PathLike, *, key: PathLike | None = None) -> None:
        """Write the release as .csv or .parquet, and the key, if asked, for its owner's eyes."""
        check_destinations(path, key, self._inputs)
        write_release(self.data, self._rows, path, self.key, key)

    def __repr__(self) -> str:
        heading = f"<Protection with {self.ratings.after:,} of {self.ratings.before:,} ratings"
        return "\n  ".join([heading, *self.notes, *self.remaining]) + ">"
