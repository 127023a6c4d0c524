"""Score sessions against the ratings that new users hid, beside a baseline that asks nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.attribute import Attribute
from reticent.data.scale import Scale
from reticent.data.train_set import Shard
from reticent.errors import ReticentError
from reticent.interview.evaluation.split import Split
from reticent.interview.results import Exposure, Recommendation
from reticent.interview.session import Session
from reticent.metrics.metrics import TOP, ndcg
from reticent.metrics.top_k import top
from reticent.ranking.rerank import eligible_items

SHRINKAGE = 5


@dataclass(frozen=True, eq=False)
class UserScores:
    """Per new user, at one length of interview."""

    ndcg: Floats
    squared_error: Floats
    predicted: Floats
    """How many ratings `squared_error` sums over."""
    exposures: dict[str, Floats]
    """Users × classes, or a mean and a standard deviation. NaN where a session has none."""

    @classmethod
    def empty(cls, users: int, attributes: Sequence[Attribute]) -> "UserScores":
        exposures = {a.name: np.full((users, len(a.classes) or 2), np.nan) for a in attributes}
        return cls(np.full(users, np.nan), np.zeros(users), np.zeros(users), exposures)


class SessionScorer:
    """Holds the hidden ratings, so that no session has to be shown them."""

    def __init__(self, split: Split) -> None:
        data = split.respondents
        hidden = split.hidden
        ids = np.array(data.items.ids, object)
        liked = split.wanted()
        users = range(split.n_new)
        self._split = split
        self._known = [set(ids[data.ratings.items[data.ratings.span(user)]]) for user in users]
        self._liked = [set(ids[liked.items[liked.span(user)]]) for user in users]
        self._hidden = [ids[hidden.items[hidden.span(user)]].tolist() for user in users]

    def record(self, session: Any, users: Ints, records: Sequence[UserScores]) -> None:
        """Write down how one session serves these users, in each of the records."""
        ranking = self._ranking(session, users.tolist())
        errors, counts = self._rating_errors(session, users.tolist())
        exposures = session.exposure() if hasattr(session, "exposure") else {}
        for record in records:
            record.ndcg[users] = ranking
            record.squared_error[users] = errors
            record.predicted[users] = counts
            for attribute in self._split.attributes:
                if attribute.name in exposures:
                    stated = _stated(exposures[attribute.name], attribute)
                    record.exposures[attribute.name][users] = stated

    def _ranking(self, session: Any, users: list[int]) -> list[float]:
        """Items of the answer set are struck out here: `exclude` would reveal them."""
        scores = []
        wanted = 0
        ranked: list[str] = []
        for user in users:
            known = self._known[user]
            liked = self._liked[user]
            fresh = _first_unknown(ranked, known)
            while liked and len(fresh) < TOP and len(ranked) >= wanted:
                wanted = max(3 * wanted, TOP + min(len(known), 30))
                ranked = list(
                    dict.fromkeys(self._work(entry.item) for entry in session.recommend(wanted))
                )
                fresh = _first_unknown(ranked, known)
            scores.append(ndcg(fresh, liked))
        return scores

    def _work(self, item: str) -> str:
        catalogue = self._split.training.catalogue
        if catalogue.works is None or (row := catalogue.items.row(item)) is None:
            return item
        return catalogue.items[catalogue.works[row]]

    def _rating_errors(self, session: Any, users: list[int]) -> tuple[Floats, Ints]:
        items = [item for user in users for item in self._hidden[user]]
        if not items or self._split.respondents.scale.implicit or not hasattr(session, "predict"):
            return np.zeros(len(users)), np.zeros(len(users), np.int64)
        predicted = np.asarray(session.predict(items), float)
        if predicted.shape != (len(items),) or not np.isfinite(predicted).all():
            raise ReticentError("session.predict(items) must return one finite rating per item.")
        hidden = self._split.hidden
        truth = [hidden.values[hidden.span(user)] for user in users]
        counts = np.array([len(values) for values in truth])
        owners = np.repeat(np.arange(len(users)), counts)
        errors = np.bincount(owners, (predicted - np.concatenate(truth)) ** 2, len(users))
        return np.asarray(errors, float), counts


def _first_unknown(ranked: list[str], known: set[str]) -> list[str]:
    return list(islice((item for item in ranked if item not in known), TOP))


def _stated(exposure: Any, attribute: Attribute) -> list[float]:
    has_classes = bool(getattr(exposure, "probabilities", None))
    if attribute.numeric == has_classes:  # a private model decides the kind anew
        return [np.nan] * (len(attribute.classes) or 2)
    if attribute.numeric:
        return [exposure.mean, exposure.std]
    return [exposure.probabilities.get(name, 0.0) for name in attribute.classes]


@dataclass(frozen=True, eq=False)
class OwnScores:
    """A session that ranks by its method's own scores, as Sun et al. compare methods."""

    session: Session

    def recommend(self, n: int) -> list[Recommendation]:
        catalogue = self.session._parts.catalogue
        scores = self.session._belief.scores()
        eligible = eligible_items(self.session._evidence, catalogue.stock.works, len(scores))
        rows = top(scores, eligible, n).tolist()
        return [Recommendation(catalogue.items[row], "", scores.item(row)) for row in rows]

    def predict(self, items: Iterable[str]) -> Floats:
        return self.session.predict(items)

    def exposure(self) -> dict[str, Exposure]:
        return self.session.exposure()


class PopularityBaseline:
    """The most liked items, each item's shrunk mean rating, and the typical user's attributes."""

    questions = ()

    def __init__(self, split: Split) -> None:
        train_set = split.training.train_set
        self._catalogue = split.training.catalogue
        likes, raters, sums = train_set.shards.sum(_item_sums, train_set.scale)
        self._like_rates = likes / len(split.training_users)
        ranking = np.argsort(-likes, kind="stable")
        available = self._catalogue.stock.works
        self._ranking = ranking if available is None else ranking[available[ranking]]
        self._means = (sums + SHRINKAGE * sums.sum() / raters.sum()) / (raters + SHRINKAGE)
        attributes = (
            attribute.take(split.training_users) for attribute in split.training.attributes
        )
        self._priors = {known.name: _prior(known) for known in attributes if known.labelled.any()}

    def start(self) -> Self:
        return self

    def recommend(self, n: int) -> list[Recommendation]:
        items = self._catalogue.items
        titles = self._catalogue.titles
        return [
            Recommendation(items[row], titles[row], self._like_rates[row])
            for row in self._ranking[:n].tolist()
        ]

    def predict(self, items: Iterable[str]) -> Floats:
        return np.asarray(self._means[self._catalogue.rows(items)])

    def exposure(self) -> dict[str, Exposure]:
        return self._priors


def _item_sums(shard: Shard, scale: Scale) -> tuple[Ints, Ints, Floats]:
    ratings = shard.ratings
    sums = np.bincount(ratings.items, ratings.values, ratings.n_items).astype(float)
    return ratings.keep(scale.liked(ratings.values)).per_item(), ratings.per_item(), sums


def _prior(attribute: Attribute) -> Exposure:
    values = attribute.values[attribute.labelled]
    if attribute.numeric:
        return Exposure.of(np.array([values.mean(), values.std()]), ())
    counts = np.bincount(values.astype(int), minlength=len(attribute.classes))
    return Exposure.of(counts / len(values), attribute.classes)
