"""Infer an attribute from users' histories, with the strongest of several attackers.

Some are retrained on the release, and so learn any signature that a defence leaves. Others learn
from other users' clean ratings, and so ignore whatever a defence does to mislead retraining.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.stats import hypergeom

from reticent.arrays import Floats, Ints, Sparse
from reticent.auditing.context import Attack, AuditContext
from reticent.auditing.findings import SYNTHESIZE, Curves, Finding, ResultTable
from reticent.auditing.history_attackers import Histories, LinearAttacker, boosted_attacker
from reticent.auditing.inference import inference_in_words, why_unmeasured
from reticent.data.attribute import Attribute
from reticent.data.draws import draw_per_rating
from reticent.data.ratings import Ratings
from reticent.metrics.attackers import Attacker
from reticent.metrics.auc import MIN_CLASS, as_classes
from reticent.metrics.estimate import Estimate
from reticent.metrics.leak import CrossPredictions, cross_predict
from reticent.metrics.outcome import Outcome, shuffled_control
from reticent.metrics.release import Release
from reticent.progress import stage

FOLDS = 4
# On fewer users the luck of the folds moves an AUC by 0.02, so several splits are averaged.
STEADY_USERS = 2000
MOST_REPEATS = 3
FEW_CLASSES = 4
MOST_USERS = 200_000
MOST_RATINGS = 3_000_000
MOST_COLUMNS = 30_000
LENGTHS = (1, 2, 5, 10, 20, 50, 100)
VIEWS = {"items": "items alone", "opinions": "items and opinions", "values": "ratings"}
TELLING_ITEMS = 10
FEWEST_RATERS = 10
FAMILY_ERROR_RATE = 0.01


@dataclass(frozen=True)
class TellingItem:
    """An item whose raters lean to one class."""

    item: str
    title: str
    points_to: str
    raters: int
    share: float
    """The class's share of the item's raters."""
    usual: float
    """The class's share of all users."""


@dataclass(frozen=True, kw_only=True)
class AttributeFinding(Finding):
    """A finding on one attribute, with the figures behind its evidence."""

    auc: float
    classes: tuple[str, ...]
    attacker: str
    by_attacker: Mapping[str, Estimate]
    by_ratings: Mapping[int, Estimate]
    """The AUC when at most this many of each user's ratings are seen."""
    telling_items: tuple[TellingItem, ...]


def run(context: AuditContext) -> Iterator[Finding]:
    chosen = context.attributes()
    for name, attribute in context.source.attributes.items():
        if attribute not in chosen:
            context.skipped[f"attribute {name}"] = "It was left out of --attributes."
    for name, reason in context.source.left_out.items():
        context.skipped[f"attribute {name}"] = f"The column was left out, as {reason}."
    for attribute in chosen:
        with stage(f"Inferring {attribute.name}"):
            finding = _infer(context, attribute)
        if finding:
            yield finding
        else:
            context.skipped[f"attribute {attribute.name}"] = why_unmeasured(attribute)


def _infer(context: AuditContext, attribute: Attribute) -> AttributeFinding | None:
    name = attribute.name
    attack = AttributeAttack(
        context.release, attribute, context.settings.seed, context.added_attackers
    )
    predictions = attack.predict()
    if predictions is None:
        return None
    outcome = attack.outcome(predictions)
    context.risks[f"{name}_confidence"] = attack.confidence(predictions)
    context.note_sample(f"Inference of {name}", len(attack.users), attack.candidates)
    context.check_limit("max_auc", f"the AUC of {name} from histories", outcome)
    by_ratings = attack.by_ratings()
    telling_items = attack.telling_items()
    return AttributeFinding.of(
        outcome,
        **inference_in_words(name, "histories", outcome),
        remedy=f"No edit of real histories hides {name}. Hand over a synthetic copy instead.",
        advice=SYNTHESIZE,
        population=attack.candidates,
        evidence=list(_evidence(name, outcome, by_ratings, telling_items)),
        auc=outcome.attack.value,
        classes=outcome.classes,
        attacker=predictions.attacker,
        by_attacker=outcome.by_attacker,
        by_ratings=by_ratings,
        telling_items=telling_items,
    )


def attribute_leak(release: Release, attribute: Attribute, seed: int = 0) -> Estimate | None:
    """The figure that --max-auc limits. None if too few users have a label."""
    predictions = AttributeAttack(release, attribute, seed).predict()
    return predictions.auc if predictions else None


