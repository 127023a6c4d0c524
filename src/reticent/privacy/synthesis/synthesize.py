"""A log of made-up users, with a guarantee."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from reticent.data.dataset import Dataset
from reticent.data.draws import draw, user_keys
from reticent.data.train_set import ShardedDataset
from reticent.data.writing import check_destinations, write_synthetic
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.metrics import usefulness
from reticent.metrics.usefulness import MetricChange
from reticent.privacy.guarantee import DEFAULT_DELTA, Guarantee
from reticent.privacy.spending import Spending
from reticent.privacy.synthesis.copies import CopyRequest, synthetic_copy, user_columns
from reticent.privacy.synthesis.scales import warn_if_misread
from reticent.progress import stage

MAX_SIZE = 1_000_000
MAX_TEST_USERS = 5000


@dataclass(frozen=True)
class CopyUsefulness:
    """How well EASE, fitted on a copy, ranks for real users who are not behind that copy."""

    ndcg: MetricChange
    users: int


@dataclass(frozen=True, eq=False)
class SyntheticCopy:
    """What `synthesize` returns.

    Attributes:
        data: The made-up users, with their ratings and attributes.
        guarantee: What the copy promises to the real users.
        holdout: With `holdout=True`, the NDCG@10 of a recommender fitted on such a copy. It comes
            from real data, and is outside the guarantee.
    """

    data: Dataset
    guarantee: Guarantee
    holdout: CopyUsefulness | None
    _inputs: tuple[PathLike, ...] = field(repr=False)

    def save(self, path: PathLike, *, users_output: PathLike | None = None) -> None:
        """Write the ratings, with the columns user, item and rating.

        Args:
            path: A name that ends in .csv or .parquet.
            users_output: Where to write the made-up users' attributes as well.

        Raises:
            ReticentError: A file can't be written, or is one of the inputs.
        """
        check_destinations(path, users_output, self._inputs)
        write_synthetic(self.data, path, users_output)


def synthesize(
    data: Dataset,
    *,
    epsilon: float,
    delta: float = DEFAULT_DELTA,
    size: int | None = None,
    attributes: Sequence[str] | None = None,
    include_guests: bool = False,
    ledger: PathLike | None = None,
    budget: float | None = None,
    delta_budget: float | None = None,
    holdout: bool = False,
) -> SyntheticCopy:
    """Make up users who rate as the real ones do, under (ε, δ)-differential privacy.

    Args:
        data: What `reticent.read` returned. Its items file, if it has one, is taken to be public.
        epsilon: The ε of the guarantee, for one user with all of their ratings and attributes.
        delta: The δ of the guarantee.
        size: How many users to make up. The default is about twice as many as there are, from
            3,000 to 200,000, and no more than give 3 million ratings. It does not change the cost.
        attributes: The columns of the users table to make up too. The default is all usable ones.
        include_guests: Keep guests, and accept that each session is protected alone.
        ledger: A file whose budget pays for the copy. Without one, nothing counts repeated runs.
        budget: The total ε, if the ledger is new.
        delta_budget: The total δ, if the ledger is new or has none.
        holdout: Also measure what such a copy is worth to a recommender, on held-out real users.

    Returns:
        The copy, with its guarantee and a `save` method. Each call gives a different one.

    Raises:
        ReticentError: An argument won't do, the data was read in a way that lets one user change
            the rows of others, or the ledger has too little left.

    Example:
        >>> data = reticent.read("ratings.csv", items="items.csv")
        >>> copy = reticent.synthesize(data, epsilon=4, size=500)
        >>> len(copy.data.users)
        500
        >>> copy.save("copy.parquet")
    """
    spending = Spending.of(epsilon, delta, ledger, budget, delta_budget)
    if size is not None and not (isinstance(size, int) and 1 <= size <= MAX_SIZE):
        raise ReticentError(f"size (--size) must be from 1 to {MAX_SIZE:,}, not {size!r}.")
    sharded = ShardedDataset.of(data)
    columns = user_columns(data, [attributes] if isinstance(attributes, str) else attributes)
    request = CopyRequest(spending.cost, columns, include_guests, size)
    spending.announce(data, include_guests)
    with spending.charged("synthesize"):
        worth = _hold_out(data, request) if holdout else None
        copy, guarantee = synthetic_copy(sharded, request)
    warn_if_misread(copy.scale, data.scale)
    inputs: tuple[PathLike, ...] = tuple(one.name for one in data.sources)
    if ledger:
        inputs += (ledger,)
    return SyntheticCopy(copy, guarantee, worth, inputs)


def _hold_out(data: Dataset, request: CopyRequest) -> CopyUsefulness | None:
    """Whether the test can be run depends on real data, so its failure must not end the run."""
    train, test = _split_users(data, request.seed)
    try:
        with stage("Testing on held-out users"):
            trial, _ = synthetic_copy(ShardedDataset.of(train), request)
            return _usefulness(train, trial, test, request.seed)
    except Exception as error:
        logging.getLogger("reticent").warning("The copy's worth was not measured: %s", error)
        return None


def _split_users(data: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Users to learn from, and a fifth to rank for."""
    order = np.argsort(draw(user_keys(data.users), "new users", seed))
    n_test = min(int(usefulness.TEST_SHARE * len(order)), MAX_TEST_USERS)
    test, train = np.split(order, [n_test])
    return data.take_users(np.sort(train)), data.take_users(test)


def _usefulness(train: Dataset, copy: Dataset, test: Dataset, seed: int) -> CopyUsefulness | None:
    """`copy` was made from `train`. None if the test users leave nothing to score."""
    made_up = copy.ratings.renumbered(train.items.rows(copy.items), len(train.items))
    change = usefulness.ndcg_of_copy(train, made_up, test, seed)
    return CopyUsefulness(change, len(test.users)) if change else None
