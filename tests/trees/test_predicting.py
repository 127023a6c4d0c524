import numpy as np
import pytest
from numpy.testing import assert_allclose
from trees.planted import DISLIKE, FOR_FANS, ITEMS, LIKE, SKIP, TASTE_ITEM, UNKNOWN, interview

from reticent.interview.trees.structure import Structure
from reticent.interview.trees.tree import Walk
from reticent.ranking.evidence import Answer, Evidence, Kind

# The root counts item 0 for and item 1 against. Only its undecided child asks on, about item 2.
STRUCTURE = Structure(
    items=np.array([[0, 1], [-1, -1], [2, -1], *[[-1, -1]] * 3]),
    signs=np.array([[1, -1], [0, 0], [1, 0], *[[0, 0]] * 3]),
    children=np.array([[1, 2, 3], [-1] * 3, [4, 4, 5], *[[-1] * 3] * 3]),
)
SHARES = np.full((6, 2, 2), [0.1, 0.2])


@pytest.mark.parametrize(
    ("answers", "nodes", "screen"),
    [
        ({}, {0: 1}, [0, 1]),
        ({0: LIKE, 1: DISLIKE}, {3: 1}, []),
        ({0: UNKNOWN, 1: LIKE}, {1: 1}, []),
        ({0: LIKE, 1: LIKE}, {2: 1}, [2]),
        ({0: LIKE, 1: LIKE, 2: DISLIKE}, {4: 1}, []),
        ({0: LIKE}, {2: 0.2, 3: 0.8}, [1]),
        ({0: LIKE, 1: SKIP}, {2: 0.2, 3: 0.8}, []),
        ({0: SKIP, 1: SKIP}, {0: 1}, [2]),
        ({0: SKIP, 1: SKIP, 2: LIKE}, {1: 0.23, 3: 0.23, 5: 0.54}, []),
        ({7: LIKE}, {0: 1}, [0, 1]),
    ],
)
def test_where_answers_lead(answers, nodes, screen):
    walk = Walk(STRUCTURE, SHARES, answers)
    assert {node: chance for node, chance in walk.nodes().items() if chance} == pytest.approx(nodes)
    assert walk.screen(None) == screen


def test_an_unavailable_question_is_passed_like_a_skipped_one():
    assert Walk(STRUCTURE, SHARES, {}).screen(np.array([False, True, True])) == [1]
    assert Walk(STRUCTURE, SHARES, {}).screen(np.array([False, False, True])) == [2]


@pytest.mark.parametrize("method", ["treemulti", "variance"])
def test_a_skip_is_no_evidence_and_a_rating_counts_by_its_kind(fitted, method):
    model = fitted(method)

    def ratings(answers):
        return model.believe(Evidence(answers)).ratings(FOR_FANS).tolist()

    assert ratings({TASTE_ITEM: SKIP}) == ratings({}) != ratings({TASTE_ITEM: UNKNOWN})
    assert ratings({TASTE_ITEM: Answer(Kind.LIKE, 4.0)}) == ratings({TASTE_ITEM: LIKE})
    assert model.screen(Evidence({TASTE_ITEM: SKIP}), None) not in ([], [TASTE_ITEM])
    assert model.screen(Evidence(dict.fromkeys(FOR_FANS[:3].tolist(), SKIP)), None) == []
    chances = model.believe(Evidence()).answer_probabilities(TASTE_ITEM)
    assert_allclose(
        [chances[LIKE], chances[DISLIKE], chances[UNKNOWN]], [0.45, 0.45, 0.1], atol=0.03
    )


@pytest.mark.parametrize("per_screen", [1, 3])
def test_a_deep_tree_ends_where_users_run_out(planted, fitted, per_screen):
    tree = fitted("treemulti", questions=20, per_screen=per_screen, min_group=25)
    arrivals = np.zeros(len(tree.structure))
    for user in range(len(planted.users)):
        (leaf,) = Walk(tree.structure, tree.shares, interview(tree, planted, user).answers).nodes()
        arrivals[leaf] += 1
    assert 3 < len(tree.structure.levels) < 20
    assert tree.structure.add_up(arrivals).tolist() == tree.users.tolist()
    assert tree.users.min() >= 25


@pytest.mark.parametrize("method", ["treemulti", "popular"])
def test_a_missing_or_misshapen_array_is_refused(fitted, method):
    model = fitted(method)
    arrays = model.arrays()
    for name, array in arrays.items():
        for damaged in (array[None], array[:0]):
            with pytest.raises(ValueError, match=r"shape|match|outside"):
                type(model)({**arrays, name: damaged}, model.schema, model.settings, model.config)
        with pytest.raises(KeyError):
            type(model)(
                {key: arrays[key] for key in arrays if key != name},
                model.schema,
                model.settings,
                model.config,
            )


@pytest.mark.parametrize(
    ("method", "name", "value", "reason"),
    [
        ("treemulti", "children", 0, "linked"),
        ("treemulti", "children", -1, "linked"),
        ("treemulti", "children", 10**6, "outside"),
        ("treemulti", "items", ITEMS, "outside"),
        ("treemulti", "shares", 2, "chances"),
        ("treemulti", "exposures", -1, "chances"),
        ("treemulti", "profiles", np.nan, "finite"),
        ("popular", "covariance", -1, "definite"),
    ],
)
def test_an_impossible_value_is_refused(fitted, method, name, value, reason):
    model = fitted(method)
    damaged = model.arrays()[name].copy()
    damaged.flat[0] = value
    with pytest.raises(ValueError, match=reason):
        type(model)({**model.arrays(), name: damaged}, model.schema, model.settings, model.config)


@pytest.mark.parametrize("method", ["treemulti", "variance"])
def test_an_item_that_the_user_has_not_seen_keeps_its_appeal(fitted, method):
    appeal = fitted(method).believe(Evidence({TASTE_ITEM: UNKNOWN})).scores()
    assert appeal[TASTE_ITEM] == pytest.approx(0.45, abs=0.03)
