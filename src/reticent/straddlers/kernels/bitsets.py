"""Overlaps, the spanning tree and shortest paths of the hammock graph, on bitsets."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from reticent.arrays import Ints
from reticent.compiled import kernel

ONE = np.uint64(1)


@intrinsic  # type: ignore[untyped-decorator]
def popcount(_typing: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@kernel
def fill_overlaps(
    out: Ints,
    start: int,
    stop: int,
    popular: Ints,
    rare_by_user: tuple[Ints, Ints],
    rare_by_item: tuple[Ints, Ints],
) -> None:
    """Write rows start:stop of the overlap matrix from the diagonal on, and their mirror image.

    `popular` is words × users, with a bit per popular item. Rare items are lists of raters.
    """
    (user_starts, items) = rare_by_user
    (item_starts, raters) = rare_by_item
    counts = np.empty(len(out) - start, np.uint64)
    for user in range(start, stop):
        counts[:] = 0
        for word in range(len(popular)):
            mine = popular[word, user]
            theirs = popular[word, start:]
            if mine:
                for other in range(len(counts)):
                    counts[other] += popcount(mine & theirs[other])
        for item in items[user_starts[user] : user_starts[user + 1]]:
            for at in range(item_starts[item + 1] - 1, item_starts[item] - 1, -1):
                if raters[at] < start:
                    break
                counts[np.uint32(raters[at] - start)] += ONE
        counts[user - start] = 0
        row = out[user, start:]
        for other in range(len(counts)):
            row[other] = counts[other]
    for other in range(stop, len(out)):
        for user in range(start, stop):
            out[other, user] = out[user, other]


@kernel
def maximum_spanning_tree(overlaps: Ints) -> tuple[Ints, Ints]:
    """Prim's algorithm: each user's parent, and the width of the hammock to them."""
    users = len(overlaps)
    parents = np.zeros(users, np.int32)
    widths = np.zeros(users, np.int32)
    keys = np.zeros(users, np.int32)  # -1 once a user is in the tree
    newest = 0
    for _ in range(users - 1):
        keys[newest] = -1
        row = overlaps[newest]
        for user in range(users):
            if 0 <= keys[user] < row[user]:
                keys[user] = row[user]
                parents[user] = newest
        newest = int(keys.argmax())
        widths[newest] = keys[newest]
    return parents, widths


@kernel
def path_lengths(adjacent: Ints, start: int, stop: int) -> int:
    """The sum of the shortest paths from users start:stop to all whom they can reach.

    A direction-optimising breadth-first search. Row u of `adjacent` is the bitset of u's
    neighbours. Every user has at least one.
    """
    users, words = adjacent.shape
    total = 0
    for source in range(start, stop):
        frontier = adjacent[source].copy()
        unvisited = ~frontier
        unvisited[source >> 6] &= ~(ONE << np.uint64(source & 63))
        unvisited[-1] &= ~np.uint64(0) >> np.uint64(64 * words - users)
        left = users - 1
        length = 1
        while frontier.any():
            size = _count_bits(frontier)
            total += size * length
            left = left - size
            length = length + 1
            # Once the frontier is large, it is quicker to ask who is left whether they touch it.
            if left < 8 * size:
                frontier = _bottom_up_step(adjacent, unvisited, frontier)
            else:
                frontier = _top_down_step(adjacent, frontier) & unvisited
            unvisited &= ~frontier
    return total


@kernel
def _count_bits(members: Ints) -> int:
    size = 0
    for word in members:
        size += int(np.int64(popcount(word)))
    return size


@kernel
def _trailing_zeros(word: Any) -> int:
    return int(np.int64(popcount(~word & (word - ONE))))


@kernel
def _top_down_step(adjacent: Ints, members: Ints) -> Ints:
    union = np.zeros_like(members)
    for at, word in enumerate(members):
        while word:
            row = adjacent[64 * at + _trailing_zeros(word)]
            for column in range(len(union)):
                union[column] |= row[column]
            word &= word - ONE
    return union


@kernel
def _bottom_up_step(adjacent: Ints, members: Ints, target: Ints) -> Ints:
    touching = np.zeros_like(members)
    for at, word in enumerate(members):
        while word:
            bit = _trailing_zeros(word)
            for column in range(len(target)):
                if adjacent[64 * at + bit, column] & target[column]:
                    touching[at] |= ONE << np.uint64(bit)
                    break
            word &= word - ONE
    return touching
