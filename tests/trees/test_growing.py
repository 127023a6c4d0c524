from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from trees.planted import ITEMS, settings_for, train_set_of

from reticent.interview.item_means import fit_item_means
from reticent.interview.targets import Targets
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.grower import Grower, merge_small_sides
from reticent.interview.trees.partition import at_root, sum_by_node, with_rows
from reticent.interview.trees.training import alternate, first_objective

POOL, CONFIG = np.arange(ITEMS), TreeConfig()


def start(data, **changes):
    train_set, settings = train_set_of(data), settings_for("treemulti", **changes)
    objective = first_objective(
        train_set, settings, fit_item_means(train_set, 10), Targets.of(train_set), CONFIG
    )
    return train_set, Grower(settings, CONFIG, POOL, np.zeros(ITEMS)), objective


def test_the_search_finds_the_split_that_trying_every_item_finds(planted):
    train_set, grower, objective = start(planted, questions=2, loss="squared")
    grown = grower.grow(at_root(train_set, POOL), objective)
    rows = np.vstack(train_set.shards.gather(objective.rows))
    votes = np.vstack(
        train_set.shards.gather(
            lambda shard: shard.ratings.matrix(np.sign(shard.ratings.values - 3.5)).toarray()
        )
    )
    users = votes[:, grown.structure.items[0, 0]] == 1
    root = objective.root(rows.sum(axis=0))
    parent = objective.profiles(rows[users].sum(axis=0)[None], root)[0]

    def loss(item):
        sums = np.array([rows[users & (votes[:, item] == vote)].sum(axis=0) for vote in (-1, 0, 1)])
        profiles = objective.profiles(sums, parent)
        penalty = objective.shrinkage * ((profiles - parent) ** 2).sum()
        return objective.loss(sums, profiles) + penalty

    assert grown.structure.items[grown.structure.children[0, 2], 0] == min(POOL, key=loss)


@pytest.mark.parametrize("per_screen", [1, 4])
def test_sums_found_by_subtraction_are_those_of_the_users_who_arrive(planted, per_screen):
    train_set, grower, objective = start(planted, per_screen=per_screen)
    grown = grower.grow(at_root(train_set, POOL), objective)
    assert (grown.structure.signs != 0).sum(axis=1).max() == per_screen
    assert (grown.structure.signs < 0).any() == (per_screen > 1)
    assert_allclose(
        grown.sums,
        sum_by_node(grown.partition.map(with_rows, objective.rows), grown.structure),
        atol=1e-7,
    )


@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_a_profile_minimises_equation_12(planted, loss):
    train_set, _, objective = start(planted, loss=loss)
    rows = np.vstack(train_set.shards.gather(objective.rows))
    northern_half = (rows[:, -3] == 1) | (np.arange(len(rows)) % 3 == 0)
    sums = rows[northern_half].sum(axis=0)[None]
    parent = np.full(objective.factors.shape[1], 0.05)

    def penalised(u):
        return objective.loss(sums, u[None]) + objective.shrinkage * ((u - parent) ** 2).sum()

    assert_allclose(objective.profiles(sums, parent)[0], minimize(penalised, parent).x, atol=1e-4)


@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_refitting_theta_recovers_the_one_that_made_the_labels(planted, loss):
    term = start(planted, loss=loss)[2].attributes
    rng = np.random.default_rng(0)
    truth = replace(term, theta=rng.normal(size=term.theta.shape))
    profiles = rng.normal(0, 0.1, (200, term.theta.shape[1]))
    sums = 1e5 * np.hstack([np.ones((200, 3)), truth.predict(profiles)])
    assert_allclose(term.refitted(sums, profiles, CONFIG).theta, truth.theta, atol=0.01)


def test_alternation_mends_a_poor_start_and_then_stops(planted):
    train_set, grower, objective = start(planted)
    poor = replace(
        objective, factors=np.random.default_rng(0).normal(0, 0.1, objective.factors.shape)
    )
    part = (0, 0.3, "test", 0)
    fitting, held_out = (
        at_root(train_set.without_part(*part), POOL),
        at_root(train_set.part(*part), POOL),
    )
    gains = [done.gain for done in alternate(grower, poor, fitting, held_out)]
    assert max(gains) > 2 * gains[0] > 0
    assert len(gains) < CONFIG.max_rounds


@pytest.mark.parametrize(
    ("users", "destinations"),
    [([20, 20, 20], [0, 1, 2]), ([3, 20, 90], [1, 1, 2]), ([20, 3, 90], [0, 2, 2])],
)
def test_a_small_side_joins_the_undecided_or_else_the_largest(users, destinations):
    sums, found = merge_small_sides(np.array(users, float)[None, :, None], min_group=10)
    assert found.tolist() == [destinations]
    assert sums.ravel().tolist() == np.bincount(destinations, users, 3).tolist()
