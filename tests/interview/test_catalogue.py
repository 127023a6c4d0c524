"""Categories, variants and unrated items, from an items file to a session."""

import json
from dataclasses import replace

import numpy as np
import pytest
from interview.people import finish, interview, outcome

import reticent
from reticent import ReticentError
from reticent.data.categories import read_categories
from reticent.data.dataset import Unrated
from reticent.data.generated import demo_data
from reticent.data.ratings import Ratings
from reticent.data.variants import find_works
from reticent.data.vocabulary import Vocabulary
from reticent.interview.model import parts_of
from reticent.interview.simulation import final, model_rounds

DATA = demo_data(users=600, seed=10)
GENRE = dict(zip(DATA.items, DATA.item_columns["genre"], strict=True))
POPULAR = list(DATA.items.take(np.argsort(-DATA.ratings.per_item())))


@pytest.fixture(scope="module")
def model():
    unrated = Unrated(Vocabulary(["new"]), ["The New Crypt"], {"genre": ["horror"]})
    return reticent.train(replace(DATA, unrated=unrated), attributes=["gender"])


@pytest.mark.parametrize(
    "cells",
    [
        ["Drama|Home, Garden", "drama", "(no genres listed)", " Home, Garden | Drama"],
        ["Drama; Home, Garden", "drama", "", "Home, Garden;Drama;Drama"],
    ],
)
def test_a_cell_lists_categories_in_any_usual_way(cells):
    data = replace(DATA, items=Vocabulary("abcd"), item_columns={"tags": cells})
    names, members = read_categories(data, None)
    assert names == ("Drama", "Home, Garden")
    assert members.toarray().tolist() == [[1, 1], [1, 0], [0, 0], [1, 1]]


@pytest.mark.parametrize("cell", ["A, B", "['A', 'B']", '["A","B"]', "[A, B]"])
def test_commas_and_lists_part_categories_too(cell):
    data = replace(DATA, items=Vocabulary("a"), item_columns={"shelf_name": [cell]})
    assert read_categories(data, "Shelf Name")[0] == ("A", "B")
    assert read_categories(data, None)[0] == ()
    with pytest.raises(ReticentError, match=r"no column 'aisle'.*'shelf_name'"):
        read_categories(data, "aisle")


def test_the_catalogue_is_all_that_is_listed(model):
    assert model.items == (*DATA.items, "new")
    assert model.title("new") == "The New Crypt"
    assert set(model.categories) == set(GENRE.values())
    horror = model.start().recommend(100, categories=["HORROR"])
    assert {entry.item for entry in horror} == {"new", *(i for i in GENRE if GENRE[i] == "horror")}


def test_what_is_sensitive_or_unavailable_is_never_offered():
    available = [item for item in GENRE if GENRE[item] != "crime"]
    model = reticent.train(DATA, method="popular", sensitive=["genre=horror"], available=available)
    assert set(model.categories) == set(GENRE.values()) - {"horror", "crime"}
    searchable = DATA.items.take(parts_of(model).catalogue.searchable)
    assert {GENRE[item] for item in searchable} == set(model.categories)


def two_editions():
    """Every third reader of the most rated item had a second edition, which has the same title."""
    ratings, first, size = DATA.ratings, DATA.items.row(POPULAR[0]), len(DATA.items)
    items = np.where((ratings.items == first) & (ratings.users() % 3 == 0), size, ratings.items)
    return replace(
        DATA,
        items=Vocabulary([*DATA.items, "second"]),
        ratings=Ratings.from_triples(ratings.users(), items, ratings.values, (600, size + 1)),
        titles=[*DATA.titles, DATA.titles[first].upper()],
        item_columns={"work": [*DATA.items, POPULAR[0]]},
    )


