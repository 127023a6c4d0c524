"""Pictures, links, prices and words, from the columns of an items file that usually hold them.

Each function returns one value per item, or an empty list if no item has one.
"""

import re
from collections.abc import Iterable, Sequence

from reticent.data.categories import Columns, column_key

MAX_TEXT = 1000
_ADDRESS = re.compile(r"""https?://[^"]+?(?=[\s,;|]{1,4}https?://|"|'[],}]|$)""")
_THUMBNAIL = re.compile(r'"thumb\w*": ?"[^"]*"')
_LESSER_PICTURE = re.compile(r"additional|small|thumb|swatch")
_PICTURE_WORDS = ("image", "img", "picture", "poster", "cover", "thumbnail")
# In order of preference.
_LINKS = ("link", "url", "permalink", "producturl", "productlink", "itemurl", "externalurl", "href")
_PRICES = (
    *("saleprice", "specialprice", "price", "variantprice"),
    *("regularprice", "unitprice", "retailprice"),
)
_OFF_SALE = dict.fromkeys(
    ("status", "poststatus", "productstatus"),
    ("draft", "archived", "private", "trash", "inactive", "disabled", "discontinued"),
) | dict.fromkeys(
    ("published", "visible", "productvisible", "isvisible", "active", "isactive"),
    ("false", "no", "n", "0", "-1"),
)
_ONCE_SOLD = ("archived", "discontinued")
_CURRENCIES = ("currency", "currencycode", "pricecurrency")
# A relative link has no scheme and no host. Browsers take a backslash for a slash.
_LINK = re.compile(r"(?:https?://|(?!//)(?=[^:]*(?:[/?#]|$)))[^\x00-\x20\x7f\\]+", re.IGNORECASE)
_PRICE = re.compile(r"(?=.*[1-9])\D{0,8}\d.{0,30}")  # shops write 0 where they have no sale price
# Nobody takes two items as alike because one firm printed or shipped them.
_NOT_PROSE = re.compile(
    r"(?:^|[\W_])(?:id|sku|isbn|asin|handle|parent|date|price|currency|publisher|supplier)$"
)
_MARKUP = re.compile(r"<[^<>]*>|https?://\S+|\\n")
_WORD = re.compile(r"\b[^\W\d_]{2}")


def pictures(columns: Columns) -> list[str]:
    """For each item, the first address in the best column that has one for it."""
    # Of equals the last is best, as sizes run from small to large.
    names = sorted(filter(_is_picture, reversed(list(columns))), key=_rank_of_picture)
    rows = zip(*(columns[name] for name in names), strict=True)
    return _unless_blank([next(filter(None, map(_first_address, cells)), "") for cells in rows])


def _rank_of_picture(name: str) -> tuple[bool, list[int]]:
    return bool(_LESSER_PICTURE.search(name)), list(map(int, re.findall(r"\d{1,3}", name)))


def _first_address(cell: str) -> str:
    """A cell may list several, also in JSON, where a thumbnail is the last resort."""
    if not cell.startswith(("http", "[", "{")):
        return ""
    found = _ADDRESS.search(_THUMBNAIL.sub("", cell)) or _ADDRESS.search(cell)
    return found[0] if found else ""


def on_sale(columns: Columns) -> list[bool]:
    """False for drafts and archived products. Empty if that is none of the items, or all."""
    sold = [not marks for marks in _off_sale_marks(columns)]
    return sold if any(sold) and not all(sold) else []


def drafts(columns: Columns) -> list[bool]:
    """The items that are off sale, and may never have been shown to the public."""
    hidden = [bool(marks) and marks.isdisjoint(_ONCE_SOLD) for marks in _off_sale_marks(columns)]
    return hidden if any(hidden) and on_sale(columns) else []


def _off_sale_marks(columns: Columns) -> list[set[str]]:
    """For each item, its cells that say that it is off sale."""
    marks = [
        [{cell.casefold().lstrip("'")}.intersection(_OFF_SALE[column_key(name)]) for cell in cells]
        for name, cells in columns.items()
        if column_key(name) in _OFF_SALE
    ]
    return [set().union(*row) for row in zip(*marks, strict=True)]


def links(columns: Columns) -> list[str]:
    return _first_valid(columns, _LINKS, _LINK)


def is_link(text: str) -> bool:
    """Whether it is an http(s) or relative address, and so can't run a script."""
    return bool(_LINK.fullmatch(text))


def prices(columns: Columns) -> list[str]:
    """As written. A bare number gets both its decimals, and its currency if a column has that."""
    written = _first_valid(columns, _PRICES, _PRICE)
    currencies = _first_valid(columns, _CURRENCIES, re.compile(r"\D{1,4}")) or [""] * len(written)
    return list(map(_shown_price, written, currencies))


def texts(columns: Columns) -> list[str]:
    """A line for each cell that holds words, such as author or description, without its markup."""
    prose = [
        cells
        for name, cells in columns.items()
        if not (_is_picture(name) or column_key(name) in _LINKS or _NOT_PROSE.search(name))
    ]
    return _unless_blank(list(map(_text, zip(*prose, strict=True))))


def _text(cells: Iterable[str]) -> str:
    # Shortest first, so that a long description is cut and an author is not.
    plain = (_MARKUP.sub(" ", cell[: 10 * MAX_TEXT]) for cell in sorted(cells, key=len))
    return "\n".join(" ".join(cell.split()) for cell in plain if _WORD.search(cell))[:MAX_TEXT]


def _shown_price(price: str, currency: str) -> str:
    if not re.fullmatch(r"[\d.,]+", price):
        return price
    price = re.sub(r"(?<=\.\d\d)00+$", "", price)  # as a database keeps it: 52.0000
    cents = "0" if re.search(r"[.,]\d$", price) else ""
    return f"{price}{cents} {currency}".rstrip()


def _first_valid(columns: Columns, names: Sequence[str], valid: re.Pattern[str]) -> list[str]:
    """For each item, its first valid cell among the columns with these names."""
    by_key = {column_key(name): cells for name, cells in columns.items()}
    rows = zip(*(by_key[name] for name in names if name in by_key), strict=True)
    return _unless_blank([next(filter(valid.fullmatch, cells), "") for cells in rows])


def _is_picture(name: str) -> bool:
    return any(word in name.casefold() for word in _PICTURE_WORDS)


def _unless_blank(cells: list[str]) -> list[str]:
    return cells if any(cells) else []
