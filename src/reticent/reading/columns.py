"""Which column is which, from the names alone."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from reticent.errors import ReticentError, listing
from reticent.reading.options import ReadOptions

_PEOPLE = "user customer member reviewer visitor client account profile person reader buyer shopper"
_THINGS = "item movie product book film song track game business article video anime recipe joke"

# Each role's names in tiers. An earlier tier wins, and two columns of one tier are ambiguous.
NAMES: dict[str, list[list[str]]] = {
    "user": [
        ["userid"],
        ["user"],
        [f"{word}id" for word in _PEOPLE.split()] + ["uid", "custid"],
        [*_PEOPLE.split(), "username"],
        ["distinctid", "customeruserid", "customernumber", "customerno", "membernumber"],
    ],
    "item": [
        ["itemid"],
        ["item"],
        [f"{word}id" for word in _THINGS.split()] + ["iid"],
        ["isbn", "asin", "sku", "stockcode"],
        ["artistid", "parentasin"],
        _THINGS.split(),
        ["productsku", "itemsku", "lineitemsku", "variantsku"],
        ["artist", "title"],
        ["listingid", "itemnumber", "productcode", "itemcode"],
    ],
    "rating": [
        ["rating", "ratings"],
        ["stars", "starrating", "bookrating", "userrating", "overall"],
        ["score", "reviewscore", "rate", "vote", "liked"],
    ],
    "time": [
        [name]
        for name in [
            *("timestamp", "unixreviewtime", "ratedat", "datetime", "eventtime", "createdat"),
            *("date", "time", "ts", "ratingdate", "reviewdate", "orderdate", "invoicedate"),
            *("eventtimestamp", "eventdate", "purchasedate", "transactiondate", "purchasedat"),
            *("saledate", "receivedat"),
        ]
    ],
    "event": [
        ["eventtype", "eventname", "event", "actiontype", "action", "interactiontype"],
        ["interaction", "behaviortype", "behavior", "behaviourtype", "behaviour"],
    ],
    "quantity": [["quantity", "qty", "itemquantity", "productquantity", "productqty"]],
    "returned": [
        ["returned", "isreturned", "isreturn", "refunded", "isrefunded", "isrefund"],
        ["qtyreturned", "qtyrefunded", "returnedquantity", "refundedquantity"],
    ],
    "session": [
        [
            *("email", "customeremail", "billingemail", "emailbilling", "buyeremail"),
            *("useremail", "contactemail", "emailaddress"),
        ],
        [
            *("userpseudoid", "anonymousid", "anonid", "guestid", "visitorid", "clientid"),
            *("deviceid", "cookieid", "domainuserid"),
        ],
        ["sessionid", "session", "usersession", "gasessionid", "visitid"],
        ["orderid", "ordernumber", "orderno", "invoiceno", "invoice", "invoiceid", "transactionid"],
    ],
    "title": [
        ["title"],
        [f"{word}title" for word in _THINGS.split()],
        ["name"],
        [f"{word}name" for word in _THINGS.split()],
    ],
}
_TRANSLATED = re.compile(r"(product )?(title|name) ([a-z]{2}|english)(?<!id)")  # as in name_en
EXCLUDE = "exclude"
"""The name of the column that marks the items to leave out."""
KEY_COLUMNS = ("releaseuser", "sourceuser")
_IN_HEADERS = ("user", "item", "rating", "time", "title")  # "Action" may be an item's genre
_KNOWN = {
    "id",
    *KEY_COLUMNS,
    *(name for role in _IN_HEADERS for tier in NAMES[role] for name in tier),
    *("email", "sessionid", "eventtype"),
}


@dataclass(frozen=True)
class RatingColumns:
    """Positions in a ratings table."""

    user: int
    item: int
    rating: int | None
    time: int | None
    event: int | None
    quantity: int | None
    returned: int | None
    sessions: tuple[int, ...]
    """The columns that tell guests apart, the best first."""
    title: int | None = None

    def roles(self) -> dict[int, str]:
        single = {at: role for role, at in vars(self).items() if isinstance(at, int)}
        return dict.fromkeys(self.sessions, "session") | single


def plain_name(column: str) -> str:
    """In lower case, and without the type that RecBole appends."""
    name = re.sub(r":(token|float)(_seq)?$", "", column.strip())
    return unicodedata.normalize("NFC", name).lower()


def key(column: str) -> str:
    """`userId`, `User-ID` and `user_id:token` are all `userid`."""
    return re.sub(r"[\W_]", "", plain_name(column))


def words(name: str) -> list[str]:
    """`addToCart` and `Add to cart` both have add, to and cart."""
    return re.findall(r"[^\W_]+", plain_name(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))


def stated_names(options: ReadOptions) -> dict[str, str | None]:
    roles = ("user", "item", "rating", "time", "event", "quantity", "session")
    return {role: getattr(options, f"{role}_column") for role in roles}


def known_names(options: ReadOptions) -> set[str]:
    """The keys that mark a line as a header."""
    return _KNOWN | {key(name) for name in stated_names(options).values() if name}


def find_column(table: str, columns: Sequence[str], role: str) -> int | None:
    """The column that has one of a role's usual names."""
    for tier in NAMES[role]:
        found = [at for at, column in enumerate(columns) if key(column) in tier]
        if len(found) > 1 and role != "title":
            raise ReticentError(
                f"{table}: the {role} could be in any of {listing(columns[at] for at in found)}. "
                f"Choose with --{role}-column, by name or by position from 1."
            )
        if found:
            return found[0]
    return None


def title_columns(columns: Sequence[str], id_column: int) -> list[int]:
    """The columns whose names suggest titles, the likeliest first."""
    thing = re.sub("(id|code|no|number)$", "", key(columns[id_column]))  # "wine" of wine_id
    things = [thing, "prod", "lineitem", "display", "primary", "post", "listing", "original"]
    tiers = [
        *NAMES["title"],
        [word + end for word in things for end in ("title", "name")],
        [key(name) for name in columns if _TRANSLATED.fullmatch(" ".join(words(name)))],
        [name for name in (thing, "product", "item") if name != key(columns[id_column])],
        [word + end for word in ("", "item", "product", thing) for end in ("description", "desc")],
    ]
    found = (at for tier in tiers for at, name in enumerate(columns) if name and key(name) in tier)
    return list(dict.fromkeys(found))


def column_called(columns: Sequence[str], name: str) -> int | None:
    for spelling in (str, key):
        if spelling(name) in (spelt := [spelling(column) for column in columns]):
            return spelt.index(spelling(name))
    return None


def stated_column(table: str, columns: Sequence[str], flag: str, name: str) -> int | None:
    at = column_called(columns, name)
    if at is None and name.isdecimal() and 1 <= int(name) <= len(columns):
        return int(name) - 1
    if at is None and name != "none":
        raise ReticentError(
            f"{table} has no column {name!r} for {flag}. "
            f"Its columns are: {listing(columns, len(columns))}."
        )
    return at
