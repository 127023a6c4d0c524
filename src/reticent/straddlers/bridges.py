"""The bridges between domains, and the people whom a small crowd leaves exposed."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import beta

from reticent.arrays import Ints
from reticent.straddlers.crossings import Crossings

MAX_EXACT_USERS = 20_000
SAMPLED_CROSSERS = 1000


@dataclass(frozen=True)
class Domain:
    name: str
    items: int
    users: int
    """How many are at home in it."""
    examples: tuple[str, ...]
    """The titles of its most rated items."""


@dataclass(frozen=True)
class WidthStep:
    """A bridge at every width above the previous step's, up to this one."""

    width: int
    crowd: int
    """Users who reach that width in one domain and rated anything in the other."""
    holding: int
    """Users who reach it in both, and so still hold the two groups together."""
    crowd_interval: tuple[int, int] | None = None
    holding_interval: tuple[int, int] | None = None


@dataclass(frozen=True)
class Bridge:
    domains: tuple[str, str]
    crowd: int
    """Always exact."""
    exposed: bool
    by_width: tuple[WidthStep, ...]
    sampled: int | None
    """How many people `by_width` was estimated from. None if it is exact."""


@dataclass(frozen=True)
class Straddler:
    user: str
    domains: tuple[str, str]
    width: int
    """The smaller of their two reaches."""
    crowd: int
    home: str
    items: tuple[str, ...]
    """What exposes them: their items in the domain of the two where they rated less."""


@dataclass(frozen=True)
class Straddlers:
    width: int
    min_crowd: int
    domain_column: str | None
    """None if the domains were found from the ratings."""
    domains: tuple[Domain, ...]
    too_small: tuple[str, ...]
    """Values of that column with under `min_crowd` users at home. Their items are not checked."""
    bridges: tuple[Bridge, ...]
    straddlers: tuple[Straddler, ...]
    """The exposed users, once for each small bridge that they are on."""


def find_straddlers(crossings: Crossings) -> Straddlers:
    data = crossings.data
    domains = crossings.domains
    reaches = _Reaches(crossings)
    bridges = []
    exposed = []
    for pair in crossings.crossed_pairs():
        crowd = crossings.crowd(*pair)
        if not len(crowd):
            continue
        names = domains.names[pair[0]], domains.names[pair[1]]
        small = len(crowd) < crossings.min_crowd
        bridges.append(Bridge(names, len(crowd), small, *_profile(crossings, reaches, pair)))
        if small:
            for user, width in zip(crowd, reaches.of(crowd, pair).min(axis=0), strict=True):
                rows = data.ratings.items[data.ratings.span(user)][crossings.exposing(user, pair)]
                name = data.users[user]
                home = domains.names[domains.homes[user]]
                items = data.items.take(rows).ids
                exposed.append(Straddler(name, names, int(width), len(crowd), home, items))
    return Straddlers(
        width=crossings.width,
        min_crowd=crossings.min_crowd,
        domain_column=domains.column,
        domains=tuple(_described(crossings, domain) for domain in range(len(domains.names))),
        too_small=domains.too_small,
        bridges=tuple(sorted(bridges, key=lambda bridge: bridge.crowd)),
        straddlers=tuple(sorted(exposed, key=lambda person: (person.crowd, -person.width))),
    )


class _Reaches:
    """Exact reaches, each measured once however many bridges need it."""

    def __init__(self, crossings: Crossings) -> None:
        self._crossings = crossings
        self._known: dict[int, Ints] = {}
        # One order for all bridges makes their samples overlap.
        self.sample_order = np.random.default_rng(0).permutation(len(crossings.data.users))

    def of(self, users: Ints, pair: tuple[int, int]) -> Ints:
        return np.array([self._into(users, domain) for domain in pair])

    def _into(self, users: Ints, domain: int) -> Ints:
        visitors = self._crossings.visitors(domain)
        known = self._known.setdefault(domain, np.full(len(visitors), -1))
        at = np.searchsorted(visitors, users)
        new = at[known[at] < 0]
        known[new] = self._crossings.reach(visitors[new], np.full(len(new), domain))
        return known[at]


def _profile(
    crossings: Crossings, reaches: _Reaches, pair: tuple[int, int]
) -> tuple[tuple[WidthStep, ...], int | None]:
    everyone = measured = crossings.crossers(*pair)
    if len(crossings.data.users) > MAX_EXACT_USERS and len(everyone) > SAMPLED_CROSSERS:
        measured = everyone[np.argsort(reaches.sample_order[everyone])[:SAMPLED_CROSSERS]]
    both = reaches.of(measured, pair)
    widths = np.unique(both[both > 0])
    crowd = len(measured) - np.searchsorted(np.sort(both.max(axis=0)), widths)
    holding = len(measured) - np.searchsorted(np.sort(both.min(axis=0)), widths)
    if measured is everyone:
        return tuple(WidthStep(*row) for row in np.c_[widths, crowd, holding].tolist()), None
    crowds, crowd_intervals = _scaled(crowd, len(measured), len(everyone))
    holders, holding_intervals = _scaled(holding, len(measured), len(everyone))
    steps = map(WidthStep, widths.tolist(), crowds, holders, crowd_intervals, holding_intervals)
    return tuple(steps), len(measured)


def _scaled(hits: Ints, sample: int, population: int) -> tuple[list[int], list[tuple[int, int]]]:
    """Counts in a sample as counts of the population, each with its Clopper-Pearson bounds."""
    low = np.nan_to_num(beta.ppf(0.025, hits, sample - hits + 1), nan=0)
    high = np.nan_to_num(beta.ppf(0.975, hits + 1, sample - hits), nan=1)
    counts, lows, highs = np.rint(population * np.array([hits / sample, low, high])).astype(int)
    return counts.tolist(), list(zip(lows.tolist(), highs.tolist(), strict=True))


def _described(crossings: Crossings, domain: int) -> Domain:
    items = crossings.most_rated(domain)
    domains = crossings.domains
    examples = tuple(crossings.data.titles[item] for item in items[:3])
    return Domain(domains.names[domain], len(items), int((domains.homes == domain).sum()), examples)
