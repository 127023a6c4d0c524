"""Pictures, links, prices and words, from the columns of an items file that usually hold them.

Each function returns one string per item, or an empty list if no item has one.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

Columns = Mapping[str, Sequence[str]]

MAX_TEXT = 1000
_WEB_ADDRESS = ("https://", "http://")
_PICTURE_WORDS = ("image", "img", "picture", "poster", "cover", "thumbnail")
# In order of preference.
_LINKS = ("link", "url", "permalink", "producturl", "productlink", "itemurl", "externalurl", "href")
_PRICES = ("saleprice", "price", "variantprice", "regularprice", "unitprice", "retailprice")
_CURRENCIES = ("currency", "currencycode", "pricecurrency")
# A relative link has no scheme and no host. Browsers take a backslash for a slash.
_LINK = re.compile(r"(?:https?://|(?!//)(?=[^:]*(?:[/?#]|$)))[^\x00-\x20\x7f\\]+", re.IGNORECASE)
_PRICE = re.compile(r"\D{0,8}\d.{0,30}")
_NOT_PROSE = re.compile(r"(?:^|[\W_])(?:id|sku|isbn|asin|handle|parent|date|price|currency)$")
_MARKUP = re.compile(r"<[^<>]*>|https?://\S+|\\n")
_WORD = re.compile(r"\b[^\W\d_]{2}")


def pictures(columns: Columns) -> list[str]:
    """The picture column with most addresses. Of equals the last, as sizes run small to large."""
    candidates = [
        [cell if cell.startswith(_WEB_ADDRESS) else "" for cell in cells]
        for name, cells in columns.items()
        if _is_picture(name)
    ]
    return _unless_blank(min(reversed(candidates), key=lambda cells: cells.count(""), default=[]))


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
    """The cells that hold words, such as author, brand and description, without their markup."""
    prose = [
        cells
        for name, cells in columns.items()
        if not (_is_picture(name) or _key(name) in _LINKS or _NOT_PROSE.search(name))
    ]
    return _unless_blank(list(map(_text, zip(*prose, strict=True))))


def _text(cells: Iterable[str]) -> str:
    # Shortest first, so that a long description is cut and an author is not.
    plain = (_MARKUP.sub(" ", cell[: 10 * MAX_TEXT]) for cell in sorted(cells, key=len))
    return " ".join(" ".join(filter(_WORD.search, plain)).split())[:MAX_TEXT]


def _shown_price(price: str, currency: str) -> str:
    if not re.fullmatch(r"[\d.,]+", price):
        return price
    cents = "0" if re.search(r"[.,]\d$", price) else ""
    return f"{price}{cents} {currency}".rstrip()


def _first_valid(columns: Columns, names: Sequence[str], valid: re.Pattern[str]) -> list[str]:
    """For each item, its first valid cell among the columns with these names."""
    by_key = {_key(name): cells for name, cells in columns.items()}
    rows = zip(*(by_key[name] for name in names if name in by_key), strict=True)
    return _unless_blank([next(filter(valid.fullmatch, cells), "") for cells in rows])


def _is_picture(name: str) -> bool:
    return any(word in name.casefold() for word in _PICTURE_WORDS)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _unless_blank(cells: list[str]) -> list[str]:
    return cells if any(cells) else []
