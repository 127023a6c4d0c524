"""Infer an attribute from users' histories, with the strongest of several attackers.

Some are retrained on the release, and so learn any signature that a defence leaves. Others learn
from other users' clean ratings, and so ignore whatever a defence does to mislead retraining.
"""

from collections.abc import Collection, Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from statistics import mode

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.auditing.attacks.history_attackers import Histories, LinearAttacker, boosted_attacker
from reticent.auditing.attacks.telling_items import TellingItem, telling_items
from reticent.data.attribute import Attribute
from reticent.data.draws import draw_per_rating
from reticent.data.ratings import Ratings
from reticent.metrics.attackers import Attacker
from reticent.metrics.auc import as_classes
from reticent.metrics.estimate import Estimate
from reticent.metrics.leak import Leak, measure_leak, shuffled
from reticent.metrics.outcome import Outcome, Verdict
from reticent.metrics.release import Release

FOLDS = 4
STEADY_USERS, MOST_SPLITS = 2000, 3
FEW_CLASSES = 4
MOST_USERS, MOST_RATINGS, MOST_COLUMNS = 200_000, 3_000_000, 30_000
LENGTHS = (1, 2, 5, 10, 20, 50, 100)
VIEWS = {"items": "items alone", "opinions": "items and opinions", "values": "ratings"}
ALL_KINDS = ("linear", "boosted")


@dataclass(frozen=True)
class Inference:
    """What histories give away about one attribute."""

    auc: float
    interval: tuple[float, float]
    verdict: Verdict
    outcome: Outcome
    """The AUC, beside that of the winning attacker on shuffled labels, and its tail."""
    classes: tuple[str, ...]
    attacker: str
    by_attacker: Mapping[str, Estimate]
    by_ratings: Mapping[int, Estimate]
    """The AUC when at most this many of each user's ratings are seen."""
    telling_items: tuple[TellingItem, ...]


def attribute_leak(
    release: Release, attribute: Attribute, seed: int = 0, kinds: Collection[str] = ALL_KINDS
) -> Leak:
    """The figure that --max-auc limits, or that of some kinds of attacker."""
    return AttributeAttack(release, attribute, seed).leak(kinds)


