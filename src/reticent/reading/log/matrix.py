"""Rows in any order, some of them repeats, to one rating for each user and item."""

from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.reading.ids import id_text, numbered
from reticent.reading.log.events import Events
from reticent.reading.workspace import Workspace


def assemble(files: list[Events], scale: Scale) -> Dataset:
    """A pair's last word may be a return, with a negative strength: see `without_returns`.

    Empties `files`, so that each column can be freed as soon as it is sorted.
    """
    users, rows = numbered([events.users for events in files])
    pairs = _joined(rows).astype(np.int64)
    items, rows = numbered([events.items for events in files])
    pairs *= len(items)
    pairs += _joined(rows)
    del rows
    values = _joined([events.on(scale).values for events in files])
    times = _times(files)
    files.clear()

    order = _sort(pairs)
    winners = _winners(pairs, order, times, values if scale.implicit else None)
    if not winners.all():
        pairs = pairs[winners]
        order = order[winners]
    indptr = np.searchsorted(pairs, np.arange(len(users) + 1) * len(items)).astype(np.int64)
    pairs %= len(items)
    rated = pairs.astype(np.int32)
    del pairs
    values = values[order]
    ratings = Ratings(indptr, rated, values, len(items), None if times is None else times[order])
    return Dataset(users, items, ratings, scale, items.ids)


def note_repeats(space: Workspace, repeats: int, timed: bool, scale: Scale) -> None:
    if repeats:
        rule = "the latest" if timed else "the last in the file"
        rule = "the strongest and then the latest" if scale.implicit else rule
        space.note(f"Repeats of a user and item, merged so that {rule} wins: {repeats:,}.")


def note_returns(space: Workspace, returned: int, total: int) -> None:
    if returned == total:
        raise ReticentError(
            "No event is a like: each is a return, or of a kind with no strength. Name the kinds "
            "with --strengths, or count every row as a like with --implicit."
        )
    if returned:
        space.note(f"Pairs of a user and item that a return or the like took back: {returned:,}.")


def without_returns(space: Workspace, data: Dataset) -> Dataset:
    if not data.scale.implicit or (stands := data.ratings.values > 0).all():
        return data
    note_returns(space, int((~stands).sum()), len(stands))
    return _compacted(data, data.ratings.keep(stands))


def without_items(space: Workspace, data: Dataset, excluded: Set[str]) -> Dataset:
    kept = kept_items(space, data.items, excluded)
    return data if kept.all() else _compacted(data, data.ratings.keep(kept[data.ratings.items]))


def kept_items(space: Workspace, items: Vocabulary, excluded: Set[str]) -> Mask:
    kept = np.ones(len(items), bool)
    if not excluded:
        return kept
    rows = items.rows(excluded)
    kept[rows[rows >= 0]] = False
    if not kept.any():
        raise ReticentError("Every item that has ratings is excluded. Exclude fewer.")
    space.count("Excluded", int((~kept).sum()), "items dropped with their ratings")
    unknown = sum(id_text(item) not in items for item in space.options.exclude_items)
    space.count("--exclude-items", unknown, "ids that the ratings don't have")
    return kept


def filtered(space: Workspace, data: Dataset) -> Dataset:
    """Dropping rare items leaves some users short, and the reverse, so repeat until both hold."""
    per_user = space.options.min_user_ratings
    per_item = space.options.min_item_ratings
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
    rest = _compacted(data, ratings)
    space.note(
        f"{rule} dropped {len(data.ratings) - len(ratings):,} ratings, "
        f"{len(data.users) - len(rest.users):,} users and "
        f"{len(data.items) - len(rest.items):,} items."
    )
    return rest


def _compacted(data: Dataset, ratings: Ratings) -> Dataset:
    """With these ratings, and only the users and items that have some."""
    users = np.flatnonzero(ratings.per_user())
    items = np.flatnonzero(ratings.per_item())
    catalogue = data.items.take(items)
    ratings = with_only(ratings, items)
    return replace(data, items=catalogue, ratings=ratings, titles=catalogue.ids).take_users(users)


def with_only(ratings: Ratings, items: Ints) -> Ratings:
    """Number these ascending items from 0. No others have ratings."""
    renumbered = np.searchsorted(items, np.arange(ratings.n_items)).astype(np.int32)
    return replace(ratings, items=renumbered[ratings.items], n_items=len(items))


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


def _winners(pairs: Ints, rows: Ints, times: Floats | None, strengths: Floats | None) -> Mask:
    """Mark one row of each run of equal pairs: the latest by time, and then by file order.

    Among events the strongest wins, so a view does not undo a purchase. A return is as strong as
    a purchase, and wins unless the purchase is known to be later.
    """
    same = pairs[1:] == pairs[:-1]
    winners: Mask = ~(np.append(same, False) | np.append(False, same))
    repeats = np.flatnonzero(~winners)
    if len(repeats):
        keys: list[Array] = []  # the last has the most say
        if times is not None:
            keys = [np.nan_to_num(times[rows[repeats]], nan=-np.inf)]
        if strengths is not None:
            own = strengths[rows[repeats]]
            keys = [own < 0, *keys, np.abs(own)]
        ranked = repeats[np.lexsort([rows[repeats], *keys, pairs[repeats]])]
        winners[ranked[~np.append(same, False)[repeats]]] = True
    return winners
