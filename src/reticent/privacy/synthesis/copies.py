"""From a data set to a synthetic one: what is public, what is refused, and what is handed on.

The copy is built afresh from public facts and the private summary. No field of the real `Dataset`
reaches it unless it is named here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Ints
from reticent.data.catalogue import with_unrated
from reticent.data.dataset import Dataset
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.train_set import ShardedDataset
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing
from reticent.privacy.composition import Cost
from reticent.privacy.guarantee import Guarantee
from reticent.privacy.synthesis.columns import coded
from reticent.privacy.synthesis.generator import Generator
from reticent.privacy.synthesis.public import public_facts
from reticent.privacy.synthesis.scales import public_scale, without_unused_levels
from reticent.privacy.synthesis.steps import Coding, summarise
from reticent.progress import stage
from reticent.threads import single_threaded_blas


@dataclass(frozen=True)
class CopyRequest:
    cost: Cost
    columns: Sequence[str]
    """Of the users table."""
    include_guests: bool = False
    size: int | None = None
    min_size: int = 1
    """The fewest users to make up, if no `size` is given."""
    seed: int = 0
    """For drawing the made-up users. The noise has no seed."""


def synthetic_copy(
    source: ShardedDataset, request: CopyRequest, keys: Ints | None = None
) -> tuple[Dataset, Guarantee]:
    """A private copy of all the users, or of those with these keys. It charges no ledger."""
    data, public = with_unrated(source.data), public_facts(source.data)
    catalogue, rows = _catalogue(data), np.full(len(data.items), -1)
    rows[catalogue] = np.arange(len(catalogue))
    raw = data.user_columns or data.attributes
    columns = [coded(raw[name], name in data.categorical) for name in request.columns]
    train_set = source.train_set([labels for labels, _ in columns])
    if keys is not None:
        train_set = train_set.select(keys)
    if data.guests.any() and not request.include_guests:
        train_set = train_set.select(user_keys(data.users)[~data.guests])
    cells = {labels.name: cells for labels, cells in columns}
    coding = Coding(rows, len(catalogue), data.listed is not None, public_scale(data), cells)
    with single_threaded_blas():
        with stage("Summarising the users privately"):
            summary = summarise(train_set.shards, coding, request.cost)
        with stage("Drawing synthetic users"):
            generator = Generator(summary, request.seed)
            size = request.size or max(generator.default_size, request.min_size)
            drawn, attributes = generator.draw(size)

    known = catalogue[summary.items.known]
    items = summary.items.known.searchsorted(summary.items.rows)[drawn.items]
    shape = drawn.n_users, len(known)
    copy = Dataset(
        users=Vocabulary(f"s{number + 1}" for number in range(drawn.n_users)),
        items=data.items.take(known),
        ratings=Ratings.from_triples(drawn.users(), items, drawn.values, shape),
        scale=without_unused_levels(summary.scale, summary.levels > 0),
        titles=[data.titles[row] for row in known],
        attributes={attribute.name: attribute for attribute in attributes},
        item_columns={
            name: [cells[row] for row in known] for name, cells in data.item_columns.items()
        },
        listed=None if data.listed is None else np.ones(len(known), bool),
    )
    guarantee = Guarantee(
        epsilon=float(request.cost.loss.epsilon),
        delta=float(request.cost.loss.delta),
        rho=float(request.cost.rho),
        guests=request.include_guests,
        public=public,
    )
    return copy, guarantee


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
