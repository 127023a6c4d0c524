import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading.samples import noted, rated, refusal, times

import reticent
from reticent.data.scale import IMPLICIT
from reticent.reading.log.matrix import _sort


def log(values):
    return pd.DataFrame({"user": range(len(values)), "item": 1, "rating": values})


small = st.integers(0, 3)


@settings(max_examples=15)
@given(st.lists(st.tuples(small, small, st.integers(1, 5), st.none() | small), min_size=1))
def test_the_latest_repeat_wins_by_time_and_then_by_order(rows):
    in_time = sorted(rows, key=lambda row: -1 if row[3] is None else row[3])
    expected = {(str(user), str(item)): rating for user, item, rating, _ in in_time}
    frame = pd.DataFrame(rows, columns=["user", "item", "rating", "time"])
    data = reticent.read(frame, scale=(1, 5))
    assert rated(data) == expected
    assert (f"wins: {len(rows) - len(expected)}." in noted(data)) == (len(rows) > len(expected))


@pytest.mark.parametrize(
    ("values", "ends", "like_above", "levels"),
    [
        ([0, 1, 1], (0, 1), 0.5, 2),
        ([True, False], (0, 1), 0.5, 2),
        ([3, 4, 5], (1, 5), 3, 5),
        ([0.5, 3, 5], (0.5, 5), 3, 10),
        ([0, 2, 5], (0, 5), 3, 6),
        ([1, 4, 7], (1, 7), 4, 7),
        ([1, 7, 10], (1, 10), 5.5, 10),
        (np.linspace(-9.95, 9.9, 50), (-10, 10), 0, 0),
        (np.arange(5, 100), (0, 100), 50, 0),
        ([1, 1.444, 3.222, 5], (1, 5), 3, 4),
    ],
)
def test_scales(values, ends, like_above, levels):
    data = reticent.read(log(values))
    scale = data.scale
    assert ((scale.low, scale.high), scale.like_above, len(scale.levels)) == (
        ends,
        like_above,
        levels,
    )
    assert data.ratings.values.tolist() == np.float32(values).tolist()
    assert not levels or set(data.ratings.values.tolist()) <= set(scale.levels)
    assert f"Above {like_above} is a like" in noted(data)


def test_a_rating_at_the_threshold_is_no_like_in_either_precision():
    data = reticent.read(log([1, 3.222, 5]), like_above=3.222)
    for values in (data.ratings.values, data.ratings.values.astype(float)):
        assert data.scale.liked(values).tolist() == [False, False, True]
    assert "does not part likes from dislikes" in refusal(log([1, 5]), like_above=5)


@pytest.mark.parametrize("frame", [log([5, 5]), log([1, 2]).drop(columns="rating")])
def test_no_rating_or_a_constant_one_is_implicit(frame):
    data = reticent.read(frame)
    assert data.scale == IMPLICIT
    assert data.ratings.values.tolist() == [1, 1]


@pytest.mark.parametrize(
    "values",
    [[1, 30, 2, 4000], [1, 1, 2, 3, 5, 40], [1] * 30 + [2] * 6 + [3, 4, 9], [4.99, 12.5, 80]],
)
def test_counts_and_totals_are_not_taken_for_stars(values):
    assert "--implicit" in refusal(log(values))
    assert reticent.read(log(values), implicit=True).scale == IMPLICIT
    assert reticent.read(log(values), scale=(0, 5000)).scale.high == 5000


def test_a_stated_scale_finds_the_stray_value():
    assert "row 3, column 'rating': '55' is outside --scale" in refusal(
        log([4, 5, 55]), scale=(1, 5)
    )


def test_zero_in_book_crossing_is_not_a_rating(write):
    path = write('"User-ID";"ISBN";"Book-Rating"\n"1";"0X";"0"\n"1";"1X";"10"\n"2";"1X";"1"\n')
    assert rated(reticent.read(path)) == {("1", "1X"): 10, ("2", "1X"): 1}
    assert len(reticent.read(path, implicit=True).ratings) == 3


def dated(write, *cells):
    return write(
        "user;item;time\n" + "".join(f"{row};1;{cell}\n" for row, cell in enumerate(cells))
    )


JANUARY_31 = 1_706_659_200


@pytest.mark.parametrize(
    "cell",
    [
        *("1706659200", "1706659200000", "1706659200000000000", "45322", "20240131"),
        *("2024-01-31", "2024/01/31", "2024-01-31T09:00:00+09:00", "2024-01-31 00:00:00Z"),
        *("31/01/2024", "1/31/24 12:00 AM", "31.01.2024", "31 Jan 2024", "January 31, 2024"),
    ],
)
def test_ways_to_write_a_time(write, cell):
    assert times(reticent.read(dated(write, cell))) == {("0", "1"): JANUARY_31}


def test_each_time_is_read_by_its_own_form(write):
    cells = ["1706659200", "20240131", "2024-01-31", "31/01/2024 01:00:00 +0100", "31 Jan 2024"]
    for order in (cells, cells[::-1], cells[:2]):
        assert set(times(reticent.read(dated(write, *order))).values()) == {JANUARY_31}


def test_day_or_month_first_is_never_guessed(write):
    settled = reticent.read(dated(write, "01/02/2024", "31/01/2024"))
    assert settled.ratings.times.tolist() == [JANUARY_31 + 86_400, JANUARY_31]
    path = dated(write, "01/02/2024")
    assert "--time-format" in refusal(path)
    assert reticent.read(path, time_format="%d/%m/%Y").ratings.times[0] == JANUARY_31 + 86_400
    assert reticent.read(path, time_column="none").ratings.times is None


def test_both_minimums_hold_after_filtering(write):
    path = write("user,item\na,1\na,2\nb,1\nb,2\nc,2\nc,0\nd,3\n")
    assert len(reticent.read(path).ratings) == 7
    data = reticent.read(path, min_user_ratings=2, min_item_ratings=2)
    assert set(rated(data)) == {("a", "1"), ("a", "2"), ("b", "1"), ("b", "2")}
    assert data.ratings.shape == (2, 2)
    assert "dropped 3 ratings, 2 users and 2 items" in noted(data)
    assert "leave none" in refusal(path, min_user_ratings=3)


@pytest.mark.parametrize("largest", [50, 2**62])
def test_the_packed_sort_equals_argsort(largest):
    given = np.random.default_rng(0).integers(largest, size=300)
    pairs = given.copy()
    rows = _sort(pairs)
    assert pairs.tolist() == given[rows].tolist() == sorted(given)
    assert sorted(rows) == list(range(300))
