"""Everything that a caller may say about how to read.

Each option is written once, here. The arguments of `read`, its documentation and the flags of the
command line are all made from `ReadArguments`.
"""

# ruff: noqa: RUF009  (`option` returns a dataclass field)
from __future__ import annotations  # so that the documentation shows types by their aliases

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Literal, Protocol, Self, TypeAlias, cast, get_args

from reticent.errors import ReticentError, listing
from reticent.files import PathLike
from reticent.options import option, switch


class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class SparseMatrix(Protocol):
    """A SciPy sparse matrix or array."""

    def tocsr(self) -> object: ...


Input: TypeAlias = PathLike | Frame | SparseMatrix
Layout: TypeAlias = Literal["wide", "lists", "blocks"]
ITEM_COLUMN_OPTIONS = ("item_key", "title_column", "parent_column")
ITEM_OPTIONS = (
    *ITEM_COLUMN_OPTIONS,
    *("exclude_items", "items_table", "items_query", "encoding", "skip_bad_rows"),
)
"""The options that bear on an items file alone."""
_NONE = 'The text "none" ignores a column that has a usual name.'


@dataclass(frozen=True, kw_only=True, repr=False)  # a URL may hold a password
class ReadArguments:
    users: Input | None = option("FILE", "A table of user attributes.")
    items: Input | None = option("FILE", "A table of item titles.", "It may have other columns.")
    user_column: str | None = option(
        "COLUMN",
        "The column of user ids.",
        'Give its name, or its position from 1, as in "2". Usual names are found without this.',
    )
    item_column: str | None = option("COLUMN", "The column of item ids.")
    rating_column: str | None = option("COLUMN", "The column of ratings, or none.", _NONE)
    time_column: str | None = option("COLUMN", "The column of times, or none.", _NONE)
    time_format: str | None = option("FORMAT", "How times look, as in %d/%m/%Y.")
    encoding: str | None = option(
        "NAME", "The encoding of text files.", "Unicode and Western European need no name."
    )
    skip_bad_rows: bool = switch("Count bad rows and go on.")
    implicit: bool = switch("Count every row as a like.")
    scale: tuple[float, float] | None = option(
        "LOW HIGH", "The lowest and highest rating.", "By default, the usual scale that they fit."
    )
    like_above: float | None = option(
        "RATING", "A higher rating is a like.", "By default 3 on five stars, or else the middle."
    )
    item_key: str | None = option(
        "COLUMN",
        "The items file's column of ids.",
        "By default, the one that has the ids of the ratings.",
    )
    title_column: str | None = option(
        "COLUMN", "The column of titles, or none.", "It is the items file's, or else the ratings'."
    )
    parent_column: str | None = option(
        "COLUMN", "The items file's column of parents, or none.", "Variants share a parent."
    )
    exclude_items: Sequence[str] = option(
        "A,B", "Ids to leave out, such as those of fees.", default=()
    )
    categorical: Sequence[str] = option(
        "A,B", "Users columns whose numbers are classes.", default=()
    )
    min_user_ratings: int = option("N", "Drop users with fewer ratings.", default=1)
    min_item_ratings: int = option("N", "Drop items with fewer ratings.", default=1)
    shared_items: bool = switch("The ratings files have one catalogue.", "Equal ids are one item.")
    separate_items: bool = switch(
        "Each ratings file has its own catalogue.", "This holds even for names that differ by date."
    )
    separate_users: bool = switch(
        "The ratings files hold different people.", "This holds even where ids are equal."
    )
    link: Input | None = option(
        "FILE",
        "Pairs of ids that are one user.",
        "Two columns pair a user of the first ratings file with their id in another.",
    )
    table: str | None = option("NAME", "The database table or sheet of ratings.")
    query: str | None = option("SQL", "A query for the ratings.", "It takes the place of `table`.")
    users_table: str | None = option("NAME", "The table or sheet of users.")
    users_query: str | None = option("SQL", "A query for the users.")
    items_table: str | None = option("NAME", "The table or sheet of items.")
    items_query: str | None = option("SQL", "A query for the items.")
    layout: Layout | None = option(
        "NAME",
        "wide, lists or blocks.",
        '"wide" is a row for each user and a column for each item (or the reverse, if '
        '`item_column` names the rows). "lists" is a user and then their items on each line. '
        '"blocks" is a line such as "17:" above each item\'s ratings.',
    )
    not_rated: float | str | None = option(
        "VALUE", "The value that means no rating.", 'For example -1, 99 or "?".'
    )
    event_column: str | None = option("COLUMN", "The kinds of event, or none.", _NONE)
    strengths: Mapping[str, float] | None = option(
        "KIND=S,...",
        "How much kinds of event count, from -1 to 1.",
        'For example {"view": 0.2}. A return is -1 and a purchase 1. Usual kinds that are not '
        "named keep their usual strengths.",
    )
    quantity_column: str | None = option(
        "COLUMN", "Negative for a return.", '"none" ignores it, and any column such as "returned".'
    )
    session_column: str | None = option("COLUMN", "What tells guests apart, or none.", _NONE)
    guest_id: str | None = option(
        "ID", "The user id of any guest, or none.", '"none" says that every id is one person.'
    )
    merge_ids: bool = switch(
        "The id 7.0 is always 7.", "So is 1,024 always 1024, even in a column that has both forms."
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class ReadOptions(ReadArguments):
    """The arguments, once they are checked."""

    verbatim: bool = False
    """Guess no scale, guest id or kind of column, so that no row decides how another is read."""

    @classmethod
    def named(cls, arguments: Mapping[str, Any]) -> Self:
        """From a caller's own arguments, where one name may stand for a list of them."""
        known = [each.name for each in fields(ReadArguments)]
        if not isinstance(arguments, Mapping) or arguments.keys() - known:
            raise ReticentError(f"The options of reading are a dict of: {listing(known, 50)}.")
        names = arguments.get("categorical", ())
        tidied: dict[str, Any] = {"categorical": [names] if isinstance(names, str) else names}
        excluded = arguments.get("exclude_items", ())
        listed = isinstance(excluded, Iterable) and not isinstance(excluded, str)
        tidied["exclude_items"] = list(excluded) if listed else [excluded]
        if arguments.get("guest_id") is not None:
            tidied["guest_id"] = str(arguments["guest_id"])
        return cls(**{**arguments, **tidied})

    def __post_init__(self) -> None:
        with suppress(TypeError, ValueError):  # a flag is text, and "99" is also 99.0
            object.__setattr__(self, "not_rated", float(cast(str, self.not_rated)))
        if self.scale and not (
            len(self.scale) == 2 and -math.inf < self.scale[0] < self.scale[1] < math.inf
        ):
            raise ReticentError("--scale takes the lowest rating and then the highest, as in 1 5.")
        if self.implicit and (self.scale or self.like_above is not None):
            raise ReticentError("--implicit data has no ratings. Drop --scale and --like-above.")
        if min(self.min_user_ratings, self.min_item_ratings) < 0:
            raise ReticentError("--min-user-ratings and --min-item-ratings can't be negative.")
        if self.shared_items and self.separate_items:
            raise ReticentError("Give --shared-items or --separate-items, not both.")
        if self.layout not in (None, *get_args(Layout)):
            raise ReticentError(f"--layout is one of {listing(get_args(Layout))}.")
        if self.strengths and self.implicit:
            raise ReticentError("--implicit makes every row a like. Drop it, or --strengths.")
        if self.strengths and not (
            isinstance(self.strengths, Mapping)
            and all(isinstance(kind, str) for kind in self.strengths)
            and all(isinstance(s, numbers.Real) and abs(s) <= 1 for s in self.strengths.values())
        ):
            raise ReticentError(
                "--strengths gives kinds of event a number from -1 (a return) to 1 (a purchase), "
                "as in view=0.1,gift=1. In Python it is a dict."
            )
