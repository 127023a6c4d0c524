"""From the flags of `reticent stats` to one private answer."""

import csv
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TypeAlias

import numpy as np

from reticent import progress
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.privacy.ledger import Ledger, exact_amount
from reticent.privacy.private_statistics import NoisyAnswer, NoisyHistogram, PrivateStatistics
from reticent.privacy.queries.filters import EVERYTHING, parse_value
from reticent.privacy.queries.parsing import MAX_LENGTH, parse_filter, parse_quantity
from reticent.privacy.queries.query import Bins, Measure, StatisticalQuery
from reticent.privacy.synthesis.public import check_reading
from reticent.reading.addresses import masked
from reticent.reading.locations import local_files

Bounds: TypeAlias = tuple[float, float]
LARGEST_BOUND = 1e15
MAX_BINS = 200


def stats(
    read: Callable[[], Dataset],
    query: StatisticalQuery,
    bins: Bins | None,
    *,
    epsilon: float,
    ledger: Ledger,
    include_guests: bool,
    reading_flags: Mapping[str, object],
) -> NoisyAnswer | NoisyHistogram:
    """Answer one query. Whatever can be checked without the data is checked before it is read."""
    exact_amount(epsilon, "--epsilon")
    data = _read_silently(read)
    check_reading(data)
    if not include_guests:
        data = data.take_users(np.flatnonzero(~data.guests))
    flags = {**reading_flags, "include_guests": include_guests}
    statistics = PrivateStatistics(data, ledger, epsilon=epsilon, flags=flags)
    return statistics.histogram(query, bins) if bins else statistics.answer(query)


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
) -> StatisticalQuery:
    if count + (sum is not None) + (avg is not None) != 1:
        raise ReticentError("Ask for one statistic: --count, --sum COLUMN or --avg COLUMN.")
    users = EVERYTHING if where is None else parse_filter(where)
    if count:
        if bounds is not None:
            raise ReticentError("A count has no bounds. Leave out --bounds, or use --where.")
        return StatisticalQuery("count", users)
    measure = Measure(parse_quantity(sum or avg or ""), *_checked(bounds))
    return StatisticalQuery("avg" if sum is None else "sum", users, measure)


def build_bins(by: str | None, edges: str | None, classes: str | None) -> Bins | None:
    if by is edges is classes is None:
        return None
    if by is None or (edges is None) == (classes is None):
        raise ReticentError(
            "State a histogram's bins, which are never taken from the data: "
            "--by age --edges 18,30,50 or --by gender --classes F,M."
        )
    listed = edges or classes or ""
    if len(listed) > MAX_LENGTH or not listed.isprintable():
        raise ReticentError(f"The bins must be plain text of at most {MAX_LENGTH:,} characters.")
    names = [name.strip() for name in next(csv.reader([listed], skipinitialspace=True))]
    values = list(map(parse_value, names))
    if "" in values or not 0 < len(set(values)) == len(values) <= MAX_BINS:
        raise ReticentError(f"List from 1 to {MAX_BINS} different bins, with commas between them.")
    if classes is not None:
        return Bins.of_classes(parse_quantity(by), names)
    numbers = sorted(value for value in values if isinstance(value, float))
    if numbers != values:
        raise ReticentError("--edges takes rising numbers, as in 18,30,50. Text needs --classes.")
    return Bins.between(parse_quantity(by), numbers)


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


def default_ledger() -> Path:
    """One per account, so that no path, name or content of the data can lead to a fresh budget."""
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "reticent"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ReticentError(
            f"Can't make {folder}: {error.strerror}. Name a ledger file with --ledger."
        ) from error
    return folder / "ledger.sqlite"
