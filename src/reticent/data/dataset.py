"""Everything that was read, in the form that the rest of Reticent works on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from reticent.arrays import Ints
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing


@dataclass(frozen=True)
class Source:
    """One input, as a report may name it. A database's name holds no password."""

    role: str
    name: str
    sha256: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Ratings with their ids, scale, user attributes and item details. `read` makes one."""

    users: Vocabulary
    items: Vocabulary
    ratings: Ratings
    scale: Scale
    titles: Sequence[str]
    """One per item. An item with no title has its id."""
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    item_columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The other columns of the items file, with "" for an empty cell. With several ratings
    files, "domain" names each item's file."""
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences on whatever was merged, dropped or left out while reading."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each other column of the users file is not an attribute."""

    def take_users(self, users: Ints) -> "Dataset":
        """These users alone, with the whole catalogue."""
        return replace(
            self,
            users=self.users.take(users),
            ratings=self.ratings.take_users(users),
            attributes={name: values.take(users) for name, values in self.attributes.items()},
        )

    def attributes_named(self, names: Iterable[str]) -> list[Attribute]:
        """Look attributes up in any case, once each."""
        by_name = {name.casefold(): attribute for name, attribute in self.attributes.items()}
        found = {}
        for name in names:
            if name.casefold() not in by_name:
                raise ReticentError(self._no_such_attribute(name))
            found[name.casefold()] = by_name[name.casefold()]
        return list(found.values())

    def _no_such_attribute(self, name: str) -> str:
        if reason := self.left_out.get(name.lower()):
            return f"The users column {name!r} can't be an attribute: {reason}."
        if not self.attributes and not self.left_out:
            return f"There is no attribute {name!r}. Give a users file with --users."
        return f"There is no attribute {name!r}. The attributes are: {listing(self.attributes)}."

    def __repr__(self) -> str:
        return (
            f"<Dataset of {len(self.ratings):,} ratings by {len(self.users):,} users "
            f"on {len(self.items):,} items>"
        )
