"""From a data set to a synthetic one: what is public, what is refused, and what is handed on.

The copy is built afresh from public facts and the private summary. No field of the real `Dataset`
reaches it unless it is named here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.catalogue import with_unrated
from reticent.data.dataset import Dataset
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT, MOST_LEVELS, Scale, infer_scale
from reticent.data.train_set import ShardedDataset
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing
from reticent.privacy.guarantee import Guarantee
from reticent.privacy.synthesis.columns import coded
from reticent.privacy.synthesis.generator import Generator
from reticent.privacy.synthesis.public import public_facts
from reticent.privacy.synthesis.steps import Coding, summarise
from reticent.progress import stage
from reticent.threads import single_threaded_blas

STRENGTHS, STRONG_ABOVE = np.linspace(0.05, 1, 20, dtype=np.float32), 0.5


@dataclass(frozen=True)
class CopyRequest:
    epsilon: float
    delta: float
    columns: Sequence[str]
    """Of the users table."""
    include_guests: bool = False
    size: int | None = None
    seed: int = 0
    """For drawing the made-up users. The noise has no seed."""


def synthetic_copy(
    source: ShardedDataset, request: CopyRequest, keys: Ints | None = None
) -> tuple[Dataset, Guarantee]:
    """A private copy of all the users, or of those with these keys. It charges no ledger."""
    data, public = with_unrated(source.data), public_facts(source.data)
    catalogue, rows = _catalogue(data), np.full(len(data.items), -1)
    rows[catalogue] = np.arange(len(catalogue))
    levels, like_above = _grid(data)
    raw = data.user_columns or data.attributes
    columns = [coded(raw[name], name in data.categorical) for name in request.columns]
    train_set = source.train_set([labels for labels, _ in columns])
    if keys is not None:
        train_set = train_set.select(keys)
    if data.guests.any() and not request.include_guests:
        train_set = train_set.select(user_keys(data.users)[~data.guests])
    cells = {labels.name: cells for labels, cells in columns}
    coding = Coding(rows, len(catalogue), data.listed is not None, levels, like_above, cells)
    with single_threaded_blas():
        with stage("Summarising the users privately"):
            summary = summarise(train_set.shards, coding, request.epsilon, request.delta)
        with stage("Drawing synthetic users"):
            generator = Generator(summary, levels, like_above, request.seed)
            drawn, attributes = generator.draw(request.size or generator.default_size)

    known = catalogue[summary.items.known]
    items = summary.items.known.searchsorted(summary.items.rows)[drawn.items]
    shape = drawn.n_users, len(known)
    copy = Dataset(
        users=Vocabulary(f"s{number + 1}" for number in range(drawn.n_users)),
        items=data.items.take(known),
        ratings=Ratings.from_triples(drawn.users(), items, drawn.values, shape),
        scale=_scale(data.scale, levels[summary.levels > 0]),
        titles=[data.titles[row] for row in known],
        attributes={attribute.name: attribute for attribute in attributes},
        item_columns={
            name: [cells[row] for row in known] for name, cells in data.item_columns.items()
        },
        listed=None if data.listed is None else np.ones(len(known), bool),
    )
    guests = request.include_guests
    return copy, Guarantee(request.epsilon, request.delta, summary.rho, guests, public)


def user_columns(data: Dataset, names: Sequence[str] | None) -> list[str]:
    """These columns of the users table, or all. Only their names decide, which are public."""
    by_name = {name.casefold(): name for name in data.user_columns or data.attributes}
    wanted = list(by_name) if names is None else list(dict.fromkeys(map(str.casefold, names)))
    if unknown := [name for name in wanted if name not in by_name]:
        raise ReticentError(
            f"There is no attribute {unknown[0]!r}. The usable columns of --users are: "
            f"{listing(by_name.values())}."
        )
    return [by_name[name] for name in wanted]


def _catalogue(data: Dataset) -> Ints:
    """The items file's rows, or else all the rated items.

    They are sorted by id, since the order of the real data tells which items were rated.
    """
    ids = data.items.ids
    rows = range(len(ids)) if data.listed is None else np.flatnonzero(data.listed).tolist()
    return np.array(sorted(rows, key=lambda row: (len(ids[row]), ids[row])), np.int64)


def _grid(data: Dataset) -> tuple[Floats, float]:
    """The values that made-up ratings may take, and the like threshold among them.

    They follow from the scale's ends. Its `levels` are values that users gave, and are not used.
    """
    low, high = data.scale.low, data.scale.high
    if data.scale.implicit:
        return STRENGTHS, STRONG_ABOVE
    halves = 2 * (high - low)
    count = int(halves) + 1 if halves.is_integer() and 4 <= halves < MOST_LEVELS else MOST_LEVELS
    return np.linspace(low, high, count).astype(np.float32), data.scale.like_above


def _scale(public: Scale, levels: Floats) -> Scale:
    if public.implicit:
        return IMPLICIT
    found = infer_scale(levels, np.ones(len(levels), int), (public.low, public.high))
    return replace(found, like_above=public.like_above)
