"""Everything that was read, in the form that the rest of Reticent works on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from reticent.arrays import Ints, Mask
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


@dataclass(frozen=True, eq=False)
class Unrated:
    """The items that the items file lists, and that have no ratings."""

    ids: Vocabulary = field(default_factory=lambda: Vocabulary(()))
    titles: Sequence[str] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Ratings with their ids, scale, user attributes and item details. `read` makes one.

    Attributes:
        users: The user ids. `users.ids` lists them, and `users.rows(ids)` gives their row numbers.
        items: The ids of the items that have ratings, in the same form.
        ratings: Who rated what. `ratings.matrix()` is a SciPy array of users by items with a 1 for
            each rating, and `ratings.matrix(ratings.values)` holds the ratings themselves.
        scale: The `low` and `high` ends, the `like_above` threshold, and whether it is `implicit`.
        titles: One for each item. An item with no title has its id.
        attributes: The users' attributes by name. Each has `values`, and `classes` unless it is
            a number.
        item_columns: The other columns of the items file, with "" for an empty cell. With several
            ratings files, "domain" names each item's file.
        sources: The name and SHA-256 of each input.
        notes: Sentences on whatever was merged, dropped or left out while reading.
        left_out: Why each other column of the users file is not an attribute.
        unrated: The `ids`, `titles` and `columns` of the items file's items that have no ratings.
        listed: For each of `items`, whether the items file lists it. None without an items file.

    Example:
        >>> data = reticent.read("ratings.csv", users="users.csv")
        >>> data.ratings.matrix().shape == (len(data.users), len(data.items))
        True
        >>> data.attributes["gender"].classes
        ('F', 'M')
    """

    users: Vocabulary
    items: Vocabulary
    ratings: Ratings
    scale: Scale
    titles: Sequence[str]
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    item_columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    unrated: Unrated = field(default_factory=Unrated)
    listed: Mask | None = None

    def take_users(self, users: Ints) -> "Dataset":
        """Keep some of the users, and all of the items.

        Args:
            users: Row numbers, in the order that the result will have.

        Returns:
            A new Dataset.

        Example:
            >>> data = reticent.read("ratings.csv")
            >>> data.take_users(data.users.rows(["7", "3"])).users.ids
            ('7', '3')
        """
        return replace(
            self,
            users=self.users.take(users),
            ratings=self.ratings.take_users(users),
            attributes={name: values.take(users) for name, values in self.attributes.items()},
        )

    def attributes_named(self, names: Iterable[str]) -> list[Attribute]:
        """Look attributes up by name.

        Args:
            names: In upper or lower case.

        Returns:
            Each attribute once, in the order asked for.

        Raises:
            ReticentError: A name is not an attribute. If its column was left out, this says why.

        Example:
            >>> data = reticent.read("ratings.csv", users="users.csv")
            >>> data.attributes_named(["Age"])[0].numeric
            True
        """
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
