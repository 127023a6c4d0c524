"""From a data set to its private summary, and from that to a synthetic copy.

Both are built afresh from public facts and noisy sums. No field of the real `Dataset` reaches them
unless it is named here.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reticent.arrays import Ints
from reticent.data.catalogue import with_unrated
from reticent.data.dataset import Dataset
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.train_set import Shard, ShardedDataset
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing
from reticent.privacy.composition import Cost
from reticent.privacy.guarantee import Guarantee
from reticent.privacy.synthesis.accountant import Accountant
from reticent.privacy.synthesis.columns import coded
from reticent.privacy.synthesis.generator import Generator
from reticent.privacy.synthesis.public import check_times, public_facts
from reticent.privacy.synthesis.scales import public_scale, without_unused_levels
from reticent.privacy.synthesis.steps import Coding, NoisySums, read_as, summarise
from reticent.privacy.synthesis.summary import PrivateSummary
from reticent.progress import stage
from reticent.threads import single_threaded_blas

TEST_STEP = "test"
_TESTED = "tested privately"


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
    half_life: float | None = None
    later_shares: Mapping[str, float] = field(default_factory=dict)
    """The weights of the steps that the caller will run on `RealUsers.summarised`."""
    tested_share: float = 0.0
    """Of the users, who are left out of every step but `TEST_STEP`."""


@dataclass(frozen=True, eq=False)
class PrivateOutput:
    """What one run lets out. Whatever is computed from this alone has its guarantee."""

    summary: PrivateSummary
    catalogue: Dataset
    """The items that may be named, as in `summary.items.known`, and the scale. It has no users."""
    guarantee: Guarantee

    @property
    def item_rows(self) -> Ints:
        """The row in `catalogue` of each item of the summary's sums."""
        items = self.summary.items
        return items.known.searchsorted(items.rows)


@dataclass(frozen=True, eq=False)
class RealUsers:
    """For steps after the summary. Their ratings are over the catalogue of the `PrivateOutput`.

    A secret draw puts a user in one of these groups, so each group has the whole cost to
    spend: that is parallel composition.
    """

    summarised: NoisySums
    tested: NoisySums


def synthetic_copy(
    sharded: ShardedDataset, request: CopyRequest, keys: Ints | None = None
) -> tuple[Dataset, Guarantee]:
    private, _ = summarise_privately(sharded, request, keys)
    return draw_copy(private, request), private.guarantee


def summarise_privately(
    sharded: ShardedDataset, request: CopyRequest, keys: Ints | None = None
) -> tuple[PrivateOutput, RealUsers]:
    """Summarise all the users, or those with these keys. It charges no ledger."""
    guarantee = Guarantee(
        epsilon=float(request.cost.loss.epsilon),
        delta=float(request.cost.loss.delta),
        rho=float(request.cost.rho),
        guests=request.include_guests,
        public=public_facts(sharded.data),
    )
    if request.half_life is not None:
        check_times(sharded.data)
    data = with_unrated(sharded.data)
    candidates = _candidate_items(data)
    rows = np.full(len(data.items), -1)
    rows[candidates] = np.arange(len(candidates))

    raw = data.user_columns or data.attributes
    columns = [coded(raw[name], name in data.categorical) for name in request.columns]
    cells = {labels.name: cells for labels, cells in columns}
    train_set = sharded.train_set([labels for labels, _ in columns])
    if keys is not None:
        train_set = train_set.select(keys)
    if data.guests.any() and not request.include_guests:
        train_set = train_set.select(user_keys(data.users)[~data.guests])
    # Ids such as row numbers shift when a user leaves, and everyone's draws would shift with them.
    train_set = train_set.rekeyed(new_secret())

    tested = train_set.part(0, request.tested_share, _TESTED, request.seed)
    if request.tested_share:
        train_set = train_set.without_part(0, request.tested_share, _TESTED, request.seed)

    coding = Coding(
        rows,
        len(candidates),
        data.listed is not None,
        public_scale(data),
        cells,
        request.half_life,
        request.later_shares,
    )
    with single_threaded_blas(), stage("Summarising the users privately"):
        summary, summarised = summarise(train_set.shards, coding, request.cost)
    scale = without_unused_levels(summary.scale, summary.levels > 0)
    named = candidates[summary.items.known]
    private = PrivateOutput(summary, _catalogue(data, named, scale), guarantee)

    for_test = NoisySums(
        Accountant(request.cost, {TEST_STEP: 1}), read_as(scale, tested.shards, coding.scale)
    )
    named_rows = np.full(len(data.items), -1)
    named_rows[named] = np.arange(len(named))
    groups = (sums.mapped(_renumbered, named_rows, len(named)) for sums in (summarised, for_test))
    return private, RealUsers(*groups)


