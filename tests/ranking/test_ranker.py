"""The ranker finds what was planted in a bookshop, and keeps its promises."""

import copy
import json
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st
from interview.people import finish
from ranking.bookshop import IDS, SHELVES, bookshop

import reticent
from reticent import ReticentError
from reticent.interview.model import parts_of
from reticent.ranking.ranker import InterviewSignal, newness_of, position_of
from reticent.ranking.signals import Items
from reticent.ranking.weights import GRID
from reticent.service import create_app


@cache
def shop():
    return reticent.train(bookshop())


def picks(session, n=10):
    return [pick.item for pick in session.recommend(n)]


def scores(session):
    return {pick.item: pick.score for pick in session.recommend(999)}


def share_on(shelf, items):
    return np.mean([item.startswith(shelf) for item in items])


@pytest.mark.parametrize("shelf", SHELVES)
def test_more_evidence_finds_the_shelf_no_worse(shelf):
    for count in 2, 5, 10:
        bought = dict.fromkeys([f"{shelf}{number}" for number in range(count)], "purchase")
        assert share_on(shelf, picks(shop().start(known=bought), 5)) == 1


@pytest.mark.parametrize("epsilon", [None, pytest.param(50, marks=pytest.mark.slow)])
def test_where_tastes_do_not_differ_it_falls_back_on_best_sellers(epsilon):
    data = replace(bookshop(taste=0, users=4000), item_columns={})
    model = reticent.train(data, epsilon=epsilon)
    best_sellers = {f"{shelf}{number}" for shelf in SHELVES for number in range(3)}
    session = model.start(favourites=["poetry11", "poetry12"])
    assert len(best_sellers & set(picks(session))) >= 9


def test_a_new_book_follows_its_author_and_brings_the_author(tmp_path):
    shop().save(tmp_path / "m")
    for model in shop(), reticent.load(tmp_path / "m"):
        after = scores(model.start(favourites=["chess3"]))
        assert after["new"] > after["other"]
        assert picks(model.start(favourites=["new"]), 1) == ["chess3"]


def test_a_new_book_reaches_the_top_ten_of_someone_who_loves_its_authors_best_seller():
    data = bookshop()
    authors = ["Lund", *data.item_columns["author"][1:]]
    model = reticent.train(replace(data, item_columns=data.item_columns | {"author": authors}))
    assert "other" in picks(model.start(favourites=["baking0"]))
    assert "other" not in picks(model.start(favourites=["baking1"]))


def test_a_large_unsold_stock_is_not_taken_for_new_items():
    unrated = np.arange(100) < np.array([[4], [50]])
    few, many = (newness_of(each, 100) for each in unrated)
    assert list(few[3:5]) == [1, 0]
    assert many[0] == pytest.approx(0.1, rel=0.01)


@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from(IDS), st.sampled_from(["like", "unknown", "dislike"])))
def test_dislikes_raise_nothing(answers):
    others = {item: reply for item, reply in answers.items() if reply != "dislike"}
    before = scores(shop().start().answer(others))
    after = scores(shop().start().answer(answers))
    assert all(after[item] <= before[item] + 1e-12 for item in after)


def test_dislikes_lower_their_own_shelf():
    start = shop().start()
    session = start.answer(dict.fromkeys(["chess5", "chess6", "chess7"], "dislike"))
    assert share_on("chess", picks(session)) == 0 < share_on("chess", picks(start))


def test_reasons_are_favourites_likes_and_the_picks_own_category():
    session = shop().start(favourites=["poetry4"], categories=["baking"], known={"chess1": "view"})
    session = session.answer({"sailing2": "like", "chess0": "dislike", "baking0": "unknown"})
    named = {}
    for pick in session.recommend(80):
        assert copy.deepcopy(pick).because == pick.because
        assert list(asdict(pick)) == ["item", "title", "score"]
        for reason in pick.because:
            named.setdefault((reason.kind, reason.item or reason.title), []).append(pick.item)
    assert set(named) == {("favourite", "poetry4"), ("category", "baking"), ("like", "sailing2")}
    assert share_on("baking", named["category", "baking"]) == 1
    assert share_on("poetry", named["favourite", "poetry4"][:10]) > 0.8
    unexplained = set(IDS) - set(named["favourite", "poetry4"])
    assert [item for item in unexplained if "poetry" in item] == ["poetry4"]
    assert shop().start().recommend(1)[0].because == ()


