"""Neighbour recommendations for one user, explained and by default guarded."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.crowd_rule import CrowdRule, Guarded
from reticent.straddlers.defaults import MIN_CROWD, WIDTH
from reticent.straddlers.incidence import Incidence
from reticent.straddlers.neighbours import History
from reticent.straddlers.recommender import Predictions, Recommender, Recommends, benefit


@dataclass(frozen=True)
class ExplainedItem:
    item: str
    title: str
    predicted: float | None
    """None for implicit data."""
    path: tuple[str | None, ...]
    """The people between the user and the item, nearest first. The guard hides their ids."""
    widths: tuple[int, ...]
    """Of the hammock to each of those people."""
    supporters: int | None
    """None where the guard hides a count under `min_crowd`."""
    benefit: float


@dataclass(frozen=True)
class Withheld:
    item: str
    title: str
    domains: tuple[str, str]
    people_needed: int


@dataclass(frozen=True)
class Recommendations:
    """All that the user may see."""

    user: str
    method: str
    guarded: bool
    recommendations: list[ExplainedItem]


def recommend(
    data: Dataset,
    user: str,
    *,
    method: str = "majority",
    top: int = 10,
    width: int = WIDTH,
    guard: bool = True,
    min_crowd: int = MIN_CROWD,
    domain_column: str | None = None,
) -> tuple[Recommendations, list[Withheld]]:
    """The recommendations, and for the operator what the guard kept out of the top."""
    if top < 1:
        raise ReticentError(f"--top must be at least 1, not {top}.")
    history = History.of_id(data, user)
    shown: Recommends
    if guard:
        crossings = Crossings(data, width=width, min_crowd=min_crowd, domain_column=domain_column)
        plain = Recommender(crossings.graph, data.scale, method, width)
        rule = CrowdRule(crossings)
        shown = Guarded(plain, rule)
        kept_out = withheld(plain, rule, history, top)
    else:
        shown = Recommender(Incidence(data.ratings), data.scale, method, width)
        kept_out = []
    entries = [_explained(data, *entry, guard) for entry in best(shown, history, top)]
    return Recommendations(user, method, guard, entries), kept_out


def best(recommender: Recommends, history: History, top: int) -> Iterator[tuple[Predictions, int]]:
    """Longer paths are followed only if the shorter ones leave places to fill."""
    answers = recommender.recommend(history)
    ranked = ((predictions, at) for predictions in answers for at in range(len(predictions.items)))
    return islice(ranked, min(top, 2**31))


def withheld(
    recommender: Recommends, rule: CrowdRule, history: History, top: int
) -> list[Withheld]:
    data = rule.crossings.data
    domains = rule.crossings.domains
    if len(domains.names) < 2:
        return []
    items = np.array(
        [predictions.items[at] for predictions, at in best(recommender, history, top)], int
    )
    home = domains.names[domains.homes[history.user]]
    return [
        Withheld(data.items[item], data.titles[item], (home, domains.names[domain]), int(needed))
        for item, domain, needed in zip(
            items, domains.of_item[items], rule.shortfall(history, items), strict=True
        )
        if needed
    ]


def _explained(data: Dataset, predictions: Predictions, at: int, guarded: bool) -> ExplainedItem:
    people, widths = zip(*predictions.path(at), strict=True)
    return ExplainedItem(
        item=data.items[predictions.items[at]],
        title=data.titles[predictions.items[at]],
        predicted=None if data.scale.implicit else float(predictions.predicted[at]),
        path=tuple(None if guarded else data.users[person] for person in people),
        widths=widths,
        supporters=int(predictions.supporters[at]) or None,
        benefit=benefit(min(widths), len(widths)),
    )
