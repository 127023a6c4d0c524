"""Everything that was read, in the form that the rest of Reticent works on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reticent.arrays import Ints, Mask
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing

GUEST = "guest:"
"""How the id of a guest begins."""

GUESSES = {
    "scale": "the ends of the scale, or that one constant rating makes the data implicit",
    "like_above": "the threshold for a like, which follows a guessed scale",
    "levels": "the values that ratings take",
    "encoding": "that text is not Unicode",
    "mixed_encoding": "that text is not Unicode, though some of its lines are",
    "quoting": "that a backslash before a closing quote is text",
    "line_breaks": "that lines which look like rows are part of a quoted cell",
    "start": "that the table starts below lines which could be its header or its rows",
    "header": "that a first line which does not name the ids is a header",
    "width": "how many cells a row has, and so which lines to skip, in a file without a header",
    "keys": "the role of a JSON key that some objects lack",
    "user_keys": "the columns of a users file whose objects differ in their keys",
    "layout": "that a table without a header has its columns in the usual order",
    "roles": "that a column does not hold what its name or place suggests",
    "wide": "which columns of a wide table are items",
    "lists": "that lists hold ratings, though some entries have none",
    "event_column": "which column without a usual name holds kinds of event, if any",
    "ids": "that an id such as 7.0 is not the 7 of another row",
    "time_format": "whether dates have the day or the month first",
    "time_unit": "that times are a spreadsheet's day numbers",
    "bad_times": "which rows to skip, for times that are written in another way",
    "guest_id": "the user id that stands for any guest",
    "min_item_ratings": "which items have enough ratings",
    "domains": "the domain of an id that the items or users file gives without one",
    "lengths": "that each line starts with its length, and not with a user",
    "item_key": "which column of the items file holds the ids, from a narrow lead",
    "log_as_items": "each item's details from its last row, since the items file is the log",
    "titles": "each item's title from the rows of the log",
    "link": "which column of --link belongs to which file",
}
"""The choices that reading may make from many rows, so that one user can change others' rows."""


def are_guests(users: Iterable[str]) -> Mask:
    return np.fromiter((user.startswith(GUEST) or f":{GUEST}" in user for user in users), bool)


@dataclass(frozen=True)
class Provenance:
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
        notes: Sentences on whatever was merged, dropped or left out while reading. They quote no
            cell, so a report may show them.
        left_out: Why each other column of the users file is not an attribute.
        unrated: The `ids`, `titles` and `columns` of the items file's items that have no ratings.
        listed: For each of `items`, whether the items file lists it. None without an items file.
        user_columns: The users' columns with each spelling as a class. No row decides how another
            is read, as it does for `attributes`. Near-identifiers are left out.
        categorical: The users' columns that hold classes by their name or by the caller's word.
        guessed: What reading chose by looking at many rows, such as {"scale": "1 5"}. What was
            stated is not here. docs/inputs.md lists the keys.
        examples: Sentences that quote the cells behind some notes. They are as secret as the data.
        strengths: The strengths of kinds of event, as far as the caller stated them.
        item_options: The arguments that named the items file's columns, or excluded items. A
            model keeps them for its updates.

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
    sources: tuple[Provenance, ...] = ()
    notes: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    unrated: Unrated = field(default_factory=Unrated)
    listed: Mask | None = None
    user_columns: Mapping[str, Attribute] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    guessed: Mapping[str, str] = field(default_factory=dict)
    examples: tuple[str, ...] = ()
    strengths: Mapping[str, float] = field(default_factory=dict)
    item_options: Mapping[str, str | list[str]] = field(default_factory=dict)

    @property
    def guests(self) -> Mask:
        """For each user, whether they are a guest. One person may be many guests."""
        return are_guests(self.users)

    @property
    def graded(self) -> bool:
        """Whether this is a log of events whose `ratings.values` are strengths, some below 1."""
        return self.scale.implicit and bool((self.ratings.values < 1).any())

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
            user_columns={name: cells.take(users) for name, cells in self.user_columns.items()},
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
