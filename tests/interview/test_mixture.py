"""The mixture must find what was planted for it."""

import random
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from interview.people import finish, interview, ratings_of
from trees import planted as p
from trees.planted import train_set_of

import reticent
from reticent.data.generated import demo_data
from reticent.data.ratings import Ratings
from reticent.data.shards import LocalShards
from reticent.data.train_set import SECONDS_PER_DAY
from reticent.data.vocabulary import Vocabulary
from reticent.interview.model import parts_of
from reticent.interview.simulation import final, model_rounds

TASTE = str(p.TASTE_ITEM)
FOR_FANS, FOR_OTHERS, RARE = (list(map(str, rows)) for rows in (p.FOR_FANS, p.FOR_OTHERS, p.RARE))


def preference(session):
    return session.predict(FOR_FANS).mean() - session.predict(FOR_OTHERS).mean()


def test_it_is_the_default_and_first_asks_what_divides_people(trained):
    assert trained().method == "mixture"
    assert trained().start().questions == [TASTE]


@pytest.mark.parametrize(
    ("reply", "theirs", "sign"),
    [("like", FOR_FANS, 1), (5, FOR_FANS, 1), ("dislike", FOR_OTHERS, -1), (1, FOR_OTHERS, -1)],
)
def test_one_telling_answer_turns_ratings_and_recommendations(trained, reply, theirs, sign):
    session = trained().start().answer({TASTE: reply})
    assert sign * preference(session) > 1.1
    best = session.recommend(15, exclude=map(str, range(6)))
    assert len({entry.item for entry in best} & set(theirs)) >= 14


def test_stars_tell_more_than_thumbs(trained):
    start = trained(answers="stars").start()
    by_stars = [preference(start.answer({FOR_FANS[0]: stars})) for stars in (1, 2, 4, 5)]
    assert by_stars == sorted(set(by_stars))


@pytest.mark.slow
def test_it_goes_on_for_as_long_as_there_are_items(planted):
    session = finish(reticent.train(planted, questions=100).start(), lambda item: "like")
    assert len(session.answers) == p.ITEMS - len(RARE)


def test_implicit_data_gets_a_grid(planted):
    start = reticent.train(p.only_likes(planted)).start()
    assert len(start.questions) == 12
    assert len(finish(start, lambda item: "unknown").answers) == 36
    best = start.answer({TASTE: "like"}).recommend(10, exclude=map(str, range(6)))
    assert {entry.item for entry in best} <= set(FOR_FANS)


def test_a_screen_has_one_film_of_a_series(planted):
    stars = planted.ratings.matrix(planted.ratings.values).toarray()
    stars[:, p.RARE[:2]] = stars[:, [p.TASTE_ITEM]]
    user, item = np.nonzero(stars)
    data = replace(
        planted, ratings=Ratings.from_triples(user, item, stars[user, item], stars.shape)
    )
    screen = reticent.train(data, per_screen=4).start().questions
    assert len({TASTE, *RARE[:2]} & set(screen)) == 1


def test_rare_items_are_alike_and_come_last(trained):
    session = trained().start().answer({TASTE: "like"})
    assert np.ptp(session.predict(RARE)) == 0
    last = session.recommend(99)[-4:]
    assert [entry.item for entry in last] == RARE
    assert len({entry.score for entry in last}) == 1
    assert trained().coverage == 46 / 50


@pytest.mark.parametrize("min_group", [10, 200])
def test_every_prototype_has_enough_users(planted, trained, min_group):
    shares = parts_of(trained(min_group=min_group)).interviewer.parameters.shares
    assert len(shares) > 1
    assert (shares * len(planted.users)).round().min() >= min_group


@pytest.mark.slow
def test_exposure_is_informed_and_calibrated_on_new_users():
    everyone = demo_data(4500)
    model, new = reticent.train(everyone.take_users(np.arange(3000))), np.arange(3000, 4500)
    told = [interview(model, everyone, user).exposure() for user in new]
    female, age = everyone.attributes["gender"].values[new] == 0, everyone.attributes["age"].values
    chances = np.array([each["gender"].probabilities["F"] for each in told])
    for low, high in (0, 0.35), (0.35, 0.6), (0.6, 1):
        group = (low <= chances) & (chances < high)
        assert group.sum() > 150
        assert female[group].mean() == pytest.approx(chances[group].mean(), abs=0.06)
    rng = random.Random(0)
    for count in 5, 200:
        histories = (list(ratings_of(everyone, user).items()) for user in new)
        known = (dict(rng.sample(history, min(count, len(history)))) for history in histories)
        later = [model.start(known=each).exposure() for each in known]
        chances = np.array([each["gender"].probabilities["F"] for each in later])
        for group in chances < 0.5, chances >= 0.5:
            assert female[group].mean() == pytest.approx(chances[group].mean(), abs=0.08)
    errors = age[new] - [each["age"].mean for each in told]
    assert errors.std() < 0.97 * age.std()
    assert np.std(errors / [each["age"].std for each in told]) == pytest.approx(1, abs=0.08)


