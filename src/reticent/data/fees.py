"""Lines of an order that are no products, such as postage."""

import re

# These make a fee of any short title that ends in one.
_SURE = {"postage", "shipping", "surcharge", "commission", "fee", "fees", "gratuity"}
# These need the rest of the title to be as dull: a carriage clock is a product.
_LIKELY = (
    "carriage delivery freight charge charges discount tax taxes vat tip adjustment manual "
    "insurance handling deposit refund rounding samples coupon packing donation"
)
_DULL = (
    "next same day standard express free flat rate local international bank sales service order "
    "package protection cost costs and"
)
_FEE_WORDS = {*_SURE, *_LIKELY.split()}
_ALLOWED = {*_FEE_WORDS, *_DULL.split()}
_MOST_WORDS = 4


def is_likely_fee(title: str) -> bool:
    words = re.findall(r"[^\W\d_]+", title.casefold())
    if not 0 < len(words) <= _MOST_WORDS:
        return False
    return words[-1] in _SURE or (_ALLOWED.issuperset(words) and not _FEE_WORDS.isdisjoint(words))
