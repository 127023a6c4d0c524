"""Hammocks found from lists of raters, without a users × users matrix."""

import numpy as np

from reticent.arrays import Ints, Mask
from reticent.compiled import kernel


@kernel
def intersection_size(mine: Ints, theirs: Ints, needed: int) -> int:
    """How many of `mine` are in the sorted `theirs`, or 0 as soon as `needed` is out of reach."""
    possible = len(mine)
    for item in mine:
        at = np.searchsorted(theirs, item)
        if at == len(theirs) or theirs[at] != item:
            possible -= 1
            if possible < needed:
                return 0
    return possible


@kernel
def widest_hammock(
    mine: Ints,
    me: int,
    by_user: tuple[Ints, Ints],
    by_item: tuple[Ints, Ints],
    floor: int,
    ceiling: int,
    counts: Ints,
    touched: Ints,
) -> int:
    """The largest overlap of `mine` with another user, clipped to the floor and the ceiling.

    Only users listed in `by_item` count. Items are sorted, and numbered from the rarest up. Whoever
    beats a width of b shares an item outside the b most popular, so those long lists are not read.
    `counts` and `touched` are scratch space with one entry per user, and `counts` is left all zero.
    """
    (user_starts, items) = by_user
    (item_starts, raters) = by_item
    best = floor
    lead = 0
    n_touched = 0
    read = 0
    while best < min(len(mine) - read, ceiling):
        leader = -1
        for other in raters[item_starts[mine[read]] : item_starts[mine[read] + 1]]:
            if other != me:
                if counts[other] == 0:
                    touched[n_touched] = other
                    n_touched += 1
                counts[other] += 1
                if counts[other] > lead:
                    lead = counts[other]
                    leader = other
        read += 1
        if leader >= 0:
            theirs = items[user_starts[leader] : user_starts[leader + 1]]
            best = max(best, lead + intersection_size(mine[read:], theirs, best + 1 - lead))

    for other in touched[:n_touched]:
        count = counts[other]
        counts[other] = 0
        if best < min(ceiling, count + len(mine) - read):
            theirs = items[user_starts[other] : user_starts[other + 1]]
            if len(theirs) > best:
                best = max(best, count + intersection_size(mine[read:], theirs, best + 1 - count))
    return min(best, ceiling)


@kernel
def reaches(
    users: Ints,
    domains: Ints,
    domain_of_item: Ints,
    by_user: tuple[Ints, Ints],
    by_item: tuple[Ints, Ints],
    floor: int,
    ceiling: int,
) -> Ints:
    """`widest_hammock` for each pair of a user and a domain, on that domain's items."""
    starts, items = by_user
    counts = np.zeros(len(starts), np.int32)
    touched = np.empty(len(starts), np.int32)
    widths = np.empty(len(users), np.int32)
    inside = np.empty(len(domain_of_item), np.int32)
    for at, user in enumerate(users):
        count = 0
        for item in items[starts[user] : starts[user + 1]]:
            if domain_of_item[item] == domains[at]:
                inside[count] = item
                count += 1
        mine = inside[:count]
        widths[at] = widest_hammock(mine, user, by_user, by_item, floor, ceiling, counts, touched)
    return widths


@kernel
def breadth_first(
    sources: Ints, allowed: Mask, width: int, by_user: tuple[Ints, Ints], by_item: tuple[Ints, Ints]
) -> tuple[Ints, Ints]:
    """Breadth-first search over hammocks among the allowed users, from each source in turn.

    Returns the source that reached each user (or -1), and in how many hammocks. Items must be
    numbered from the rarest up. Reached users are struck from the lists of raters, which therefore
    shrink as the search goes on.
    """
    (user_starts, items) = by_user
    (item_starts, raters) = by_item
    raters = raters.copy()
    ends = item_starts[1:].copy()
    waiting = allowed.copy()
    origins = np.full(len(waiting), -1, np.int32)
    lengths = np.zeros(len(waiting), np.int32)
    queue = np.empty_like(lengths)
    touched = np.empty_like(lengths)
    counts = np.zeros_like(lengths)
    head = 0
    tail = 0
    everyone = allowed.sum()
    for source in sources:
        if waiting[source]:
            waiting[source] = False
            origins[source] = source
            queue[tail] = source
            tail += 1
        while head < tail < everyone:
            user = queue[head]
            n_touched = 0
            mine = items[user_starts[user] : user_starts[user + 1]]
            # A neighbour shares an item outside the width − 1 most popular.
            rare = len(mine) - width + 1
            for item in mine[:rare]:
                end = item_starts[item]
                for other in raters[item_starts[item] : ends[item]]:
                    if waiting[other]:
                        raters[end] = other
                        touched[n_touched] = other
                        end += 1
                        n_touched += counts[other] == 0
                        counts[other] += 1
                ends[item] = end
            for other in touched[:n_touched]:
                needed = width - counts[other]
                counts[other] = 0
                theirs = items[user_starts[other] : user_starts[other + 1]]
                if needed <= 0 or intersection_size(mine[rare:], theirs, needed) >= needed:
                    waiting[other] = False
                    origins[other] = source
                    queue[tail] = other
                    lengths[other] = lengths[user] + 1
                    tail += 1
            head += 1
    return origins, lengths
