"""An attacker who knows how a release was edited, and looks for the edits.

Edits depend on the person's group, so they tell the group. The attacker has other users' labels,
and their ratings from before and after the edits, as anyone would who ran the same edits on a
similar data set. From those it gives each item a few weights, such as how often a class loses that
item. A user's features are the sums of weight × signal over their released history, and a
classifier reads them. A target's label and unedited ratings are never read.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from reticent.arrays import Floats, Ints, Sparse
from reticent.auditing.attacks.history_attackers import Histories
from reticent.data.ratings import Ratings
from reticent.metrics.attackers import Fold
from reticent.metrics.linear_models import item_biases, per_rating, unit_entries, user_biases
from reticent.threads import blocks

INNER_FOLDS = 8
MAX_TRAINING_ROWS = 16_000
EPOCHS = 15
COUNT_PRIOR, MEAN_PRIOR, HAZARD_FLOOR = 5, 20, 0.02
BLOCK = 8192


class EditAwareAttacker:
    """An `Attacker`. The two tables have the same users, in the same order."""

    def __init__(self, released: Histories, clean: Histories) -> None:
        after, before = released.ratings, clean.ratings
        self._signals = released.edit_signals
        self._lengths = np.maximum(after.per_user(), 1).astype(np.float32)[:, None]
        self._tables = [before.matrix(), after.matrix(), before.matrix(unit_entries(before))]
        if not clean.scale.implicit:
            changes = after.matrix(after.values) - before.matrix(before.values)
            self._tables.append(before.matrix(_opinions(before, after)))
            self._tables.append(changes * before.matrix() * after.matrix())

    def __call__(self, _: Sparse, fold: Fold) -> Floats:
        """One model serves each class against the rest, so small classes learn from large ones."""
        shares = np.bincount(fold.labels) / len(fold.labels)
        classes = range(len(shares)) if len(shares) > 2 else range(1, 2)
        one_hot = np.zeros((len(self._lengths), len(shares)), np.float32)
        one_hot[fold.train, fold.labels] = 1
        totals = self._class_sums(one_hot, fold.train)

        # On large data only the first users are learnt from, so one of each class goes first.
        firsts = fold.train[np.unique(fold.labels, return_index=True)[1]]
        order = np.append(firsts, np.setdiff1d(fold.train, firsts))
        # A training user's features come from weights that they had no part in, as a target's do.
        parts = [order[part::INNER_FOLDS] for part in range(INNER_FOLDS)]
        others = [totals - self._class_sums(one_hot, part) for part in parts]
        parts = [part[: MAX_TRAINING_ROWS // INNER_FOLDS // len(classes)] for part in parts]
        train, means, rows = np.concatenate(parts), {}, []
        for label in classes:
            weights = (self._item_weights(sums, label) for sums in others)
            features = np.vstack(list(map(self._features, weights, parts)))
            # Centred for each class, but for a last column that says how common the class is.
            means[label] = np.append(features.mean(axis=0)[:-1], -logit(shares[label])).astype("f")
            rows.append(features - means[label])
        predict = _fit(np.vstack(rows), one_hot[train][:, classes].T.ravel(), len(train))

        guesses = np.zeros((len(fold.test), len(shares)))
        for label in classes:
            item_weights = self._item_weights(totals, label)
            for block in blocks(len(fold.test), BLOCK):
                features = self._features(item_weights, fold.test[block]) - means[label]
                guesses[block, label] = predict(features) + 1e-9
        if len(shares) == 2:
            guesses[:, 0] = np.maximum(1 - guesses[:, 1], 0)
        return np.asarray(guesses / guesses.sum(axis=1, keepdims=True))

    def _class_sums(self, one_hot: Floats, users: Ints) -> Floats:
        """Tables × items × classes."""
        return np.array([table[users].T @ one_hot[users] for table in self._tables])

    def _item_weights(self, sums: Floats, label: int) -> Floats:
        """Items × weights: how the class differs from the rest, before the edits and in them."""
        own = sums[..., label]
        rated, kept, unit, *values = np.stack([own, sums.sum(axis=2) - own], axis=1)
        sizes = rated.sum(axis=1, keepdims=True) + 1
        rates = rated / sizes + 2 * COUNT_PRIOR / sizes.sum()
        popularity = np.sqrt(rated.sum(axis=0) / sizes.sum())
        log_ratio = np.log(rates[0] / rates[1])
        hazards = np.log((rated + COUNT_PRIOR) / (kept + COUNT_PRIOR))
        unit /= unit.sum(axis=1, keepdims=True) + 1e-9
        weights = [np.ones_like(popularity), popularity, *hazards, log_ratio, log_ratio.clip(0)]
        weights += [log_ratio * popularity, (hazards[0] - hazards[1]) * popularity]
        weights += [*np.log1p(hazards.clip(0) / HAZARD_FLOOR)]
        weights.append(self._signals.decorrelated(unit[0] - unit[1]))
        if values:
            opinions, changes = values[0] / (rated + MEAN_PRIOR), values[1] / (kept + MEAN_PRIOR)
            weights += [opinions[0] - opinions[1], changes[0] - changes[1]]
        return np.column_stack(weights)

    def _features(self, item_weights: Floats, users: Ints) -> Floats:
        """Means suit long histories, and sums over √length weigh the evidence of short ones."""
        tables, lengths = (self._signals.rated, self._signals.gaps), self._lengths[users]
        sums = np.hstack([table.sums(item_weights, users) for table in tables])
        return np.hstack([sums / lengths, sums / np.sqrt(lengths), np.log(lengths), 0 * lengths])


def _opinions(clean: Ratings, released: Ratings) -> Floats:
    """Residuals of the clean ratings. Item means come from the release, which anyone may read."""
    mean = released.values.mean()
    left = clean.values - mean - item_biases(released, released.values - mean)[clean.items]
    return np.asarray(left - per_rating(clean, user_biases(clean, left)))


def _fit(features: Floats, truth: Floats, users: int) -> Callable[[Floats], Floats]:
    """The settings did best on MovieLens 100K and 1M. The network adds about 0.01 of AUC."""
    linear = LogisticRegression(C=users / 60_000, solver="newton-cholesky", max_iter=3)
    network = MLPClassifier(32, alpha=1, max_iter=EPOCHS, learning_rate_init=2e-3, random_state=0)
    # Not a VotingClassifier, which resets the warning filters of every thread.
    scaler = StandardScaler()
    scaled = scaler.fit_transform(features)
    models = [model.fit(scaled, truth) for model in (linear, network)]

    def predict(rows: Floats) -> Floats:
        guesses = [model.predict_proba(scaler.transform(rows))[:, 1] for model in models]
        return np.asarray(np.average(guesses, axis=0, weights=[2, 1]))

    return predict
