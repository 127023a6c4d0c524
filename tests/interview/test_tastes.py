"""The mixture follows one person's taste: categories, favourites, dislikes and new items."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from interview.people import finish
from trees.planted import only_likes

import reticent
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.data.scale import FIVE_STARS
from reticent.data.vocabulary import Vocabulary
from reticent.interview.model import parts_of
from reticent.interview.opening import Openings
from reticent.interview.simulation import simulate

USERS, HITS = 1500, 220
# Everyone sees the hits. Each genre has fans, who see one of its two halves most.
GENRES = ("horror", "anime", "western")
HALF, NEW_PER_HALF = 12, 2
FILM, SEQUEL = "0", "1"
# Seen together by a few, and too rare to be candidates for questions.
CULT = ["2", "3", "4"]


def ids(genre, half, new=False):
    start = HITS + (2 * GENRES.index(genre) + half) * (HALF + NEW_PER_HALF)
    rows = range(start, start + HALF + NEW_PER_HALF)
    return [str(row) for row in (rows[HALF:] if new else rows[:HALF])]


@cache
def cinema():
    """The data, and each item's vector, which tells the halves apart."""
    rng = np.random.default_rng(0)
    halves = np.r_[np.full(HITS, -1), np.repeat(np.arange(6), HALF + NEW_PER_HALF)]
    is_new = (halves >= 0) & ((np.arange(len(halves)) - HITS) % (HALF + NEW_PER_HALF) >= HALF)
    taste = rng.integers(12, size=(USERS, 1))
    chances = np.select([halves < 0, taste == halves, taste // 2 == halves // 2], [0.2, 0.7, 0.1])
    seen = (rng.random(chances.shape) < chances + 0.01) & ~is_new
    stars = rng.normal(3.4, 0.9, seen.shape) + 1.5 * (taste == halves)
    seen[:, :2] = rng.random((USERS, 1)) < 0.4
    stars[:, :2] = rng.choice([1, 5, 5], (USERS, 1))
    seen[:, 2:5], stars[:, 2:5] = np.arange(USERS)[:, None] < 15, 5
    names = [str(row) for row in range(len(halves))]
    genres = [GENRES[half // 2] if half >= 0 else "hit" for half in halves]
    female = rng.random(USERS) < np.where(taste[:, 0] // 2 == 1, 0.9, 0.3)
    data = reticent.Dataset(
        Vocabulary(map(str, range(USERS))),
        Vocabulary(names),
        Ratings.from_triples(*np.nonzero(seen), stars[seen].round().clip(1, 5), seen.shape),
        FIVE_STARS,
        names,
        {"gender": Attribute("gender", 1.0 - female, ("F", "M"))},
        item_columns={"genres": genres},
    )
    vectors = (halves[:, None] == np.arange(6)) + rng.normal(0, 0.1, (len(halves), 6))
    return data, dict(zip(names, vectors, strict=True))


@pytest.fixture(scope="module")
def model():
    data, vectors = cinema()
    # Each user's vector in the team's recommender is their likes, so each item's is a unit vector.
    likes = data.ratings.matrix(data.ratings.values > 3).toarray().astype(float)
    users = dict(zip(data.users, likes, strict=True))
    return reticent.train(data, item_vectors=vectors, user_vectors=users)


def picks(session, n=10):
    return [pick.item for pick in session.recommend(n)]


def score(session, item):
    return next(pick.score for pick in session.recommend(999) if pick.item == item)


def rank(session, item):
    return picks(session, 999).index(item)


@pytest.mark.parametrize("genre", GENRES)
def test_a_category_steers_the_questions_past_the_most_rated(model, genre):
    theirs = {*ids(genre, 0), *ids(genre, 1)}
    assert not theirs & set(finish(model.start(), lambda item: "unknown").answers)
    assert set(model.start(categories=[genre]).questions) <= theirs


@pytest.mark.parametrize("genre", GENRES)
def test_one_category_and_nothing_seen_fills_most_picks(model, genre):
    session = finish(model.start(categories=[genre]), lambda item: "unknown")
    theirs = {item for half in (0, 1) for new in (0, 1) for item in ids(genre, half, new)}
    assert len(theirs & set(picks(session))) >= 7


def test_favourites_find_their_corner_and_are_not_asked(model):
    named, rest = ids("anime", 1)[:2], ids("anime", 1)[2:]
    session = model.start(favourites=named)
    assert set(picks(session, 5)) <= set(rest)
    assert not set(named) & set(finish(session, lambda item: "unknown").answers)


def test_favourites_of_one_kind_bring_more_of_it(model):
    named = [ids("western", 0)[0], *ids("western", 1)[:2]]
    assert set(picks(model.start(favourites=named))) <= {*ids("western", 0), *ids("western", 1)}


def test_a_favourite_that_few_know_brings_its_closest_items(model):
    assert set(picks(model.start(favourites=CULT[:1]), 3)) > set(CULT[1:])


@pytest.mark.parametrize("per_screen", [1, 4])
def test_simulated_users_with_an_opening_get_real_questions(per_screen):
    data = cinema()[0]
    model = reticent.train(data, per_screen=per_screen, questions=3, attributes=[])
    favourites = np.array([[2, -1], [2, 3], [HITS, 4], [-1, -1], [HITS, -1]])
    openings = Openings(favourites, np.array([[-1], [0], [-1], [1], [-1]]))
    heard = simulate(parts_of(model).interviewer, data.ratings.take_users(np.arange(5)), openings)
    for user, asked in enumerate(heard.items.reshape(5, 3, per_screen).tolist()):
        whole = heard.evidence(user)
        for screens, screen in enumerate(asked):
            so_far = {item: whole.answers[item] for items in asked[:screens] for item in items}
            assert (
                parts_of(model).interviewer.screen(replace(whole, answers=so_far), None) == screen
            )


def test_someone_who_has_seen_nothing_is_asked_about_other_categories():
    data = cinema()[0]
    # The least rated candidates, which nothing else recommends as questions.
    rare = np.argsort(-data.ratings.per_item(), kind="stable")[150:200]
    genres = np.where(np.isin(np.arange(len(data.items)), rare), "musical", "hit").tolist()
    model = reticent.train(replace(data, item_columns={"genres": genres}), attributes=[])
    lost, at_home = (
        [genres[int(item)] for item in finish(model.start(), lambda _, r=reply: r).answers]
        for reply in ("unknown", "like")
    )
    assert lost[4:6] == ["musical"] * 2
    assert at_home.count("musical") < 3 < lost.count("musical")


def test_exposure_covers_the_opening(model):
    def female(**opening):
        return model.start(**opening).exposure()["gender"].probabilities["F"]

    assert female() == pytest.approx(0.4, abs=0.04)
    assert female(categories=["anime"], favourites=ids("anime", 0)[:2]) > 0.7
    assert female(categories=["horror"], favourites=ids("horror", 0)[:2]) < 0.4


def test_a_dislike_lowers_the_sequel_and_a_like_raises_it(model):
    start = model.start()
    liked, disliked, hated = (start.answer({FILM: reply}) for reply in ("like", 2, 1))
    assert rank(liked, SEQUEL) == 0
    assert score(start, SEQUEL) > score(disliked, SEQUEL) > score(hated, SEQUEL)
    assert score(hated, SEQUEL) < 0.7 * score(start, SEQUEL)
    assert liked.vector[1] > start.vector[1] > start.answer({FILM: "dislike"}).vector[1]


def test_a_dislike_counts_in_a_shop_too():
    start = reticent.train(only_likes(cinema()[0])).start()
    assert score(start.answer({FILM: "dislike"}), SEQUEL) < 0.7 * score(start, SEQUEL)


def test_new_items_are_ranked_by_their_vectors(model):
    new = [item for genre in GENRES for half in (0, 1) for item in ids(genre, half, new=True)]
    for half in 0, 1:
        session = model.start(favourites=ids("western", half)[:3], available=new)
        assert set(picks(session, 2)) == set(ids("western", half, new=True))
    assert model.coverage == 1


def test_a_new_item_can_be_a_favourite(model):
    session = model.start(favourites=ids("horror", 1, new=True))
    assert set(picks(session, 5)) <= set(ids("horror", 1))


def test_without_vectors_new_items_follow_their_category():
    new = [item for genre in GENRES for item in ids(genre, 0, new=True)]
    session = reticent.train(cinema()[0]).start(favourites=ids("anime", 0)[:3], available=new)
    assert set(picks(session, 2)) == set(ids("anime", 0, new=True))


def test_without_categories_the_clusters_are_the_planted_tastes():
    model = reticent.train(replace(cinema()[0], item_columns={}))
    typical = [set(name.split(" · ")) for name in model.categories]
    for genre in GENRES:
        theirs = {*ids(genre, 0), *ids(genre, 1)}
        name = next(
            n for n, items in zip(model.categories, typical, strict=True) if items <= theirs
        )
        assert len(theirs & set(picks(model.start(categories=[name])))) >= 7


@pytest.mark.slow
def test_a_bot_that_rates_everything_changes_nothing(caplog):
    data = cinema()[0]
    ratings, everything = data.ratings, np.arange(len(data.items))
    triples = (
        (ratings.users(), everything * 0 + USERS),
        (ratings.items, everything),
        (ratings.values, np.ones(len(everything))),
    )
    with_bot = replace(
        data,
        users=Vocabulary([*data.users, "bot"]),
        ratings=Ratings.from_triples(*map(np.concatenate, triples), (USERS + 1, len(everything))),
        attributes={},
    )
    models = [reticent.train(each, attributes=[], holdout=True) for each in (data, with_bot)]
    assert caplog.text.count("leaves out 1 user") == 1
    clean, attacked = (each.start().answer({FILM: "like"}) for each in models)
    assert clean.recommend(20) == attacked.recommend(20)
    assert clean.predict(data.items).tolist() == attacked.predict(data.items).tolist()
    assert models[0].holdout.score.lift == models[1].holdout.score.lift


def test_scores_stay_between_0_and_1_however_much_is_given(model):
    session = model.start(favourites=model.items[1:200], categories=GENRES)
    scores = [pick.score for pick in session.answer({FILM: 5}).recommend(999)]
    assert 0 < min(scores) <= max(scores) < 1
