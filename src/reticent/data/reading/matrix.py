"""Rows in any order, some of them repeats, to one rating for each user and item."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.reading.events import Events
from reticent.data.reading.ids import numbered
from reticent.data.reading.workspace import Workspace
from reticent.data.scale import Scale
from reticent.errors import ReticentError


def assemble(files: list[Events], scale: Scale) -> Dataset:
    """Empties `files`, so that each column can be freed as soon as it is sorted."""
    users, rows = numbered([events.users for events in files])
    pairs = _joined(rows).astype(np.int64)
    items, rows = numbered([events.items for events in files])
    pairs *= len(items)
    pairs += _joined(rows)
    del rows
    values, times = _joined([events.values for events in files]), _times(files)
    files.clear()

    order = _sort(pairs)
    latest = _latest(pairs, order, times)
    if not latest.all():
        pairs, order = pairs[latest], order[latest]
    indptr = np.searchsorted(pairs, np.arange(len(users) + 1) * len(items)).astype(np.int64)
    pairs %= len(items)
    rated = pairs.astype(np.int32)
    del pairs
    values = np.ones(len(order), np.float32) if scale.implicit else values[order]
    ratings = Ratings(indptr, rated, values, len(items), None if times is None else times[order])
    return Dataset(users, items, ratings, scale, items.ids)


def note_repeats(space: Workspace, repeats: int, timed: bool) -> None:
    if repeats:
        rule = "the latest" if timed else "the last in the file"
        space.note(f"Repeats of a user and item, merged so that {rule} wins: {repeats:,}.")


def filtered(space: Workspace, data: Dataset) -> Dataset:
    """Dropping rare items leaves some users short, and the reverse, so repeat until both hold."""
    per_user, per_item = space.options.min_user_ratings, space.options.min_item_ratings
    ratings = data.ratings
    while max(per_user, per_item) > 1:
        counts = ratings.per_user()
        kept = (
            np.repeat(counts >= per_user, counts) & (ratings.per_item() >= per_item)[ratings.items]
        )
        if kept.all():
            break
        ratings = ratings.keep(kept)
    if ratings is data.ratings:
        return data
    rule = f"--min-user-ratings {per_user} and --min-item-ratings {per_item}"
    if not len(ratings):
        raise ReticentError(f"{rule} leave none of the {len(data.ratings):,} ratings. Lower them.")
    users, items = np.flatnonzero(ratings.per_user()), np.flatnonzero(ratings.per_item())
    space.note(
        f"{rule} dropped {len(data.ratings) - len(ratings):,} ratings, "
        f"{len(data.users) - len(users):,} users and {len(data.items) - len(items):,} items."
    )
    renumbered = np.searchsorted(items, np.arange(len(data.items))).astype(np.int32)
    ratings = replace(ratings, items=renumbered[ratings.items], n_items=len(items))
    catalogue = data.items.take(items)
    return replace(data, items=catalogue, ratings=ratings, titles=catalogue.ids).take_users(users)


def _sort(pairs: Ints) -> Ints:
    """Sort in place, and return the row that each pair came from."""
    row_bits = len(pairs).bit_length()
    if int(pairs.max()).bit_length() + row_bits > 63:
        order = np.argsort(pairs)
        pairs[:] = pairs[order]
        return order
    # Sorting numbers that carry their row in the low bits is several times quicker than argsort.
    pairs <<= row_bits
    pairs |= np.arange(len(pairs), dtype=np.uint32)
    pairs.sort()
    rows = pairs.astype(np.uint32)
    rows &= (1 << row_bits) - 1
    pairs >>= row_bits
    return rows


def _joined(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _times(files: Sequence[Events]) -> Floats | None:
    if all(events.times is None for events in files):
        return None
    return _joined([events.times_or_nan() for events in files])


def _latest(pairs: Ints, rows: Ints, times: Floats | None) -> Mask:
    """Mark one row of each run of equal pairs: the latest by time, and then by file order."""
    same = pairs[1:] == pairs[:-1]
    latest: Mask = ~(np.append(same, False) | np.append(False, same))
    repeats = np.flatnonzero(~latest)
    if len(repeats):
        when = [] if times is None else [np.nan_to_num(times[rows[repeats]], nan=-np.inf)]
        ranked = repeats[np.lexsort([rows[repeats], *when, pairs[repeats]])]
        latest[ranked[~np.append(same, False)[repeats]]] = True
    return latest
