"""The strength of each row in a log of events, from its kind."""

from collections import ChainMap, Counter
from collections.abc import Mapping, Sequence

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.event_kinds import USUAL
from reticent.errors import listing
from reticent.reading.columns import key, words
from reticent.reading.ids import IdColumn, read_ids
from reticent.reading.table import EmptyTableError, Table

STRENGTH = "strength"
"""The name of a column that holds the strengths themselves."""
_FILLERS = {"a", "the", "to", "from", "add", "added", "product", "item", "page", "details", "video"}
_PLACES = {"list", "search"}
_VIEWS = {"view", "views", "viewed", "pv", "visit"}
_MOST_NOTED = 40


def _kind(name: str) -> str:
    """In any case and punctuation, without WooCommerce's prefix. A code of -1 is not 1."""
    sign = "-" if name.startswith("-") else ""
    return sign + key(name.removeprefix("wc-"))


def _strength(kind: str, stated: Mapping[str, float]) -> float:
    """NaN if it is unknown. A name made of known words, as "Order Cancelled" is, has the least."""
    given = {_kind(name): strength for name, strength in stated.items()}
    parts = [USUAL.get(word, np.nan) for word in _telling_words(kind)]
    return float(ChainMap(given, USUAL).get(_kind(kind), np.min(parts or [np.nan])))


def _telling_words(kind: str) -> list[str]:
    """A view in a list is an impression, but a click in a list is a click."""
    own = [word for word in words(kind) if word not in _FILLERS]
    acts = [word for word in own if word not in _PLACES]
    return acts if acts and not _VIEWS.intersection(acts) else own


def mostly_kinds(cells: Sequence[str], stated: Mapping[str, float]) -> bool:
    rows = Counter(filter(None, cells))
    known = sum(rows[kind] for kind in rows if not np.isnan(_strength(kind, stated)))
    return 2 * known > rows.total()


def event_strengths(table: Table, column: int, users: IdColumn, kept: Mask) -> Floats:
    """The strength of each row, or NaN if its kind is unknown. The notes count the kept rows."""
    kinds = read_ids(table, column, tidy=False)
    heading = table.columns[column]
    if key(heading).endswith("status"):
        kinds = _filled_down(kinds, users)
    strengths = {kind: _strength(kind, table.space.options.strengths or {}) for kind in kinds.names}
    counts = np.bincount(kinds.codes[kept]).tolist()
    rows = +Counter(dict(zip(kinds.names, counts, strict=False)))
    unknown = [kind for kind, _ in rows.most_common() if np.isnan(strengths[kind])]
    for place, (kind, count) in enumerate(rows.most_common()):
        strength = strengths[kind]
        meaning = "an unknown kind" if np.isnan(strength) else f"strength {strength:g}"
        fate = ", dropped unless --strengths names it" if np.isnan(strength) else ""
        table.space.count(table.name, count, f"events of {meaning}{fate}")
        if place < _MOST_NOTED:
            table.space.example(f"{table.name}: {kind[:60]!r} events ({meaning})", count)
    if len(unknown) == len(rows):
        raise EmptyTableError(
            table.name,
            f"has no known kind of event in column {heading!r}, only {listing(unknown, 40)}",
            "Give each a strength up to 1, as in --strengths KIND=1,KIND=0.1, name another "
            "--event-column, or count every row as a like with --implicit",
        )
    return np.array([strengths[kind] for kind in kinds.names], np.float32)[kinds.codes]


def _filled_down(kinds: IdColumn, users: IdColumn) -> IdColumn:
    """Shopify writes the status of an order on its first line alone."""
    order = np.argsort(users.codes, kind="stable")  # so that others' rows between have no say
    follows = kinds.where(not kind for kind in kinds.names)[order]
    follows &= np.diff(users.codes[order], prepend=-1) == 0
    sources = np.empty_like(order)
    sources[order] = order[np.maximum.accumulate(np.where(follows, 0, np.arange(len(order))))]
    return kinds.keep(sources)
