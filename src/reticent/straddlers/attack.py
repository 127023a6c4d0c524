"""The attack on straddlers, run with and without the defences."""

from dataclasses import dataclass
from importlib.util import find_spec

from reticent.data.dataset import Dataset
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.crowd_rule import CrowdRule, Guarded
from reticent.straddlers.probing import Probing, probe
from reticent.straddlers.recommender import Recommender
from reticent.straddlers.two_step import Unmasking, Victim, pursue, unmask


@dataclass(frozen=True)
class StraddlerAttack:
    attribute: str | None
    undefended: Unmasking
    guarded: Probing
    private: tuple[Victim, ...] | None
    """The same victims, tracked through private statistics by an attacker who has their
    descriptions anyway. The noise is never seeded. None without the dp extra."""


def choose_attribute(data: Dataset, name: str | None) -> str | None:
    """By default a number, as hitting one exactly can't be luck."""
    attributes = data.attributes_named([name]) if name else list(data.attributes.values())
    return max(attributes, key=lambda attribute: attribute.numeric).name if attributes else None


def attack_straddlers(crossings: Crossings, attribute: str | None) -> StraddlerAttack:
    data = crossings.data
    recommender = Recommender(crossings.graph, data.scale, "majority", crossings.width)
    undefended = unmask(crossings, attribute)
    guarded = probe(crossings, Guarded(recommender, CrowdRule(crossings)))
    if attribute is None or not find_spec("opendp"):
        return StraddlerAttack(attribute, undefended, guarded, None)

    from reticent.privacy.ledger import Ledger
    from reticent.privacy.private_statistics import PrivateStatistics

    private = tuple(
        pursue(data, victim.lead, attribute, PrivateStatistics(data, Ledger.in_memory()))
        for victim in undefended.victims
    )
    return StraddlerAttack(attribute, undefended, guarded, private)
