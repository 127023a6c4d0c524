import numpy as np
import pytest
from hypothesis import given
from straddlers.planted import from_grid, grids

from reticent.straddlers.incidence import Incidence
from reticent.straddlers.neighbours import History, NeighbourSearch, compare, mapping_errors
from reticent.straddlers.recommend import recommend
from reticent.straddlers.recommender import RECOMMENDERS, Recommender

ABBY, BERNIE, CHARLES, DAPHNE = range(4)
IL_POSTINO = "8"
# Table 1 of Ramakrishnan et al. (2001), from Austin Powers to Jane Eyre.
TABLE_1 = from_grid(
    [
        [{"+": 5, "-": 1, " ": 0}[mark] for mark in row]
        for row in ("-++++--- +", "+-- -++ --", "+ +++- +++", "+----    -")
    ]
)


def test_table_1_only_charles_recommends_for_abby():
    neighbours = NeighbourSearch(Incidence(TABLE_1.ratings), TABLE_1.scale, 1)
    pairs = {
        user: next(neighbours.majority(History.of(TABLE_1.ratings, user))).users.tolist()
        for user in range(4)
    }
    assert pairs == {ABBY: [CHARLES], CHARLES: [ABBY], BERNIE: [DAPHNE], DAPHNE: [BERNIE]}
    [entry] = recommend(TABLE_1, str(ABBY), guard=False)[0].recommendations
    assert (entry.item, entry.path, entry.widths) == (IL_POSTINO, (str(CHARLES),), (7,))
    assert (entry.supporters, entry.benefit) == (1, 7)


def test_table_1_horting_takes_bernies_dislike_for_a_like():
    [entry] = recommend(TABLE_1, str(ABBY), method="horting", guard=False)[0].recommendations
    assert (entry.item, entry.path, entry.predicted) == (IL_POSTINO, (str(BERNIE),), 5)


def test_likeminds_follows_the_best_neighbour_against_the_many():
    data = from_grid([[5, 1, 4, 2, 0, 0], [5, 1, 4, 2, 4, 1], *[[4, 2, 5, 1, 1, 5]] * 3])
    found = {
        method: recommend(data, "0", method=method, width=2)[0].recommendations
        for method in ("likeminds", "majority")
    }
    assert [(entry.item, entry.predicted) for entry in found["likeminds"]] == [("4", 4)]
    assert [(entry.item, entry.predicted) for entry in found["majority"]] == [("5", 4)]


def test_horting_composes_its_maps_along_the_path():
    # User 0 is user 1 plus a star, and user 1 is 6 minus user 2.
    data = from_grid([[2, 3, 5, 0, 0, 0, 0, 0], [1, 2, 4, 1, 5, 2, 4, 0], [0, 0, 0, 5, 1, 4, 2, 3]])
    last = recommend(data, "0", method="horting", width=3, guard=False)[0].recommendations[-1]
    assert (last.item, last.path, last.widths) == ("7", ("1", "2"), (3, 4))
    assert (last.predicted, last.benefit) == (pytest.approx(4), 3 / 2**2)


@given(grids())
def test_comparisons_equal_plain_sums(stars):
    graph, mine = Incidence(from_grid(stars).ratings), stars[0]
    history = History.of(graph.by_user, 0)
    arguments = history.items, history.values, tuple(vars(graph.by_item).values())[:3]
    shifts = np.random.default_rng(10).normal(size=(len(stars), 2))

    def summed(*terms):
        return np.transpose([(term * (stars * mine > 0)).sum(axis=1) for term in terms])

    expected = summed(1, (stars > 3) == (mine > 3), abs(stars - mine), mine, stars)
    np.testing.assert_allclose(compare(*arguments, len(stars), 3.0), expected)
    expected = summed(abs(shifts[:, :1] + stars - mine), abs(shifts[:, 1:] - stars - mine))
    np.testing.assert_allclose(mapping_errors(*arguments, shifts), expected, atol=1e-9)


@pytest.mark.parametrize("method", RECOMMENDERS)
@given(stars=grids())
def test_asking_about_one_item_agrees_with_the_whole_list(method, stars):
    data = from_grid(stars)
    recommender = Recommender(Incidence(data.ratings), data.scale, method, 2)

    def predictions(among):
        answers = recommender.predict(History.of(data.ratings, 0), among)
        return [
            pair for found in answers for pair in zip(found.items, found.predicted, strict=True)
        ]

    everything = predictions(None)
    assert len(dict(everything)) == len(everything)
    for item, predicted in everything[:2] + everything[-2:]:
        assert not stars[0, item]
        assert predictions(np.array([item])) == [(item, pytest.approx(predicted))]
