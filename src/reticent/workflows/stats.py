"""From the flags of `reticent stats` to one private answer."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from reticent import progress
from reticent.data.dataset import Dataset
from reticent.data.queries.filters import EVERYTHING, value_of
from reticent.data.queries.parsing import parse_filter, parse_quantity
from reticent.data.queries.query import Measure, Query
from reticent.defences.ledger import Ledger, exact_epsilon
from reticent.defences.private_statistics import Answer, PrivateStatistics
from reticent.errors import ReticentError
from reticent.extras import require_extra

LARGEST_BOUND = 1e15


def stats(
    read: Callable[[], Dataset],
    query: Query,
    *,
    epsilon: float,
    budget: float | None,
    ledger: str | None,
) -> Answer:
    """Answer one query. Whatever can be checked without the data is checked before it is read."""
    require_extra("dp", "opendp")
    exact_epsilon(epsilon, "--epsilon")
    book = Ledger.at(_default_ledger() if ledger is None else ledger, budget=budget)
    # A progress bar would show how much data there is.
    with progress.shown_by(lambda *_: nullcontext(lambda: None)):
        data = read()
    return PrivateStatistics(data, book, epsilon=epsilon).answer(query)


def build_query(
    *, count: bool, sum: str | None, avg: str | None, bounds: str | None, where: str | None
) -> Query:
    if count + (sum is not None) + (avg is not None) != 1:
        raise ReticentError("Ask for one statistic: --count, --sum COLUMN or --avg COLUMN.")
    users = EVERYTHING if where is None else parse_filter(where)
    if count:
        if bounds is not None:
            raise ReticentError("A count has no bounds. Leave out --bounds, or use --where.")
        return Query("count", users)
    measure = Measure(parse_quantity(sum or avg or ""), *_parse_bounds(bounds))
    return Query("avg" if sum is None else "sum", users, measure)


def _parse_bounds(bounds: str | None) -> tuple[float, float]:
    if bounds is None:
        raise ReticentError(
            "State the range of one user's value, as in --bounds 0,100. It sets the size of the "
            "noise, so it is never taken from the data."
        )
    match [value_of(part) for part in bounds.split(",")]:
        case [float(low), float(high)] if -LARGEST_BOUND <= low < high <= LARGEST_BOUND:
            return low, high
    raise ReticentError(
        f"--bounds takes a lower and then a higher number within ±{LARGEST_BOUND:g}, as in 0,100, "
        f"not {bounds[:40]!r}."
    )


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
