"""Text to a filter, by recursive descent. No part of it is ever run as SQL or Python.

    filter    = clause {"or" clause}
    clause    = term {"and" term}
    term      = "not" term | "(" filter ")" | "rated" among | "known" "(" quantity ")"
              | quantity (operator value | ["not"] "in" "(" value {"," value} ")")
    quantity  = name | ("ratings" | "rating") [among]
    among     = "(" (item id | filter on ratings) ")"
"""  # fmt: skip

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from reticent.errors import ReticentError
from reticent.privacy.queries.filters import (
    EVERYTHING,
    KEYWORDS,
    Aggregate,
    Column,
    Comparison,
    Filter,
    Item,
    Known,
    Quantity,
    RatingValue,
    all_of,
    any_of,
    negated,
    parse_value,
    rated,
)

MAX_LENGTH = 4000
MAX_DEPTH = 20

_TOKEN = re.compile(
    r"""(?P<quoted>'(?:[^']|'')*+'|"(?:[^"]|"")*+")
      | (?P<word>[\w.:+-]+)
      | (?P<symbol><=|>=|<>|!=|==|\S)
      | (?P<end>\Z)""",
    re.VERBOSE,
)
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


def parse_filter(text: str) -> Filter:
    parser = _Parser(text, "filter")
    where = parser.filter()
    parser.finish("'and', 'or' or the end")
    return where


def parse_quantity(text: str) -> Quantity:
    parser = _Parser(text, "quantity")
    quantity = parser.quantity()
    parser.finish("the end (a name with spaces goes in quotes)")
    return quantity


class _Parser:
    def __init__(self, text: str, subject: str) -> None:
        if len(text) > MAX_LENGTH:
            raise ReticentError(f"A {subject} may be at most {MAX_LENGTH:,} characters long.")
        if _NOT_TEXT.search(text):
            raise ReticentError(f"The {subject} holds bytes that are not text. Type it again.")
        self._ahead = list(_TOKEN.finditer(text))[::-1]  # a stack, with the next token on top
        self._subject = subject
        self._depth = 0
        self._in_ratings = False

    def filter(self) -> Filter:
        clauses = [self._clause()]
        while self._accept("or"):
            clauses.append(self._clause())
        return any_of(*clauses)

    def quantity(self) -> Quantity:
        if self._accept("rating"):
            return RatingValue() if self._in_ratings else Aggregate("rating", self._among_or_all())
        if not self._in_ratings and self._accept("ratings"):
            return Aggregate("ratings", self._among_or_all())
        if self._next in KEYWORDS:
            self._fail("a column name")
        return Column(self._text("a column name").casefold())

    def finish(self, expected: str) -> None:
        if self._next:
            self._fail(expected)

    def _clause(self) -> Filter:
        terms = [self._term()]
        while self._accept("and"):
            terms.append(self._term())
        return all_of(*terms)

    def _term(self) -> Filter:
        negate = False
        while self._accept("not"):
            negate = not negate
        term = self._plain_term()
        return negated(term) if negate else term

    def _plain_term(self) -> Filter:
        if self._next == "(":
            with self._brackets():
                return self.filter()
        if self._accept("known"):
            with self._brackets():
                return Known(self.quantity())
        if not self._in_ratings:
            return rated(self._among()) if self._accept("rated") else self._test(self.quantity())
        if self._accept("item"):
            wanted, ids = self._choices("=, != or in")
            listed = any_of(*map(Item, ids))
            return listed if wanted else negated(listed)
        return self._test(self.quantity())

    def _test(self, quantity: Quantity) -> Filter:
        if order := self._accept("<", "<=", ">", ">="):
            token = self._ahead[-1]
            if isinstance(number := parse_value(self._text("a number")), str):
                self._fail("a number", token)
            return Comparison(quantity, order, number)
        if self._in_ratings and isinstance(quantity, Column) and self._accept("contains"):
            return Comparison(quantity, "contains", self._text("some text").casefold())
        wanted, values = self._choices("=, !=, <, <=, >, >= or in")
        listed = any_of(*(Comparison(quantity, "=", parse_value(value)) for value in values))
        return listed if wanted else all_of(Known(quantity), negated(listed))

    def _choices(self, expected: str) -> tuple[bool, list[str]]:
        """Whether the values are wanted or ruled out, and the values."""
        if sign := self._accept("=", "==", "!=", "<>"):
            return sign in ("=", "=="), [self._text("a value")]
        wanted = not self._accept("not")
        if not self._accept("in"):
            self._fail(expected)
        with self._brackets():
            values = [self._text("a value")]
            while self._accept(","):
                values.append(self._text("a value"))
        return wanted, values

    def _among_or_all(self) -> Filter:
        return self._among() if self._next == "(" else EVERYTHING

    def _among(self) -> Filter:
        self._in_ratings = True
        with self._brackets():
            alone = len(self._ahead) > 1 and self._ahead[-2][0] == ")"
            among = Item(self._text("an item id")) if alone else self.filter()
        self._in_ratings = False
        return among

    @contextmanager
    def _brackets(self) -> Iterator[None]:
        if not self._accept("("):
            self._fail("'('")
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ReticentError(f"A {self._subject} may nest brackets at most {MAX_DEPTH} deep.")
        yield
        if not self._accept(")"):
            self._fail("')'")
        self._depth -= 1

    @property
    def _next(self) -> str:
        return self._ahead[-1][0].casefold()

    def _accept(self, *texts: str) -> str | None:
        return self._ahead.pop()[0] if self._next in texts else None

    def _text(self, expected: str) -> str:
        token = self._ahead.pop()
        if quoted := token["quoted"]:
            return quoted[1:-1].replace(2 * quoted[0], quoted[0])
        return token["word"] or self._fail(expected, token)

    def _fail(self, expected: str, token: re.Match[str] | None = None) -> NoReturn:
        token = token or self._ahead[-1]
        found = repr(token[0][:40]) if token[0] else "the end"
        if token[0] in ("'", '"'):
            found = "a quote that is never closed"
        raise ReticentError(
            f"Can't read the {self._subject} at character {token.start() + 1}: "
            f"expected {expected}, but found {found}."
        )
