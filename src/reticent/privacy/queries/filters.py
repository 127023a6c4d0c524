"""Filters as trees. Each prints in one normal form, however it was spelled."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

KEYWORDS = frozenset({"and", "or", "not", "in", "contains", "known", "rated", "rating", "ratings"})
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?")


@dataclass(frozen=True)
class Column:
    """An attribute of a user, or inside `Aggregate` a detail of an item. The name is casefolded."""

    name: str

    def __str__(self) -> str:
        plain = self.name.isascii() and self.name.isidentifier()
        return self.name if plain and self.name not in {*KEYWORDS, "item"} else _quoted(self.name)


@dataclass(frozen=True)
class RatingValue:
    """The value of one rating."""

    def __str__(self) -> str:
        return "rating"


@dataclass(frozen=True)
class Aggregate:
    """The number ("ratings") or the mean ("rating") of a user's ratings that pass a filter."""

    kind: Literal["ratings", "rating"]
    among: "Filter"

    def __str__(self) -> str:
        return self.kind if self.among == EVERYTHING else f"{self.kind}({self.among})"


Quantity: TypeAlias = Column | RatingValue | Aggregate


@dataclass(frozen=True)
class Comparison:
    """False wherever the quantity is missing."""

    quantity: Quantity
    operator: str
    value: float | str

    def __str__(self) -> str:
        match self:
            case Comparison(Aggregate("ratings", among), ">=", 1.0) if among != EVERYTHING:
                return f"rated({among})"
        value = _quoted(self.value) if isinstance(self.value, str) else format_number(self.value)
        return f"{self.quantity} {self.operator} {value}"


@dataclass(frozen=True)
class Known:
    quantity: Quantity

    def __str__(self) -> str:
        return f"known({self.quantity})"


@dataclass(frozen=True)
class Item:
    """Ids match as typed: 007 is not 7."""

    id: str

    def __str__(self) -> str:
        return f"item = {_quoted(self.id)}"


Condition: TypeAlias = Comparison | Known | Item


@dataclass(frozen=True)
class Not:
    condition: Condition

    def __str__(self) -> str:
        return f"not {self.condition}"


@dataclass(frozen=True)
class Junction:
    word: Literal["and", "or"]
    parts: "frozenset[Filter]"

    def __str__(self) -> str:
        parts = (f"({part})" if isinstance(part, Junction) else str(part) for part in self.parts)
        return f" {self.word} ".join(sorted(parts))


Filter: TypeAlias = Condition | Not | Junction
EVERYTHING = Junction("and", frozenset())


def all_of(*parts: Filter) -> Filter:
    return _joined("and", parts)


def any_of(*parts: Filter) -> Filter:
    return _joined("or", parts)


def negated(part: Filter) -> Filter:
    """The complement, with "not" moved inward by De Morgan's laws."""
    if isinstance(part, Junction):
        return _joined("or" if part.word == "and" else "and", map(negated, part.parts))
    return part.condition if isinstance(part, Not) else Not(part)


def rated(among: Filter) -> Filter:
    return Comparison(Aggregate("ratings", among), ">=", 1.0)


def item_columns(part: Filter | Quantity, of_items: bool = False) -> set[str]:
    """The columns that are named inside an `Aggregate`, where they are those of the items."""
    match part:
        case Column(name) if of_items:
            return {name}
        case Aggregate(_, among):
            return item_columns(among, of_items=True)
        case Comparison(inner) | Known(inner) | Not(inner):
            return item_columns(inner, of_items)
        case Junction(_, parts):
            return {name for inner in parts for name in item_columns(inner, of_items)}
    return set()


def parse_value(text: str) -> float | str:
    """How a cell or a literal compares: as a number if it is one, or else as text in any case."""
    text = text.strip().casefold()
    if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
        return number + 0.0  # -0 is 0
    return text


def format_number(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def _joined(word: Literal["and", "or"], parts: Iterable[Filter]) -> Filter:
    flat: set[Filter] = set()
    for part in parts:
        flat |= part.parts if isinstance(part, Junction) and part.word == word else {part}
    return flat.pop() if len(flat) == 1 else Junction(word, frozenset(flat))


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
