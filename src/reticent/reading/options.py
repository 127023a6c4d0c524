"""Everything that a caller may say about how to read."""

import math
import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Literal, Protocol, Self, TypeAlias, cast, get_args

from reticent.errors import ReticentError, listing
from reticent.files import PathLike


class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class SparseMatrix(Protocol):
    """A SciPy sparse matrix or array."""

    def tocsr(self) -> object: ...


Input: TypeAlias = PathLike | Frame | SparseMatrix
Layout: TypeAlias = Literal["wide", "lists", "blocks"]


@dataclass(frozen=True, kw_only=True, repr=False)
class ReadOptions:
    """The arguments of `read`. It has no repr, since a URL may hold a password."""

    users: Input | None = None
    items: Input | None = None
    user_column: str | None = None
    item_column: str | None = None
    rating_column: str | None = None
    time_column: str | None = None
    time_format: str | None = None
    encoding: str | None = None
    skip_bad_rows: bool = False
    implicit: bool = False
    scale: tuple[float, float] | None = None
    like_above: float | None = None
    categorical: Sequence[str] = ()
    min_user_ratings: int = 1
    min_item_ratings: int = 1
    shared_items: bool = False
    separate_users: bool = False
    link: Input | None = None
    table: str | None = None
    query: str | None = None
    users_table: str | None = None
    users_query: str | None = None
    items_table: str | None = None
    items_query: str | None = None
    layout: Layout | None = None
    not_rated: float | str | None = None
    event_column: str | None = None
    strengths: Mapping[str, float] | None = None
    quantity_column: str | None = None
    session_column: str | None = None
    guest_id: str | None = None
    merge_ids: bool = False
    verbatim: bool = False
    """Guess no scale, guest id or kind of column, so that no row decides how another is read."""

    @classmethod
    def named(cls, arguments: Mapping[str, Any]) -> Self:
        """From a caller's own arguments, where one name may stand for a list of them."""
        known = [field.name for field in fields(cls) if field.name != "verbatim"]
        if not isinstance(arguments, Mapping) or arguments.keys() - known:
            raise ReticentError(f"The options of reading are a dict of: {listing(known, 50)}.")
        names = arguments.get("categorical", ())
        tidied: dict[str, Any] = {"categorical": [names] if isinstance(names, str) else names}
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