def test_the_wall_is_drawn_from_the_persons_corner():
    assert share_on("sailing", shop().start().questions) < 0.5
    session = shop().start(favourites=["sailing3", "sailing7"])
    assert len(session.questions) == 12
    assert share_on("sailing", session.questions) > 0.7
    assert len(session.preview()) == 12


def test_not_having_bought_a_best_seller_keeps_it_among_the_picks():
    session = finish(shop().start(), lambda item: "unknown")
    assert len(set(picks(session)) & set(session.answers)) > 5


def test_events_count_by_their_strength():
    start = shop().start()
    kinds = "impression", "view", "Peek", "addToCart", "purchase"
    rises = [scores(start.observe({"poetry2": kind}))["poetry1"] for kind in kinds]
    assert scores(start)["poetry1"] == rises[0]
    assert rises[:3] == sorted(set(rises[:3]))
    assert rises[-1] == scores(start.observe({"poetry2": "like"}))["poetry1"]


def test_a_weaker_event_changes_nothing_and_a_return_takes_a_purchase_back():
    bought = shop().start().observe({"poetry2": "purchase", "gone": "view"})
    assert bought.ignored == ["gone"]
    assert scores(bought.observe({"poetry2": "view"})) == scores(bought)
    returned = bought.observe({"poetry2": "refund"})
    assert scores(returned)["poetry1"] < scores(shop().start())["poetry1"]
    with pytest.raises(ReticentError, match="kind of event"):
        bought.observe({"poetry2": "sniff"})


def test_in_a_log_of_views_a_view_is_a_like():
    data = bookshop(users=100)
    views = replace(data.ratings, values=data.ratings.values / 10)
    events = parts_of(reticent.train(replace(data, ratings=views), method="popular")).events
    assert events["view"] == events["purchase"] == 1


def test_an_avoided_category_is_never_asked_or_picked_even_after_resuming():
    session = shop().start(avoid=["Chess"], favourites=["chess1"], known={"poetry1": "view"})
    saved = session.to_json()
    assert json.loads(saved)["known"] == {"poetry1": "view"}
    resumed = finish(shop().resume(saved), lambda item: "unknown")
    assert resumed.avoid == ["chess"]
    assert share_on("chess", [*resumed.answers, *picks(resumed, 999)]) == 0
    with pytest.raises(ReticentError, match="both picked and avoided"):
        shop().start(avoid=["chess"], categories=["chess"])


def test_a_step_takes_events_and_avoided_categories():
    request = {"known": {"poetry2": "purchase", "chess1": "view"}, "avoid": ["baking"], "n": 30}
    client = TestClient(create_app(shop(), allow_exact=True))
    response = client.post("/v1/step", json=request).json()
    session = shop().start(known=request["known"], avoid=["baking"])
    assert [pick["item"] for pick in response["recommendations"]] == picks(session, 30)
    stale = {"known": {"chess1": "sniff"}, "avoid": ["gone"], "model": "older"}
    assert client.post("/v1/step", json=stale).json()["ignored"] == ["gone", "chess1"]


def test_a_history_dilutes_the_progress_of_the_questions():
    def after_questions(n_likes, counted):
        likes = Items(np.arange(n_likes), np.ones(n_likes))
        return position_of(likes, InterviewSignal(1.0, counted, None, None)).reshape(GRID)[1].sum()

    assert after_questions(3, counted=3) == pytest.approx(1)
    assert after_questions(19, counted=3) == pytest.approx(0.2)
    assert after_questions(2, counted=3) == pytest.approx(1)