def test_the_preview_tells_gain_from_leak(trained):
    def preview(row):
        only = trained().start(available=[str(row), *RARE])
        return only.preview()[0]

    assert trained().start().preview()[0].gain > 0.1
    assert preview(p.GENDER_ITEM).leak["gender"] > 5 * preview(p.TASTE_ITEM).leak["gender"]
    assert preview(p.AGE_ITEM).leak["age"] > 5 * preview(p.TASTE_ITEM).leak["age"]


def test_a_half_life_favours_recent_taste(planted):
    ratings = planted.ratings
    old = (ratings.users() % 3 > 0) & (ratings.items != p.TASTE_ITEM)
    values, times = np.where(old, 6 - ratings.values, ratings.values), -9.0 * old * SECONDS_PER_DAY
    data = replace(planted, ratings=replace(ratings, values=values, times=times))
    plain, recent = (
        preference(reticent.train(data, half_life=days).start().answer({TASTE: "like"}))
        for days in (None, 1)
    )
    assert plain < 0 < 0.3 < recent


def test_in_a_shop_one_purchase_brings_its_companion():
    rng = np.random.default_rng(0)
    first = rng.integers(40, size=6000)
    again = np.flatnonzero(rng.random(6000) < 0.3)
    user, item = np.r_[np.arange(6000), again], np.r_[first, first[again] ^ 1]
    names = [str(row) for row in range(40)]
    data = reticent.Dataset(
        Vocabulary(map(str, range(6000))),
        Vocabulary(names),
        Ratings.from_triples(user, item, np.ones(len(user)), (6000, 40)),
        p.IMPLICIT,
        names,
    )
    start = reticent.train(data).start()
    for row in range(40):
        assert start.answer({str(row): "like"}).recommend(1)[0].item == str(row ^ 1)


@cache
def demo_model(answers):
    data = demo_data(users=400, seed=10)
    return data, reticent.train(data, answers=answers, attributes=[])


@pytest.mark.parametrize("answers", ["thumbs", "stars"])
@pytest.mark.parametrize("available", [None, 12])
def test_simulated_users_get_real_questions_where_stars_steer_them(answers, available):
    data, model = demo_model(answers)
    parts = parts_of(model)
    offered = np.isin(
        np.arange(len(data.items)), parts.interviewer.candidate_items[::8][:available]
    )
    offered |= np.arange(len(data.items)) % 40 == 0
    offered = offered if available else None
    ratings = data.ratings.take_users(np.arange(80))
    catalogue = replace(parts.catalogue, available=offered)
    simulated = final(model_rounds(replace(parts, catalogue=catalogue), ratings, 10))
    start = model.start(available=np.array(model.items)[offered] if available else None)
    for user in range(80):
        real = interview(SimpleNamespace(start=lambda: start), data, user, answers == "stars")
        assert list(data.items.take(simulated.items[user])) == list(real.answers)


def test_an_empty_shard_changes_nothing(planted):
    train_set = train_set_of(planted)
    pieces = train_set.shards.pieces
    padded = replace(train_set, shards=LocalShards([pieces[0].take(np.arange(0)), *pieces]))
    expected = p.fit(train_set, "mixture").arrays()
    for name, array in p.fit(padded, "mixture").arrays().items():
        assert np.array_equal(array, expected[name]), name


@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize("kept_items", [0, 1, 2])
def test_with_next_to_nothing_to_ask_it_still_predicts(planted, implicit, kept_items):
    data = p.only_likes(planted) if implicit else planted
    ratings = data.ratings
    kept = (ratings.items < kept_items) | (ratings.users() < 5)
    model = reticent.train(replace(data, ratings=ratings.keep(kept)))
    session = finish(model.start(), lambda item: "like")
    assert len(session.answers) == (36 if implicit and kept_items else kept_items)  # a wall
    assert np.isfinite(session.predict(FOR_FANS)).all()
    assert len(session.recommend(5)) == 5
