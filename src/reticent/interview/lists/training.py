"""Fit a list: choose its items, then regress everything that it predicts on their answers."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Floats, Ints, Mask, Sparse
from reticent.data.scale import Scale
from reticent.data.stored import as_stored
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.associations import association_arrays
from reticent.interview.factors import Residuals, by_column, fit_factors, rows_of
from reticent.interview.item_means import ItemMeans, fit_item_means
from reticent.interview.lists.config import ListConfig
from reticent.interview.lists.fixed_list import FixedList
from reticent.interview.lists.regression import Examples, NormalEquations, regress, tuned_ridge
from reticent.interview.profiles import like_factors, predictor_arrays, weighted_likes
from reticent.interview.settings import Settings
from reticent.interview.targets import Targets, first_attribute
from reticent.progress import stage

# Keeps the log of an empty class's share finite.
MIN_SHARE = 1e-4


def fit_list(train_set: TrainSet, settings: Settings, config: ListConfig) -> FixedList:
    with stage("Fitting a fixed list"):
        items = fit_item_means(train_set, settings.min_group)
        targets = Targets.of(train_set)
        asked = choose_items(train_set, settings, items, targets, config)
        usable = train_set.shards.sum(_answer_counts, asked, train_set.scale) >= settings.min_group
        factors: Floats
        frequent = asked[:0]
        factors = np.zeros((1, 1))
        if not train_set.scale.implicit:
            frequent, factors = fit_factors(train_set, items, config.n_factors, settings.seed)
        top_items = items.most_rated(config.max_table_items)
        design = _Design(asked, usable, train_set.scale, items, top_items, frequent, factors)

        everyone = train_set.shards.sum(_moments, design)
        validation = train_set.part(0, config.validation_fraction, "list penalty", settings.seed)
        held_out = validation.shards.sum(_moments, design)
        answers = everyone.pop("answers")
        centre = answers.features / answers.weight
        weights = {
            name: tuned_ridge(everyone[name], held_out[name], centre, config.penalty_grid)
            for name in everyone
        }
        like_profiles, item_like_factors = like_factors(
            weights["likes"], everyone["likes"].mean, centre, config.table_rank
        )
        scatter = answers.centred(centre, answers.mean)[0]
        scatter += config.covariance_penalty * np.eye(len(centre))
        arrays = {
            "items": asked,
            "shares": centre,
            "covariance": scatter / answers.weight,
            "profiles": weights["profiles"],
            "tastes": like_profiles,
            **_exposure_arrays(train_set, design, centre, targets, config),
            **association_arrays(
                train_set, items, targets, settings.min_group, config.associations
            ),
            **predictor_arrays(items, factors * items.spread, item_like_factors),
        }
    return FixedList(as_stored(arrays), train_set.schema, settings, config)


@dataclass(frozen=True, eq=False)
class _Design:
    asked: Ints
    usable: Mask
    """Per feature. A weight fitted to a few users' answers would describe those users."""
    scale: Scale
    items: ItemMeans
    top_items: Ints
    frequent: Ints
    factors: Floats

    def features(self, shard: Shard) -> Sparse:
        return _answers(shard, self.asked, self.scale).multiply(self.usable).tocsr()


def _answers(shard: Shard, asked: Ints, scale: Scale) -> Sparse:
    """Users × (dislike, like) of each asked item in turn."""
    ratings = shard.ratings
    slots = rows_of(asked, ratings.n_items)[ratings.items]
    kept = slots < len(asked)
    cells = ratings.users()[kept], 2 * slots[kept] + scale.liked(ratings.values[kept])
    return sp.csr_array((np.ones(kept.sum()), cells), (ratings.n_users, 2 * len(asked)))


def _answer_counts(shard: Shard, asked: Ints, scale: Scale) -> Floats:
    return np.asarray(_answers(shard, asked, scale).sum(axis=0))


def _moments(shard: Shard, design: _Design) -> dict[str, NormalEquations]:
    features = design.features(shard)
    ratings = shard.ratings
    residuals = Residuals.of(shard, design.items, design.frequent, design.scale.implicit)
    # A profile matters as often as its user rates.
    activity = np.bincount(ratings.users(), shard.weights(), ratings.n_users).astype(float)
    profiles = residuals.user_profiles(design.factors) * activity[:, None]
    likes = by_column(ratings, design.top_items, weighted_likes(shard, design.scale))
    users = ratings.n_users
    return {
        "answers": NormalEquations.of(features, np.ones(users), np.empty((users, 0))),
        "profiles": NormalEquations.of(features, activity, profiles),
        "likes": NormalEquations.of(features, shard.user_weights(), likes),
    }


def _exposure_arrays(
    train_set: TrainSet, design: _Design, centre: Floats, targets: Targets, config: ListConfig
) -> dict[str, Array]:
    """Weights and intercepts in log-odds, or for a number in its own units."""
    weights = np.zeros((len(centre) + 1, len(targets.owners)))
    priors = np.log(np.maximum(targets.base, MIN_SHARE))
    fit = partial(regress, penalty=config.attribute_penalty, max_passes=config.max_passes)
    for span in targets.spans.values():
        examples = train_set.shards.map(Examples.of, design.features, targets, span)
        if targets.numeric[span.start]:
            standard = fit(examples, centre, np.zeros(1), logistic=False)
            weights[:, span] = standard * targets.spreads[span]
            weights[-1, span] += targets.means[span]
        else:
            weights[:, span] = fit(examples, centre, priors[span], logistic=True)
    return {"exposures": weights, "priors": priors, "deviations": targets.spreads * targets.numeric}


def choose_items(
    train_set: TrainSet, settings: Settings, items: ItemMeans, targets: Targets, config: ListConfig
) -> Ints:
    """The best items by the method's measure. Among equals, the most rated come first."""
    candidates = items.most_rated(train_set.n_items, train_set.askable)
    scores: Array
    if settings.method == "weight":
        candidates = candidates[: config.max_selection_items]
        span = targets.spans[first_attribute(train_set, settings.method)]
        features = partial(_scaled_ratings, items=candidates, scale=train_set.scale)
        examples = train_set.shards.map(Examples.of, features, targets, span)
        centre = items.raters[candidates] / items.users
        penalty = config.selection_penalty * items.users
        weights = regress(examples, centre, targets.base[span], False, penalty, config.max_passes)
        scores = np.linalg.norm(weights[:-1], axis=1)
    else:
        measures: dict[str, Array] = {
            "mean": items.means,
            "variance": items.variances,
            "popular": items.raters,
        }
        scores = measures[settings.method][candidates]
    return candidates[np.argsort(-scores, kind="stable")[: settings.length]]


def _scaled_ratings(shard: Shard, items: Ints, scale: Scale) -> Sparse:
    """Ratings from 0.2 to 1, as five stars would be, with 0 for an item that was not rated."""
    shortfalls = (scale.high - shard.ratings.values.astype(float)) / (scale.high - scale.low or 1)
    return shard.ratings.matrix(1 - 0.8 * shortfalls)[:, items]