def new_secret() -> bytes:
    """Like the noise, it is never seeded or stored."""
    return secrets.token_bytes(16)


def draw_copy(private: PrivateOutput, request: CopyRequest) -> Dataset:
    with single_threaded_blas(), stage("Drawing synthetic users"):
        generator = Generator(private.summary, request.seed)
        size = request.size or max(generator.default_size, request.min_size)
        drawn, attributes = generator.draw(size)
    items = private.item_rows[drawn.items]
    shape = (size, len(private.catalogue.items))
    return replace(
        private.catalogue,
        users=Vocabulary(f"s{number + 1}" for number in range(size)),
        ratings=Ratings.from_triples(drawn.users(), items, drawn.values, shape),
        attributes={attribute.name: attribute for attribute in attributes},
    )


def user_columns(data: Dataset, names: Sequence[str] | None) -> list[str]:
    """These columns of the users table, or all. Only their names decide, which are public."""
    by_name = {name.casefold(): name for name in data.user_columns or data.attributes}
    if names is None and "user_keys" in data.guessed:
        raise ReticentError(
            "The objects of the users file differ in their keys, so one user could add a column. "
            "Name the columns with --attributes, or give every object the same keys."
        )
    # Sorted, since one object can change the order of a JSON file's keys.
    wanted = sorted(by_name) if names is None else list(dict.fromkeys(map(str.casefold, names)))
    if unknown := [name for name in wanted if name not in by_name]:
        raise ReticentError(
            f"There is no attribute {unknown[0]!r}. The usable columns of --users are: "
            f"{listing(by_name.values())}."
        )
    return [by_name[name] for name in wanted]


def _renumbered(shard: Shard, rows: Ints, n_items: int) -> Shard:
    """Built afresh, since the old item rows and `strongest` depend on other users."""
    ratings = shard.ratings.renumbered(rows, n_items)
    return Shard(shard.keys, ratings, {}, np.empty((len(shard.keys), 0), np.float32))


def _catalogue(data: Dataset, rows: Ints, scale: Scale) -> Dataset:
    nobody = np.empty(0, np.int64)
    titles = data.items.ids if "titles" in data.guessed else data.titles  # those of people's rows
    return Dataset(
        users=Vocabulary(()),
        items=data.items.take(rows),
        ratings=Ratings.from_triples(nobody, nobody, np.empty(0, np.float32), (0, len(rows))),
        scale=scale,
        titles=[titles[row] for row in rows],
        item_columns={
            name: [cells[row] for row in rows] for name, cells in data.item_columns.items()
        },
        listed=None if data.listed is None else np.ones(len(rows), bool),
        item_options=data.item_options,
    )


def _candidate_items(data: Dataset) -> Ints:
    """The items file's rows, or else all the rated items.

    They are sorted by id, since the order of the real data tells which items were rated.
    """
    ids = data.items.ids
    rows = range(len(ids)) if data.listed is None else np.flatnonzero(data.listed).tolist()
    return np.array(sorted(rows, key=lambda row: (len(ids[row]), ids[row])), np.int64)
