"""Find a bridge from outside, with made-up personas (Ramakrishnan et al. 2001).

A persona rates items of one domain and asks for recommendations from the others. If one comes with
few supporters, the persona drops ratings until none can go. What is left, with the recommended
item, describes a straddler. The attacker knows each item's domain and popularity, and no ratings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice

import numpy as np

from reticent.arrays import Ints
from reticent.metrics.outcome import Outcome
from reticent.progress import with_progress
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.neighbours import History
from reticent.straddlers.recommender import Recommender, Recommends

PERSONA_SIZES = (50, 1000, None)
MAX_PROBED_DOMAINS = 12
LEADS_PER_DIRECTION = 4
MAX_LEADS = 16


@dataclass(frozen=True)
class Lead:
    """A smallest set of ratings in `source` that brings `item` across a small bridge."""

    source: str
    target: str
    persona: tuple[str, ...]
    item: str
    supporters: int | None
    """The count in the explanation, which is how few people the attacker learns it to be."""
    fits: tuple[str, ...]
    """For the operator: the users who rated the item and all of the persona's."""

    @property
    def description(self) -> tuple[str, ...]:
        return (*self.persona, self.item)


@dataclass(frozen=True)
class Probing:
    leads: tuple[Lead, ...]
    queries: int
    domains_probed: int


def probe(crossings: Crossings, recommender: Recommends | None = None) -> Probing:
    """Probe a recommender, by default the majority one with no guard.

    The truth is used only to save work: domains that no one leaves are not probed, and a
    recommendation over a large bridge is not followed up, since it would not count as a find.
    """
    of_item = crossings.domains.of_item
    small = crossings.small_pairs
    # Those on a small bridge come first, in case there are more domains than are probed.
    sources = list(dict.fromkeys(chain(*small, *crossings.crossed_pairs())))[:MAX_PROBED_DOMAINS]
    if not sources:
        return Probing((), 0, 0)
    default = Recommender(crossings.graph, crossings.data.scale, "majority", crossings.width)
    attacker = _Prober(crossings, recommender or default)
    leads: list[Lead] = []
    for source in with_progress("Probing with personas", sources):
        wanted = {sum(pair) - source: LEADS_PER_DIRECTION for pair in small if source in pair}
        for persona in attacker.personas(source):
            items = attacker.ask(persona, np.flatnonzero(of_item != source))[0]
            for target in wanted:
                found = attacker.leads(persona, items[of_item[items] == target])
                for lead in islice(found, min(wanted[target], MAX_LEADS - len(leads))):
                    leads.append(lead)
                    wanted[target] -= 1
    return Probing(tuple(leads), attacker.queries, len(sources))


def probing_outcome(crossings: Crossings) -> Outcome | None:
    """The share of the people on small bridges whom a lead describes. None if there are none.

    The control scores the same leads against everyone else.
    """
    users = crossings.data.users
    targets, described = np.zeros((2, len(users)), bool)
    for pair in crossings.small_pairs:
        targets[crossings.crossers(*pair)] = True
    if not targets.any():
        return None
    for lead in probe(crossings).leads:
        described[users.rows(lead.fits)] |= len(lead.fits) < crossings.min_crowd
    return Outcome.of_successes(described[targets], described[~targets], float(described.mean()))


class _Prober:
    def __init__(self, crossings: Crossings, recommender: Recommends) -> None:
        self._crossings = crossings
        self._recommender = recommender
        self._explained = np.zeros(len(crossings.data.items), bool)
        self.queries = 0

    def personas(self, domain: int) -> Iterator[History]:
        """Fans and then critics of ever more of a domain, from its most popular item down."""
        catalogue = self._crossings.most_rated(domain)
        scale = self._crossings.data.scale
        for size in sorted({len(catalogue[:size]) for size in PERSONA_SIZES}):
            for rating in sorted({scale.high, scale.low}, reverse=True):
                yield History(catalogue[:size], np.full(size, rating))

    def ask(self, persona: History, among: Ints) -> tuple[Ints, Ints]:
        """The items that are recommended, and the supporters that their explanations count."""
        self.queries += 1
        answers = list(self._recommender.recommend(persona, among))
        items = np.concatenate([answer.items for answer in answers])
        return items, np.concatenate([answer.supporters for answer in answers])

    def leads(self, persona: History, items: Ints) -> Iterator[Lead]:
        """A lead for each item that no earlier lead brings, and so for each new straddler."""
        data = self._crossings.data
        domains = self._crossings.domains
        for item in items.tolist():
            if self._explained[item]:
                continue
            smallest = self._minimised(persona, item)
            catalogue = np.flatnonzero(domains.of_item == domains.of_item[item])
            brought, supporters = self.ask(smallest, catalogue)
            self._explained[brought] = True
            raters = map(self._crossings.graph.raters, [item, *smallest.items])
            yield Lead(
                source=domains.names[domains.of_item[persona.items[0]]],
                target=domains.names[domains.of_item[item]],
                persona=data.items.take(smallest.items).ids,
                item=data.items[item],
                supporters=int(supporters[brought == item][0]) or None,
                fits=data.users.take(reduce(np.intersect1d, raters)).ids,
            )

    def _minimised(self, persona: History, item: int) -> History:
        """Delta debugging: drop ever shorter runs of ratings while the item is recommended."""
        run = len(persona.items)
        while True:
            run = (run + 1) // 2
            before = len(persona.items)
            # Popular items go first, as rare ones describe a person better and cost less to ask.
            start = 0
            while start < len(persona.items):
                rest = persona.keep(np.r_[:start, start + run : len(persona.items)])
                if len(self.ask(rest, np.array([item]))[0]):
                    persona = rest
                else:
                    start += run
            if run == 1 and len(persona.items) == before:
                return persona
