import numpy as np
import pytest

import reticent
from reticent.data.generated import demo_data
from reticent.ranking.search import TitleIndex

# From the best known down.
TITLES = [
    "Star Wars (1977)",
    "Matrix, The (1999)",
    "Aliens (1986)",
    "It's a Wonderful Life (1946)",
    "Shining, The (1980)",
    "Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    "Lone Star (1996)",
    "Spider-Man (2002)",
    "E.T. the Extra-Terrestrial (1982)",
    "Alien (1979)",
    "Stardust (2007)",
    "Die Straße (1923)",
    "千と千尋の神隠し",
    "Брат (1997)",
    "It (2017)",
    "(500) Days of Summer (2009)",
    "The The",
    "???",
    "Evil Dead II (Dead By Dawn) (1987)",
    "Evil Dead, The (1981)",
    "Blair Witch Project, The (1999)",
    "Hellraiser (1987)",
    "Exorcist, The (1973)",
    "Career Girls (1997)",
    "Marie (1985)",
    "Carrie (1976)",
    "Lord of the Rings, The (1978)",
    "Toy Story 2 (1999)",
    "Carrie (2013)",
]
INDEX = TitleIndex(TITLES, np.arange(len(TITLES)))


def found(text, n=10):
    return [TITLES[row] for row in INDEX.find(text, n)]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("THE MATRIX", 1),
        ("Matrix, The", 1),
        ("shinin", 4),
        ("shinning", 4),
        ("shnining", 4),
        ("shiing", 4),
        ("zhining", 4),
        ("wars star", 0),
        ("sta wa", 0),
        ("star wrs", 0),
        ("teh matrix", 1),
        ("amelie", 5),
        ("AME\u0301LIE", 5),
        ("its a wonderfull", 3),
        ("spiderman", 7),
        ("spider man", 7),
        ("et", 8),
        ("strasse", 11),
        ("神隠し", 12),
        ("брад", 13),
        ("500 days", 15),
        ("the the", 16),
        ("evil dead 2", 18),
        ("evil dead", 19),
        ("toy story ii", 27),
        ("toy story two", 27),
        ("blairwitch", 20),
        ("lordoftherin", 26),
        ("hell raiser", 21),
        ("excorsist", 22),
        ("carie", 25),
    ],
)
def test_a_title_is_found_as_people_type_it(text, row):
    assert found(text, 1) == [TITLES[row]]


def test_the_title_itself_leads_and_then_the_best_known():
    assert found("alien") == ["Alien (1979)", "Aliens (1986)"]
    assert found("carie", 2) == ["Carrie (1976)", "Carrie (2013)"]
    assert found("toy st") == ["Toy Story 2 (1999)"]
    assert found("it")[0] == "It (2017)"
    assert found("star") == ["Star Wars (1977)", "Stardust (2007)", "Lone Star (1996)"]


@pytest.mark.parametrize(
    "text", ["", " ", "???", "\0", "zzzzzz", "wrs", "star trek", "1976 1977", "1975", "x" * 300]
)
def test_nothing_is_found_for_what_no_title_holds(text):
    assert found(text) == []


def test_only_the_given_rows_are_searched_in_their_order():
    assert TitleIndex(TITLES, np.array([10, 6])).find("sta", 5).tolist() == [10, 6]
    assert TitleIndex(TITLES, np.array([], int)).find("star", 5).tolist() == []
    assert found("star", 0) == []


def test_an_author_or_a_brand_finds_an_item_after_the_titles_that_have_the_word():
    titles = ["Carrie", "Emma", "King Lear"]
    index = TitleIndex(titles, np.arange(3), ["Stephen King", "Jane Austen", "Shakespeare"])
    for text, rows in {"king": [2, 0], "austin": [1], "carrie stephen k": [0]}.items():
        assert index.find(text, 5).tolist() == rows


def test_a_model_searches_its_catalogue():
    model = reticent.train(demo_data(users=100), method="popular")
    assert [vars(it) for it in model.search("orbital comit")] == [
        {"item": "1", "title": "The Orbital Comet"}
    ]
    for text, n in [(None, 1), ("comet", -1), ("comet", 1.5)]:
        with pytest.raises(reticent.ReticentError, match="Give text"):
            model.search(text, n)
