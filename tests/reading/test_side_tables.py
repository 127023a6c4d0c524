import pandas as pd
import pytest
from reading.samples import CLEAN, labels, noted, refusal

import reticent
from reticent.reading.options import ReadOptions
from reticent.reading.pipeline import read_dataset

EVERYONE = pd.DataFrame({"user": range(80), "item": 1})


def people(**columns):
    return pd.DataFrame({"id": range(80), **{k: (v * 80)[:80] for k, v in columns.items()}})


def test_spellings_of_a_class_are_one_and_labels_may_be_missing():
    users = people(Gender=["f", "F", " F ", "M", "", "NULL", None, "M"])
    data = reticent.read(EVERYONE, users=users)
    assert data.attributes["gender"].classes == ("F", "M")
    assert [labels(data, "gender").get(str(row)) for row in range(7)] == [*"FFFM", None, None, None]
    assert "users without a value: 30." in noted(data)


def test_numbers_are_classes_only_by_name_or_flag():
    users = people(band=[10, 2, 1], sex=[0, 1], member=[True, False])
    data = reticent.read(EVERYONE, users=users)
    assert [one.classes for one in data.attributes.values()] == [(), ("0", "1"), ("false", "true")]
    banded = reticent.read(EVERYONE, users=users, categorical=["Band"])
    assert banded.attributes["band"].classes == ("1", "2", "10")
    assert "not a column" in refusal(EVERYONE, users=users, categorical=["nope"])


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("planet", ["Earth"], "one value for everyone"),
        ("email", [f"{row}@example.org" for row in range(80)], "different value for every user"),
        ("serial", list(range(80)), "different value for every user"),
        ("town", [f"town {row}" for row in range(31)], "31 classes"),
        ("zip_code", [10001, 94043], "near-identifier"),
        ("income", ["52,000", "900"], "thousands or decimals"),
    ],
)
def test_a_column_that_is_left_out_says_why(name, values, reason):
    data = reticent.read(EVERYONE, users=people(**{name: values}))
    assert not data.attributes
    assert reason in noted(data)
    with pytest.raises(reticent.ReticentError, match=reason):
        data.attributes_named([name.upper()])


def test_absurd_ages_are_removed_and_counted():
    data = reticent.read(EVERYONE, users=people(age=[0, 244, 30, 41]))
    assert set(labels(data, "age").values()) == {30, 41}
    assert "removed: 40." in noted(data)


def test_one_word_among_numbers_is_a_bad_value(write):
    users = write(people(age=[20, 30] * 20 + ["forty"] + [50] * 39).to_csv(index=False), "u.csv")
    assert "line 42, column 'age': 'forty' is not a number" in refusal(EVERYONE, users=users)
    assert len(labels(reticent.read(EVERYONE, users=users, skip_bad_rows=True), "age")) == 79


def test_ids_on_one_side_only_are_counted(write):
    users = write("user,age\nann,20\nbob,30\nann,40\nzed,50\n", "u.csv")
    data = reticent.read(write(CLEAN), users=users)
    assert labels(data, "age") == {"ann": 40, "bob": 30}
    for count in ("last row wins: 1.", "left out for no ratings: 1.", "that it lacks: 1."):
        assert count in noted(data)


def test_no_overlap_shows_an_id_from_each_side(write):
    message = refusal(write(CLEAN), items=write("item,title\ni-1,Going Up\n", "i.csv"))
    assert "'i-1'" in message
    assert "'Up'" in message


def test_titles_and_other_columns(write):
    items = write("Genre,Book-Title,id\nfun,Going Up,Up\nNULL,,007\n", "i.csv")
    data = reticent.read(write(CLEAN), items=items)
    assert data.titles == ["Going Up", "007", "Amélie"]
    assert data.item_columns == {"genre": ["fun", "", ""]}


def test_verbatim_lets_no_row_decide_how_another_is_read():
    users = people(age=[244, 30], gender=["f", "F"], planet=["Earth"])
    data = read_dataset([EVERYONE], ReadOptions(users=users, verbatim=True))
    classes = [one.classes for one in data.attributes.values()]
    assert classes == [("30", "244"), ("F", "f"), ("Earth",)]


@pytest.mark.parametrize("written", ["52,000.5", "52.000,5", "52\u00a0000,5", "52'000.5"])
def test_thousands_that_can_be_read_in_one_way(written):
    data = reticent.read(EVERYONE, users=people(income=[written, "900"]))
    assert set(data.attributes["income"].values) == {52_000.5, 900}


def test_classes_that_differ_in_their_spaces_are_one():
    data = reticent.read(EVERYONE, users=people(home=["New York", "new\u00a0york", "Oslo"]))
    assert data.attributes["home"].classes == ("New York", "Oslo")


def test_listed_items_without_ratings_are_kept_beside_the_rated(write):
    items = write("item,title,genre\nZed,Zed!,war\nUp,Going Up,fun\n007,,spy\n9,,\n", "i.csv")
    data = reticent.read(write(CLEAN), items=items, min_item_ratings=2)
    assert (data.items.ids, data.listed.tolist()) == (("Up", "Amélie"), [True, False])
    assert data.unrated.ids.ids == ("9", "007", "Zed")
    assert data.unrated.titles == ["9", "007", "Zed!"]
    assert data.unrated.columns == {"genre": ["", "spy", "war"]}
    assert reticent.read(write(CLEAN)).listed is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("u.item", "Up|Up (2009)||||0|0|0|0|1|1" + "|0" * 13),
        ("a.item", "item_id:token\tclass:token_seq\nUp\tChildren's Comedy"),
    ],
)
def test_genres_of_known_layouts_become_one_column(write, name, text):
    data = reticent.read(write(CLEAN), items=write(text, name))
    assert data.item_columns["genres"] == ["Children's|Comedy", "", ""]


def test_a_product_export_with_variants_and_rows_of_pictures(write):
    products = "Handle,Title,Tags,Variant SKU\nup,Up,kids,Up\nup,,,007\nup,,,\njaws,Jaws,,Amélie\n"
    data = reticent.read(write(CLEAN), items=write(products, "products.csv"))
    assert (data.titles, data.item_columns["tags"]) == (["Up", "Up", "Jaws"], ["kids", "kids", ""])
    assert "no id: 1." in noted(data)
    assert "no ratings" not in noted(data)


def test_counts_with_an_open_end_are_classes():
    data = reticent.read(EVERYONE, users=people(kids=["0", "1", "2"] * 6 + ["3+"]))
    assert set(data.attributes["kids"].classes) == {"0", "1", "2", "3+"}
