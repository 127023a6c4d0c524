"""From the flags of `reticent stats` to one private answer."""

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TypeAlias

from reticent import progress
from reticent.data.dataset import Dataset
from reticent.data.queries.filters import EVERYTHING
from reticent.data.queries.parsing import parse_filter, parse_quantity
from reticent.data.queries.query import Measure, Query
from reticent.data.reading.addresses import masked
from reticent.data.reading.layouts import local_files
from reticent.defences.ledger import Ledger, exact_epsilon
from reticent.defences.private_statistics import NoisyAnswer, PrivateStatistics
from reticent.errors import ReticentError
from reticent.extras import require_extra

Bounds: TypeAlias = tuple[float, float]
LARGEST_BOUND = 1e15


def stats(
    read: Callable[[], Dataset],
    query: Query,
    *,
    epsilon: float,
    budget: float | None,
    ledger: str | None,
) -> NoisyAnswer:
    """Answer one query. Whatever can be checked without the data is checked before it is read."""
    require_extra("dp", "opendp")
    exact_epsilon(epsilon, "--epsilon")
    account = Ledger.at(_default_ledger() if ledger is None else ledger, budget=budget)
    return PrivateStatistics(_read_silently(read), account, epsilon=epsilon).answer(query)


def check_inputs(inputs: Iterable[str | None], *, thinned: bool) -> None:
    """Name the faults in the reading flags that can be named without a look at the data."""
    if thinned:
        raise ReticentError(
            "stats takes neither --min-item-ratings nor --min-user-ratings: through them one user "
            "could change what others contribute. Use a filter, as in --where 'ratings >= 20'."
        )
    for name in filter(None, inputs):
        if (files := local_files(name)) and not any(map(os.path.exists, files)):
            raise ReticentError(f"{masked(name)!r} does not exist.")


def build_query(
    *, count: bool, sum: str | None, avg: str | None, bounds: Bounds | None, where: str | None
) -> Query:
    if count + (sum is not None) + (avg is not None) != 1:
        raise ReticentError("Ask for one statistic: --count, --sum COLUMN or --avg COLUMN.")
    users = EVERYTHING if where is None else parse_filter(where)
    if count:
        if bounds is not None:
            raise ReticentError("A count has no bounds. Leave out --bounds, or use --where.")
        return Query("count", users)
    measure = Measure(parse_quantity(sum or avg or ""), *_checked(bounds))
    return Query("avg" if sum is None else "sum", users, measure)


def _read_silently(read: Callable[[], Dataset]) -> Dataset:
    """A progress bar would show how much data there is, and the reader's errors quote rows."""
    try:
        with progress.shown_by(lambda *_: nullcontext(lambda: None)):
            return read()
    except ReticentError:
        raise ReticentError(
            "The data can't be read. The reason may quote it, so it is not shown here: "
            "run `reticent inspect` on the same data to see it."
        ) from None


def _checked(bounds: Bounds | None) -> Bounds:
    if bounds is None:
        raise ReticentError(
            "State the range of one user's value, as in --bounds 0 100. It sets the size of the "
            "noise, so it is never taken from the data."
        )
    if not -LARGEST_BOUND <= bounds[0] < bounds[1] <= LARGEST_BOUND:
        raise ReticentError(
            f"--bounds takes a lower and then a higher number within ±{LARGEST_BOUND:g}, "
            "as in --bounds 0 100."
        )
    return bounds


def _default_ledger() -> Path:
    """One per account, so that no path, name or content of the data can lead to a fresh budget."""
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "reticent"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ReticentError(
            f"Can't make {folder}: {error.strerror}. Name a ledger file with --ledger."
        ) from error
    return folder / "ledger.sqlite"
