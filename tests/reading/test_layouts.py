"""A layout that is not the usual one is read rightly, or refused with flags that do read it."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from reading.samples import noted, rated, refusal

import reticent

rng = np.random.default_rng(10)
PAIRS = [(user, item) for user in range(14) for item in range(8) if rng.random() < 0.2 + user / 20]
LOG = pd.DataFrame(PAIRS, columns=["user", "item"]) + np.array([100, 500])
LOG = LOG.assign(rating=rng.integers(1, 6, len(LOG)), time=1_600_000_000 + 999 * LOG.index)
WIDE = LOG.pivot(index="user", columns="item", values="rating")
RATED = {(str(user), str(item)): rating for user, item, rating, _ in LOG.to_numpy().tolist()}
DATES = pd.to_datetime(LOG.time, unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
LISTS = LOG.groupby("user").item.agg(list)


def bare(frame):
    return frame.to_csv(index=False, header=False)


RATINGS = {
    "wide": WIDE.to_csv(),
    "wide, with an unnamed index": WIDE.rename_axis(None).to_csv(),
    "wide, with an unknown name above the users": WIDE.rename_axis("who").to_csv(),
    "wide, filled with zeros": WIDE.fillna(0).to_csv(),
    "wide, without a header": WIDE.to_csv(header=False),
    "a count first and 99 for none": bare(pd.concat([WIDE.count(axis=1), WIDE.fillna(99)], axis=1)),
    "wide, with words in the gaps": WIDE.to_csv(na_rep="never seen"),
    "wide, with NaN in the gaps": WIDE.to_csv(na_rep="nan"),
    "wide, with totals": WIDE.assign(Total=WIDE.sum(axis=1), income=5e4).to_csv(),
    "wide, without users": WIDE.to_csv(index=False),
    "wide, with a row for each item": WIDE.T.to_csv(),
    "lists with ratings": "".join(
        f"{user} " + " ".join(rows.item.astype(str) + ":" + rows.rating.astype(str)) + "\n"
        for user, rows in LOG.groupby("user")
    ),
    "blocks": "".join(
        f"{item}:\n" + bare(rows[["user", "rating", "time"]]) for item, rows in LOG.groupby("item")
    ),
    "an index first": LOG.to_csv(header=False),
    "a time third": bare(LOG[["user", "item", "time", "rating"]]),
    "a rating first": bare(LOG[["rating", "user", "item"]]),
    "a rating second": bare(LOG[["user", "rating", "item"]]),
    "a fifth column": bare(LOG.assign(shop="web")),
    "a small fourth column": bare(LOG.assign(time=LOG.index * 7 + 20)),
    "unknown names": LOG.set_axis(["wer", "was", "Note", "wann"], axis=1).to_csv(index=False),
    "-1 for not rated": LOG.to_csv(index=False) + "100,1,-1,\n",
}
LIKES = {
    "lists": "".join(f"{user} {' '.join(map(str, items))}\n" for user, items in LISTS.items()),
    "a column of lists": LISTS.rename("items").reset_index().to_json(orient="records"),
    "events and hours": bare(
        LOG[["user", "item"]].assign(kind=np.where(LOG.rating > 3, "buy", "play"), hours=2.5)
    ),
    "times and no ratings": bare(LOG[["user", "item", "time"]]),
    "a time second": bare(LOG[["user", "time", "item"]]),
    "a date, a place and an item": bare(
        LOG[["user"]].assign(date=DATES, north=50 + rng.random(len(LOG)), item=LOG.item)
    ),
    "lists in the item column": LISTS.to_csv(),
    "ticks": WIDE.notna().replace({True: "x", False: ""}).to_csv(),
    "an order before the customer": LOG[["user", "item"]]
    .set_axis(["Kunde", "Artikel"], axis=1)
    .set_index(LOG.index // 2)
    .to_csv(index_label="Beleg"),
    "a label first": bare(LOG[["user", "item"]].assign(one=1)[["one", "user", "item"]]),
}


QUICK = ("wide", "blocks", "lists", "a rating first", "unknown names")
OTHERS = [
    pytest.param(form, marks=pytest.mark.slow) for form in RATINGS | LIKES if form not in QUICK
]


@pytest.mark.parametrize("form", [*QUICK, *OTHERS])
def test_the_advice_works(cli, write, form):
    path = write((RATINGS | LIKES)[form])
    message = refusal(path)
    assert "--skip-bad-rows" not in message
    flags = shlex.split(re.search("(?:give|fit): (--.*)", message)[1])
    read = cli("inspect", path, *flags, "--json").json
    assert (read["ratings"], read["users"], read["items"]) == (len(LOG), *WIDE.shape)
    assert read["mean"] == (round(LOG.rating.mean(), 4) if form in RATINGS else None)


def test_advice_for_a_file_whose_first_rows_are_one_user_and_one_label(write):
    frame = pd.DataFrame({"user": np.arange(1200) // 400 + 1, "stars": np.arange(1200) % 5 + 1})
    frame["item"] = np.arange(1200) % 400
    assert "--user-column 1 --item-column 3 --rating-column 2" in refusal(write(bare(frame)))
    labelled = frame[["user", "item"]].assign(y=frame.user // 3)
    assert "give --rating-column y" in noted(reticent.read(labelled))


def test_a_refusal_shows_the_roles_and_flags_overrule_it(write):
    path = write("".join(f"{row},9,{row % 5 + 1}\n" for row in range(20)))
    assert "a new user on every row.\n  user  item  rating\n  0     9     1\n" in refusal(path)
    assert len(reticent.read(path, user_column="1").users) == 20
    assert len(reticent.read(write("user,item,rating\n" + path.read_text())).users) == 20


def test_a_guess_shows_its_first_row_and_how_to_swap(write):
    path = write(bare(LOG[["item", "user", "rating"]]))
    data = reticent.read(path)
    assert "--user-column 2 --item-column 1" in noted(data)
    assert re.search(r"first row was read as user '5\d\d'", data.examples[0])
    assert rated(reticent.read(path, user_column="2", item_column="1")) == RATED


def test_pivoted_frames():
    for frame in (
        WIDE,
        WIDE.rename_axis(None),
        WIDE.rename_axis("who").reset_index(),
        LOG.pivot(index="user", columns="item", values=["rating"]),
    ):
        assert "--layout wide" in refusal(frame)
        assert rated(reticent.read(frame, layout="wide")) == RATED
    assert set(rated(reticent.read(WIDE.notna(), layout="wide", implicit=True))) == set(RATED)


def test_a_survey_names_its_bad_cell(write):
    text = "Timestamp,Name,Age,Up,Jaws\n2024-01-01,Ann,30,5,\n2024-01-02,Bob,40,1,4\n"
    data = reticent.read(write(text), layout="wide")
    assert rated(data) == {("Ann", "Up"): 5, ("Bob", "Up"): 1, ("Bob", "Jaws"): 4}
    assert "line 4, item 'Jaws'" in refusal(write(text + "2024-01-03,Cy,9,2,no\n"), layout="wide")


def test_sparse_matrices(tmp_path):
    matrix = sp.coo_array(([5.0, 0.0, 2.0], ([0, 2, 2], [1, 0, 3])))
    sp.save_npz(tmp_path / "m.npz", matrix)
    scipy.io.mmwrite(tmp_path / "m.mtx", matrix)
    for given in (matrix, sp.csc_matrix(matrix), tmp_path / "m.npz", tmp_path / "m.mtx"):
        assert rated(reticent.read(given)) == {("0", "1"): 5, ("2", "0"): 0, ("2", "3"): 2}
    assert len(reticent.read(matrix, implicit=True).ratings) == 2


def test_a_matrix_can_be_changed_without_harm():
    data = reticent.read(LOG.assign(rating=LOG.rating - 1))
    before = rated(data)
    data.ratings.matrix(data.ratings.values).eliminate_zeros()
    assert rated(data) == before


@pytest.mark.parametrize("width", [2, 3, 4])
def test_the_header_that_pandas_makes_up(write, width):
    text = LOG.iloc[:, :width].set_axis(range(width), axis=1).to_csv(index=False)
    assert rated(reticent.read(write(text))).keys() == RATED.keys()


def test_one_json_object_of_columns_is_refused(write):
    assert 'orient="records"' in refusal(write(LOG.to_json()))


def test_a_label_is_a_rating_if_it_holds_numbers():
    frame = LOG[["user", "item"]]
    assert reticent.read(frame.assign(label=LOG.rating // 5)).scale.like_above == 0.5
    words = frame.assign(label=np.where(LOG.rating == 5, "Yes", "no"))
    assert rated(reticent.read(words)) == {pair: stars // 5 for pair, stars in RATED.items()}
    assert reticent.read(frame.assign(label="Motown")).scale.implicit


def test_unused_columns_are_all_listed_and_likely_ones_named():
    others = {f"extra{number}": "x" for number in range(20)}
    frame = LOG.rename(columns={"rating": "my grade", "time": "when"}).assign(**others)
    notes = noted(reticent.read(frame))
    assert all(part in notes for part in ("'extra19'", "-column 'my grade'", "--time-column when"))


def test_skipping_is_not_offered_for_most_rows_and_says_why_none_is_left():
    frame = LOG.assign(time="soon")
    assert "--skip-bad-rows" not in refusal(frame)
    assert "column 'time' is not a time" in refusal(frame, skip_bad_rows=True)


def test_a_json_array_on_one_long_line(write):
    rows = [{"user": row % 50, "item": row, "note": "x" * 2000} for row in range(1200)]
    assert reticent.read(write(json.dumps(rows))).ratings.shape == (50, 1200)


def test_lists_that_start_with_their_length(write):
    path = write("2 7 8\n1 9\n2 8 9\n3 7 8 9\n1 7\n")
    assert "--layout lists" in refusal(path)
    data = reticent.read(path, layout="lists")
    assert data.ratings.per_user().tolist() == [2, 1, 2, 3, 1]
    assert "lengths" in data.guessed