@pytest.mark.parametrize("column", [None, "work"])
def test_one_work_is_one_question_and_one_pick(column, tmp_path):
    trained = reticent.train(two_editions(), method="popular", variant_column=column, attributes=[])
    trained.save(tmp_path / "m")
    model, editions = reticent.load(tmp_path / "m"), {POPULAR[0], "second"}
    assert list(finish(model.start(), lambda item: "like").answers) == POPULAR[:10]
    assert editions & {entry.item for entry in model.start().recommend(999)} == {POPULAR[0]}
    for session in model.start().answer({"second": "like"}), model.start(favourites=["second"]):
        assert not editions & {entry.item for entry in session.recommend(999)}
    session = model.start().answer({"second": "like"})
    assert (session.answers, session.questions) == ({"second": "like"}, [POPULAR[1]])
    assert len(set(session.predict(editions))) == 1
    assert model.start(available=["second", POPULAR[1]]).questions == ["second"]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("The Salt Road (Book 1)", "The Salt  Road (Road Novels (Paperback))", True),
        ("The Salt Road", "the salt road (Book Club #8)", True),
        ("The Salt Road (1954)", "The Salt Road (1995)", False),
        ("The Salt Road (Part One)", "The Salt Road (Part II)", False),
        ("The Road (US)", "The Road (UK)", False),
    ],
)
def test_brackets_may_name_an_edition_or_another_work(first, second, same):
    data = replace(DATA, titles=[first, second, *DATA.titles[2:]])
    works = find_works(data, None, np.zeros(len(data.items)))
    assert (works is not None and works[1] == 0) == same


def test_variants_can_be_kept_apart():
    model = reticent.train(two_editions(), method="popular", variant_column="item", attributes=[])
    assert {POPULAR[0], "second"} <= {entry.item for entry in model.start().recommend(999)}


def test_at_most_three_picks_were_just_marked_not_seen(model):
    best = [entry.item for entry in model.start().recommend(8)]
    session = model.start().answer(dict.fromkeys(best, "unknown"))
    assert len({entry.item for entry in session.recommend(60)} & set(best)) == 3


def test_novelty_gives_less_popular_picks(model):
    session = interview(model, DATA, 20)
    lists = (session.recommend(10, novelty=novelty) for novelty in (0, 0.5, 1))
    none, some, most = (np.mean([POPULAR.index(e.item) for e in picks]) for picks in lists)
    assert none <= some <= most
    assert none < most


def test_a_varied_list_has_all_of_a_persons_categories(model):
    picked = ["horror", "romance", "cooking"]
    liked = [item for item in POPULAR if GENRE[item] == "horror"][:5]
    session = model.start(categories=picked).answer(dict.fromkeys(liked, "like"))
    varied = session.recommend(10, variety=0.6)
    assert {GENRE[entry.item] for entry in varied} >= set(picked)
    assert session.recommend(4, variety=0.6) == varied[:4]
    assert len({entry.item for entry in session.recommend(999, variety=1)}) == len(model.items) - 5


def test_unknown_ids_in_a_history_are_ignored_and_reported(model, caplog):
    session = model.start(known={"7": 5, "gone": 4})
    assert session.ignored == session.answer({"8": "like"}).ignored == ["gone"]
    assert outcome(session) == outcome(model.start(known={"7": 5}))
    assert "Ignored 1 answers" in caplog.text


def test_an_opening_is_saved_and_resumed_by_a_newer_model_too(model):
    session = model.start(favourites=["new", "7"], categories=["Horror", "crime"])
    resumed = model.resume(session.to_json())
    assert (resumed.favourites, sorted(resumed.categories)) == (["7", "new"], ["crime", "horror"])
    newer = reticent.train(replace(DATA, item_columns={}), method="popular", attributes=[])
    assert newer.resume(session.to_json()).favourites == ["7"]
    assert json.loads(model.start().to_json())["format"] == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.start(categories=["opera"]), r"no category 'opera'.*'horror'"),
        (lambda m: m.start(categories="horror"), "Give a list of categories"),
        (lambda m: m.start(favourites=["Alien"]), "no item 'Alien'"),
        (lambda m: m.start(favourites="7"), "Give a list of item ids"),
        (lambda m: m.start().recommend(novelty=2), "novelty can't be 2"),
        (lambda m: m.start().recommend(variety=float("nan")), "variety can't be nan"),
    ],
)
def test_a_bad_opening_or_control_names_its_cure(model, call, message):
    with pytest.raises(ReticentError, match=message):
        call(model)


def test_an_interview_stops_once_questions_add_little_and_the_simulator_agrees():
    model = reticent.train(DATA, stop_early=0.03, attributes=[])
    simulated = final(model_rounds(parts_of(model), DATA.ratings.take_users(np.arange(40)), 10))
    lengths = set()
    for user in range(40):
        asked = list(interview(model, DATA, user).answers)
        assert list(DATA.items.take(np.array(list(simulated.answers(user))))) == asked
        lengths.add(len(asked))
    assert 3 <= min(lengths) < max(lengths) <= 10