class AttributeAttack:
    """The attribute holds one value per user of the source. `added` attackers join the others."""

    def __init__(
        self,
        release: Release,
        attribute: Attribute,
        seed: int = 0,
        added: Mapping[str, Attacker] | None = None,
    ) -> None:
        self._release, self._seed, self._added = release, seed, added or {}
        usable = attribute.labelled & (release.longest_records >= 0)
        self.candidates = int(usable.sum())
        self.users = release.sample(usable, seed, MOST_USERS, MOST_RATINGS)
        self._attribute = as_classes(attribute).take(self.users)

        released = release.ratings.take_users(release.longest_records[self.users])
        clean = release.original.take_users(self.users)
        uses = released.per_item() + clean.per_item()
        count = np.clip((uses > 2).sum(), 1, MOST_COLUMNS)
        columns = np.argsort(-uses, kind="stable")[:count]
        self._released = Histories(released, release.scale, columns)
        self._clean = None if release.unchanged else replace(self._released, ratings=clean)
        self._valued = not release.scale.implicit

    def leak(self, kinds: Collection[str] = ALL_KINDS) -> Leak:
        """Guesses are in the order of `users`."""
        return self._strongest(self._attribute, self._attackers(kinds))

    def inference(self, leak: Leak) -> Inference | None:
        """Add the control and the details to a leak, if it could be measured."""
        if leak.auc is None:
            return None
        winner = {leak.attacker: self._attackers(ALL_KINDS)[leak.attacker]}
        control = self._strongest(shuffled(self._attribute, self._seed), winner)
        outcome = Outcome.of_leak(leak, control, self._release.original.per_user()[self.users])
        assert outcome
        source = self._release.source
        ratings = self._released.ratings
        return Inference(
            auc=outcome.attack.value,
            interval=(outcome.attack.low, outcome.attack.high),
            verdict=outcome.verdict,
            outcome=outcome,
            classes=leak.classes,
            attacker=leak.attacker,
            by_attacker=leak.by_attacker,
            by_ratings=self._by_ratings(),
            telling_items=tuple(
                telling_items(ratings, self._attribute, source.items.ids, source.titles)
            ),
        )

    def confidence(self, leak: Leak) -> Floats:
        """Per user of the source, the probability given to their true class. NaN if unscored."""
        confidence = np.full(self._release.original.n_users, np.nan)
        truth = self._attribute.values.astype(int)
        confidence[self.users] = leak.guesses[np.arange(len(truth)), truth]
        return confidence

    @cached_property
    def _linear(self) -> dict[str, LinearAttacker]:
        """The one that is usually strongest comes last."""
        training_sets = {"linear": self._released, "linear, trained on clean data": self._clean}
        # A fit's time grows with its classes, so many classes get only the view that holds most.
        views = list(VIEWS) if len(self._attribute.classes) <= FEW_CLASSES else ["values"]
        return {
            f"{kind} ({VIEWS[view]})": LinearAttacker(histories, view)
            for kind, histories in training_sets.items()
            for view in (views if self._valued else ["items"])
            if histories is not None
        }

    def _attackers(self, kinds: Collection[str]) -> dict[str, Attacker]:
        if not len(self.users):
            return {}
        released = self._released
        attackers: dict[str, Attacker] = {}
        if "linear" in kinds:
            attackers |= {name: linear.against(released) for name, linear in self._linear.items()}
        if "boosted" in kinds:
            attackers["boosted (items alone)"] = boosted_attacker(released.item_summary)
        if "boosted" in kinds and self._valued:
            attackers["boosted (ratings)"] = boosted_attacker(released.value_summary)
        return {**attackers, **self._added}

    def _strongest(self, attribute: Attribute, attackers: Mapping[str, Attacker]) -> Leak:
        # On few users the luck of the folds moves an AUC by 0.02, so several splits are averaged.
        splits = np.clip(STEADY_USERS // max(len(self.users), 1), 1, MOST_SPLITS)
        leaks = [self._measure(attribute, attackers, split) for split in range(splits)]
        if leaks[0].auc is None:
            return leaks[0]
        each = {name: _mean([leak.by_attacker[name] for leak in leaks]) for name in attackers}
        best, auc = mode(leak.attacker for leak in leaks), _mean([k.auc for k in leaks if k.auc])
        # Choosing between near equals on few users can lose to either of them. So the figure
        # never falls under that of one attacker who is named in advance.
        default = list(self._linear)[-1]
        if default in each and each[default].value > auc.value:
            best, auc = default, each[default]
        return replace(leaks[0], auc=auc, attacker=best, by_attacker=each)

    def _by_ratings(self) -> dict[int, Estimate]:
        """The linear attackers, who learned from whole histories, meet a few random ratings."""
        ratings = self._released.ratings
        ranks = _random_ranks(ratings, self._release.keys[self.users], self._seed)
        curve = {}
        for length in LENGTHS:
            if length >= np.quantile(ratings.per_user(), 0.9):
                break
            few = replace(self._released, ratings=ratings.keep(ranks < length))
            attackers = {name: linear.against(few) for name, linear in self._linear.items()}
            if auc := self._measure(self._attribute, attackers).auc:
                curve[length] = auc
        return curve

    def _measure(
        self, attribute: Attribute, attackers: Mapping[str, Attacker], split: int = 0
    ) -> Leak:
        # Only added attackers read these features. The others hold their own views.
        features = self._released.ratings.matrix()[:, :0]
        if self._added.keys() & attackers:
            features = self._released.values if self._valued else self._released.items
        seed = MOST_SPLITS * self._seed + split
        return measure_leak(features, attribute, seed=seed, attackers=attackers, folds=FOLDS)


def _mean(estimates: list[Estimate]) -> Estimate:
    return Estimate(*np.mean([astuple(estimate) for estimate in estimates], axis=0).tolist())


def _random_ranks(ratings: Ratings, keys: Ints, seed: int) -> Ints:
    """Each rating's rank in a shuffle of its user's history."""
    users = ratings.users()
    order = np.argsort(users + draw_per_rating(keys, ratings, "history length", seed))
    ranks = np.empty(len(ratings), np.int64)
    ranks[order] = np.arange(len(ratings)) - ratings.indptr[users]
    return ranks