class AttributeAttack:
    """The attribute holds one value per user of the source. `added` attackers join the others."""

    def __init__(
        self,
        release: Release,
        attribute: Attribute,
        seed: int = 0,
        added: Mapping[str, Attacker] | None = None,
    ) -> None:
        self._release = release
        self._seed = seed
        self._added = added or {}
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

    def predict(self) -> CrossPredictions | None:
        """Every attacker's guesses, in the order of `users`. None if too few have a label."""
        if not len(self.users):
            return None
        repeats = int(np.clip(STEADY_USERS // len(self.users), 1, MOST_REPEATS))
        return self._cross_predict(self._attackers, repeats)

    def outcome(self, predictions: CrossPredictions) -> Outcome:
        winner = {predictions.attacker: self._attackers[predictions.attacker]}
        control = shuffled_control(self._features, self._attribute, winner, self._seed, FOLDS)
        lengths = self._release.original.per_user()[self.users]
        return Outcome.of_predictions(predictions, control, lengths)

    def confidence(self, predictions: CrossPredictions) -> Floats:
        """Per user of the source, the probability given to their true class. NaN if unscored."""
        confidence = np.full(self._release.original.n_users, np.nan)
        confidence[self.users] = predictions.guesses[np.arange(len(self.users)), predictions.labels]
        return confidence

    def by_ratings(self) -> dict[int, Estimate]:
        """The linear attackers, who learned from whole histories, meet a few random ratings."""
        ratings = self._released.ratings
        ranks = _random_ranks(ratings, self._release.keys[self.users], self._seed)
        curve = {}
        for length in LENGTHS:
            if length >= np.quantile(ratings.per_user(), 0.9):
                break
            few = replace(self._released, ratings=ratings.keep(ranks < length))
            attackers = {name: linear.against(few) for name, linear in self._linear.items()}
            if predictions := self._cross_predict(attackers):
                curve[length] = predictions.auc
        return curve

    def telling_items(self) -> tuple[TellingItem, ...]:
        """The items whose raters lean furthest, if chance would not give that among so many."""
        source = self._release.source
        classes = self._attribute.classes
        members = np.eye(len(classes), dtype=np.float32)[self._attribute.values.astype(int)]
        users = len(members)
        sizes = members.sum(axis=0, dtype=np.float64)
        usual = sizes / users
        counts = np.asarray(self._released.ratings.matrix().T @ members, np.float64)
        items = np.flatnonzero(counts[: len(source.items)].sum(axis=1) >= FEWEST_RATERS)
        counts = counts[items]
        raters = counts.sum(axis=1, keepdims=True)
        variance = raters * usual * (1 - usual) * (1 - raters / users)
        z_scores = (counts - raters * usual) / np.sqrt(np.maximum(variance, 1e-9))
        # A smaller count would tell of those few people.
        z_scores[counts < MIN_CLASS] = -np.inf

        # No class may fill the list alone.
        leaders = np.argsort(-z_scores, axis=0, kind="stable")[: TELLING_ITEMS // 2]
        pairs = [(row, label) for rows in leaders for label, row in enumerate(rows)]
        pairs = [pair for pair in pairs if z_scores[pair] > 0]
        pairs.sort(key=lambda pair: -z_scores[pair])
        return tuple(
            TellingItem(
                item=source.items[items[row]],
                title=source.titles[items[row]],
                points_to=classes[label],
                raters=int(raters[row, 0]),
                share=float(counts[row, label] / raters[row, 0]),
                usual=float(usual[label]),
            )
            for row, label in pairs[:TELLING_ITEMS]
            if hypergeom.sf(counts[row, label] - 1, users, sizes[label], raters[row, 0])
            < FAMILY_ERROR_RATE / counts.size
        )

    @cached_property
    def _views(self) -> list[str]:
        """A fit's time grows with its classes, so many get only the view that holds most."""
        if not self._valued:
            return ["items"]
        return list(VIEWS) if len(self._attribute.classes) <= FEW_CLASSES else ["values"]

    @cached_property
    def _linear(self) -> dict[str, LinearAttacker]:
        training_sets = {"linear": self._released, "linear, trained on clean data": self._clean}
        return {
            f"{kind} ({VIEWS[view]})": LinearAttacker(histories, view)
            for kind, histories in training_sets.items()
            for view in self._views
            if histories is not None
        }

    @cached_property
    def _attackers(self) -> dict[str, Attacker]:
        released = self._released
        attackers = {name: linear.against(released) for name, linear in self._linear.items()}
        if "items" in self._views:
            attackers["boosted (items alone)"] = boosted_attacker(released.item_summary)
        if self._valued:
            attackers["boosted (ratings)"] = boosted_attacker(released.value_summary)
        return {**attackers, **self._added}

    @cached_property
    def _features(self) -> Sparse:
        """Only added attackers read these. The others hold their own views."""
        if not self._added:
            return self._released.items[:, :0]
        return self._released.values if self._valued else self._released.items

    def _cross_predict(
        self, attackers: Mapping[str, Attacker], repeats: int = 1
    ) -> CrossPredictions | None:
        return cross_predict(
            self._features,
            self._attribute,
            seed=self._seed,
            attackers=attackers,
            folds=FOLDS,
            repeats=repeats,
        )


def _random_ranks(ratings: Ratings, keys: Ints, seed: int) -> Ints:
    """Each rating's rank in a shuffle of its user's history."""
    users = ratings.users()
    order = np.argsort(users + draw_per_rating(keys, ratings, "history length", seed))
    ranks = np.empty(len(ratings), np.int64)
    ranks[order] = np.arange(len(ratings)) - ratings.indptr[users]
    return ranks


def _evidence(
    name: str,
    outcome: Outcome,
    by_ratings: Mapping[int, Estimate],
    telling_items: tuple[TellingItem, ...],
) -> Iterator[ResultTable | Curves]:
    if len(by_ratings) > 1:
        yield Curves(
            f"What a few random ratings of a user give away about {name}.",
            "Ratings seen per user",
            "AUC",
            {"A few ratings": by_ratings},
            {"The whole history": outcome.attack.value, "A blind guess": 0.5},
        )
    if telling_items:
        yield ResultTable(
            f"The items that tell most about {name}",
            ["Item", "Points to", "Among its raters", "Among all users", "Raters"],
            [
                [item.title, item.points_to, item.share, item.usual, f"{item.raters:,}"]
                for item in telling_items
            ],
            ".0%",
        )


ATTACK = Attack(
    run,
    method="Attackers learn from some users' histories and labels, and guess the labels of the "
    "others. The control is the same attack on shuffled labels.",
    limit="max_auc",
)
