import numpy as np
import pandas as pd
import polars as pl
import pytest

from reticent import ReticentError
from reticent.data.vocabulary import Vocabulary
from reticent.reading.lists import read_id_pairs, read_item_list, read_vectors

USERS = Vocabulary(["1", "2", "3"])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("007\r\n\r\n 7\n007", ["007", "7"]),
        ("Toy Story\nThe Book\nBook\n", ["Toy Story", "The Book", "Book"]),
        ("Up\n1\n2\n", ["Up", "1", "2"]),
        ("item_id\n1\n", ["1"]),
        ('Stock report\n""\nitem\n1\n', ["1"]),
        ('item,stock\n999,1\n"1,000",2\n', ["999", "1000"]),
        ("item;stock\n1\u00a0000;1\n", ["1000"]),
        ("item;stock\n1,000;1\n1000;2\n", ["1,000", "1000"]),
        ("price,movieId\n5,007\n", ["007"]),
    ],
)
def test_item_lists_in_files(write, text, ids):
    assert read_item_list(write(text)) == ids


@pytest.mark.parametrize("kind", [list, iter, np.array, pd.Series, pl.Series])
def test_item_lists_in_python(kind):
    assert read_item_list(kind([7.0, 8.0])) == ["7", "8"]


def test_pairs(write):
    assert read_id_pairs(write("released,original\na9,007\nb3,007\n")) == {"a9": "007", "b3": "007"}
    with pytest.raises(ReticentError, match="line 2: '1' is paired with both"):
        read_id_pairs(write("1,2\n1,3\n"))
    with pytest.raises(ReticentError, match="2 columns"):
        read_id_pairs(write("1,2,3\n"))


def test_a_key_is_read_by_its_header_in_any_order(write):
    assert read_id_pairs(write("source_user,note,release_user\nann,ok,bob\n")) == {"bob": "ann"}


def test_every_form_of_vectors(write):
    lists = pd.DataFrame({"user": [3, 1, 9], "vector": [[3, -4.5], [1, 2], [0, 0]]})
    for source in (
        {3: np.array([3, -4.5]), "1": [1, 2]},
        lists,
        write(lists.to_csv(index=False), "lists.csv"),
        write(lists.to_json(orient="records", lines=True), "lists.jsonl"),
        write("user,0,1\n3,3,-4.5\n1,1,2\n2,,\n", "wide.csv"),
        write("3 3 -4.5\n1 1 2\n", "bare.txt"),
        pd.DataFrame([[3, -4.5], [1, 2]], index=pd.Index([3, 1], name="user")),
    ):
        vectors = read_vectors(source, USERS)
        assert vectors.dtype == np.float32
        np.testing.assert_array_equal(vectors, [[1, 2], [np.nan, np.nan], [3, -4.5]])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({9: [1]}, "No user"),
        ({}, "empty"),
        ({1: [1, 2], 2: [1, 2], 3: [1]}, "row 3: a vector needs 2"),
        ({1: [1, np.nan]}, "finite"),
        ({1: "ab"}, "must be numbers"),
        (pd.DataFrame({"user": [1], "x": [1], "name": ["Ann"]}), "column 'name': 'Ann'"),
        (pd.DataFrame({"user": [1]}), "no columns of numbers"),
    ],
)
def test_bad_vectors(source, cause):
    with pytest.raises(ReticentError, match=cause):
        read_vectors(source, USERS)


def test_vectors_wider_than_one_block_keep_their_order(write):
    vectors = np.arange(900, dtype=np.float32).reshape(3, 300)
    frame = pd.DataFrame(vectors, index=pd.Index([1, 2, 3], name="user")).add_prefix("d")
    np.testing.assert_array_equal(read_vectors(write(frame.to_csv()), USERS), vectors)
