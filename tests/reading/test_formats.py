import hashlib
import json
import logging
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from reading.samples import CLEAN, ROWS, assert_is_clean, labels, noted, rated, refusal

import reticent

USERS = "user,gender\nann,F\nbob,M\ncy,F\n"


@pytest.fixture
def frame():
    text = pd.DataFrame(ROWS, columns=["userId", "movieId", "rating", "timestamp"])
    return text.astype({"rating": float, "timestamp": int})


FRAMES = {
    "pandas": lambda frame: frame,
    "indexed": lambda frame: frame.set_index(["userId", "movieId"]),
    "unnamed": lambda frame: frame.set_axis(range(4), axis=1),
    "categories": lambda frame: frame.astype({"userId": "category", "rating": "float32"}),
    "dates": lambda frame: frame.assign(timestamp=pd.to_datetime(frame.timestamp, unit="s")),
    "zoned": lambda frame: frame.assign(
        timestamp=pd.to_datetime(frame.timestamp, unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
    ),
    "reversed": lambda frame: frame[::-1],
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "stream": lambda frame: pa.Table.from_pandas(frame).to_reader(),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frames(frame, kind):
    assert_is_clean(reticent.read(FRAMES[kind](frame)))


def test_ids_that_became_floats_match_the_side_tables(write):
    frame = pd.DataFrame({"user": [7.0, 8.0, 9.0], "item": [1.0, 1.0, 1e15]})
    users = pd.DataFrame({"user": [7, "8", 9], "gender": ["F", "M", "F"]})
    for ratings in (frame, write(frame.to_csv(index=False))):
        data = reticent.read(ratings, users=users)
        assert labels(data, "gender") == {"7": "F", "8": "M", "9": "F"}
        assert data.items.ids == ("1", "1000000000000000")


def test_floats_too_large_to_be_ids_are_refused():
    assert "Load them as text" in refusal(pd.DataFrame({"user": [2.0**60], "item": [1]}))


def test_a_frame_names_its_bad_row():
    frame = pl.DataFrame(
        {"user": [1, 2, 3], "item": [1, 1, 1], "rating": [4, None, float("nan")]}, strict=False
    )
    assert "the ratings frame, row 3, column 'rating'" in refusal(frame)


def test_parquet_as_a_file_a_folder_and_a_glob(frame, tmp_path):
    frame.to_parquet(tmp_path / "[all].parquet")
    frame.to_parquet(tmp_path / "parts", partition_cols=["movieId"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    for given in ("[all].parquet", "parts", "parts/*/*.parquet"):
        assert_is_clean(reticent.read(tmp_path / given))


def test_json_lines(frame, write):
    assert_is_clean(reticent.read(write(frame.to_json(orient="records", lines=True), "r.jsonl")))


def test_json_ids_stay_as_typed(write):
    ids = [7, "007", 12345678901234567890123, "2024-01-01"]
    text = "\n".join(json.dumps({"a/b": {"c": "[[["}, "user": name, "item": 1}) for name in ids)
    assert set(reticent.read(write(text)).users) == set(map(str, ids))


def test_a_broken_json_line(write):
    path = write('{"user": 1, "item": 1}\n\n{"user": 2, "it\n{"item": 3, "user": 3}\n')
    assert "line 3 is not a whole JSON object" in refusal(path)
    assert set(rated(reticent.read(path, skip_bad_rows=True))) == {("1", "1"), ("3", "3")}


def test_a_workbook_with_a_cover_sheet_and_a_title(frame, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "shop.xlsx"
    book.active.append(["Exported on Monday"])
    sheets = {
        "log": [[], ["March"], list(frame), *frame.to_numpy().tolist()],
        "people": [line.split(",") for line in USERS.split()],
        "bad": [[], ["user", "item", "rating"], [1, 2, "x"]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    data = reticent.read(path, users_table="people")
    assert_is_clean(data)
    assert "read the sheet 'log'" in noted(data)
    assert labels(data, "gender")["bob"] == "M"
    assert "line 3" in refusal(path, table="bad")
    assert "no sheet 'nope'" in refusal(path, table="nope")


def test_a_folder_and_its_zip(write, tmp_path):
    files = {
        "ratings.dat": "1::10::5::978300760\n2::10::3::978300761\n3::11::1::978300762\n",
        "users.dat": "1::F::1::10::48067\n2::M::56::16::70072\n3::M::56::10::T8H1N\n",
        "movies.dat": "10::Café (1995)::Comedy|Drama\n11::Tea, Too (1996)::Drama\n",
    }
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for name, text in files.items():
            archive.write(write(text.encode("latin-1"), f"set/{name}"), f"set/{name}")
            archive.writestr(f"__MACOSX/set/._{name}", "junk")
    for given in ("set", "set.zip"):
        data = reticent.read(tmp_path / given)
        assert data.titles == ["Café (1995)", "Tea, Too (1996)"]
        assert labels(data, "age") == {"1": 1, "2": 56, "3": 56}
        assert data.attributes["occupation"].classes == ("10", "16")
        assert list(data.left_out) == ["zip"]
        assert data.sources[0].sha256 == hashlib.sha256(files["ratings.dat"].encode()).hexdigest()


def test_what_is_not_a_table_is_refused(write, tmp_path):
    write(CLEAN, "two/a.csv"), write(CLEAN, "two/b.csv")
    assert "Can't tell which file" in refusal(tmp_path / "two")
    assert "--shared-items" in refusal(tmp_path / "two" / "*.csv")
    assert "does not exist" in refusal(tmp_path / "nope.csv")
    assert "from a dict" in refusal({"user": [1]})
    assert "nothing to read" in refusal([])
    assert "not a database" in refusal(write(CLEAN), table="ratings")


def test_notes_are_logged_in_python(write, caplog):
    with caplog.at_level(logging.WARNING, "reticent"):
        data = reticent.read(write(CLEAN + CLEAN, "100%s.csv"))
    assert tuple(caplog.messages) == data.notes


def test_a_missing_integer_id_is_a_bad_row():
    frame = pa.table({"user": [1, None], "item": [1, 2]})
    assert "row 2, column 'user': '' is not an id" in refusal(frame)
    assert rated(reticent.read(frame, skip_bad_rows=True)) == {("1", "1"): 1}


def test_only_folders_inside_the_named_one_are_partitions(frame, tmp_path):
    home = tmp_path / "userId=ann"
    frame.to_parquet(home / "parts", partition_cols=["movieId"])
    frame.to_parquet(home / "all.parquet")
    for number, part in enumerate(list(home.glob("parts/*/*"))):
        part.symlink_to(part.rename(tmp_path / f"blob{number}"))
    for given in ("all.parquet", "parts", "parts/*/*.parquet"):
        assert_is_clean(reticent.read(home / given))


def test_error_cells_of_a_workbook_are_bad_values(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "shop.xlsx"
    for row in [["user", "item", "rating"], [1, 1, 4], [2, 1, "#DIV/0!"], [3, "#REF!", 2]]:
        book.active.append(row)
    book.save(path)
    assert "line 4, column 'item': '#REF!' is not an id" in refusal(path)
    assert "is not a rating: 1." in noted(reticent.read(path, skip_bad_rows=True))
