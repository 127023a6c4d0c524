"""Advice before rating: what one more rating buys, and how far it makes its author a straddler."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Ints
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.crowd_rule import CrowdRule
from reticent.straddlers.neighbours import History


@dataclass(frozen=True)
class Straddling:
    """The asker's place between the item's domain and another that they have rated in."""

    domains: tuple[str, str]
    straddles_before: bool
    straddles_after: bool
    width_before: int
    width_after: int
    crowd: int | None
    """Everyone who would then straddle the two. None, as in explanations, if they are few."""
    exposed: bool


@dataclass(frozen=True)
class Advice:
    """Fit to show to the asker: nothing in it depends on who else is on a small bridge."""

    item: str
    benefit_before: float
    benefit_after: float
    """The mean over unrated items of the widest hammock to someone who rated it (w / l², l = 1).
    An item out of reach, or withheld by the guard, counts as 0."""
    items_gained: int
    """The change in the number of items within reach."""
    bridges: tuple[Straddling, ...]
    exposed: bool


def advise(rule: CrowdRule, history: History, item: int) -> Advice:
    # Hammocks depend on what is rated and not on how.
    after = History(np.append(history.items, item), np.append(history.values, 0), history.user)
    others = np.setdiff1d(np.arange(len(rule.crossings.data.items)), after.items)
    widths_before, widths_after = (_widest(rule, one, others) for one in (history, after))
    bridges = _bridges(rule.crossings, history, after)
    return Advice(
        item=rule.crossings.data.items[item],
        benefit_before=float(widths_before.sum() / max(len(others), 1)),
        benefit_after=float(widths_after.sum() / max(len(others), 1)),
        items_gained=int(np.count_nonzero(widths_after) - np.count_nonzero(widths_before)),
        bridges=bridges,
        exposed=any(bridge.exposed for bridge in bridges),
    )


def _widest(rule: CrowdRule, history: History, items: Ints) -> Ints:
    """Per item, the widest hammock through which the guard would let it be recommended."""
    by_item = rule.crossings.graph.by_item
    shared = by_item.take_users(rule.usable(history).items).per_item()
    shared[(shared < rule.crossings.width) | (np.arange(len(shared)) == history.user)] = 0
    widest = by_item.matrix(shared[by_item.items]).max(axis=1).toarray().ravel()
    return np.where(rule.shortfall(history, items) == 0, widest[items], 0)


def _bridges(crossings: Crossings, before: History, after: History) -> tuple[Straddling, ...]:
    of_item = crossings.domains.of_item
    names = crossings.domains.names
    here = int(of_item[after.items[-1]])
    rated = set(of_item[before.items].tolist())
    elsewhere = sorted(rated - {-1, here}) if here >= 0 else []
    bridges = []
    for there in elsewhere:
        far = crossings.reach_of(before.items, there, before.user)
        was, will_be = (crossings.reach_of(one.items, here, one.user) for one in (before, after))
        straddles = max(far, will_be) >= crossings.width
        crowd = int((crossings.crowd(here, there) != before.user).sum()) + straddles
        few = crowd < crossings.min_crowd
        bridges.append(
            Straddling(
                domains=(names[min(here, there)], names[max(here, there)]),
                straddles_before=here in rated and max(far, was) >= crossings.width,
                straddles_after=straddles,
                width_before=min(far, was),
                width_after=min(far, will_be),
                crowd=None if few else crowd,
                exposed=straddles and few,
            )
        )
    return tuple(bridges)
