"""The two-step attack on straddlers, run with and without the defences.

Probing describes a straddler, and a tracker then reads their attribute off the statistics.
"""

import math
from dataclasses import dataclass

from reticent.data.dataset import Dataset
from reticent.privacy.ledger import Ledger
from reticent.privacy.private_statistics import PrivateStatistics
from reticent.privacy.queries.query import Statistics
from reticent.privacy.trackers import RestrictedStatistics, Tracked, track
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.crowd_rule import CrowdRule, Guarded
from reticent.straddlers.probing import Lead, Probing, probe
from reticent.straddlers.recommender import Recommender


@dataclass(frozen=True)
class Victim:
    user: str
    lead: Lead
    tracked: Tracked
    truth: float | str | None
    exact: bool


@dataclass(frozen=True)
class Unmasking:
    probing: Probing
    victims: tuple[Victim, ...]
    """One per person whom a lead singles out, if there is an attribute to recover."""


@dataclass(frozen=True)
class StraddlerAttack:
    attribute: str | None
    undefended: Unmasking
    guarded: Probing
    private: tuple[Victim, ...] | None
    """The same victims, tracked through private statistics by an attacker who has their
    descriptions anyway. The noise is never seeded. None without an attribute."""


def choose_attribute(data: Dataset, name: str | None) -> str | None:
    """By default a number, as hitting one exactly can't be luck."""
    attributes = data.attributes_named([name]) if name else list(data.attributes.values())
    return max(attributes, key=lambda attribute: attribute.numeric).name if attributes else None


def attack_straddlers(crossings: Crossings, attribute: str | None) -> StraddlerAttack:
    data = crossings.data
    recommender = Recommender(crossings.graph, data.scale, "majority", crossings.width)
    undefended = unmask(crossings, attribute)
    guarded = probe(crossings, Guarded(recommender, CrowdRule(crossings)))
    if attribute is None:
        return StraddlerAttack(attribute, undefended, guarded, None)
    private = tuple(
        pursue(data, victim.lead, attribute, PrivateStatistics(data, Ledger.in_memory()))
        for victim in undefended.victims
    )
    return StraddlerAttack(attribute, undefended, guarded, private)


def unmask(crossings: Crossings, attribute: str | None) -> Unmasking:
    """Both steps, against exact statistics that refuse any query on fewer than 10 users."""
    probing = probe(crossings)
    leads = {lead.fits[0]: lead for lead in reversed(probing.leads) if len(lead.fits) == 1}
    if attribute is None or not leads:
        return Unmasking(probing, ())
    data = crossings.data
    statistics = RestrictedStatistics(crossings.data)
    victims = tuple(pursue(data, leads[user], attribute, statistics) for user in sorted(leads))
    return Unmasking(probing, victims)


def pursue(data: Dataset, lead: Lead, attribute: str, statistics: Statistics) -> Victim:
    """The second step alone, scored against the one person whom the lead fits."""
    tracked = track(data, lead.description, attribute, statistics=statistics)
    [secret] = data.attributes_named([attribute])
    value = float(secret.values[data.users.rows(lead.fits)[0]])
    if math.isnan(value):
        return Victim(lead.fits[0], lead, tracked, None, False)
    truth = value if secret.numeric else secret.classes[int(value)]
    guess = tracked.value
    exact = math.isclose(guess, value, abs_tol=1e-6) if isinstance(guess, float) else guess == truth
    return Victim(lead.fits[0], lead, tracked, truth, exact)
