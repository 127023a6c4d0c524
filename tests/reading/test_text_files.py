import bz2
import csv
import gzip
import io
import lzma
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reading.samples import CLEAN, RATED, assert_is_clean, noted, rated, refusal

import reticent

BODY = CLEAN.partition("\n")[2]


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


AS_SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "double colons": BODY.replace(",", "::"),
    "aligned by spaces": each_line(lambda line: "  " + line.replace(",", "   ") + " ", BODY),
    "no header": BODY,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "Latin-1": CLEAN.encode("latin-1"),
    "split accents": CLEAN.replace("é", unicodedata.normalize("NFD", "é"), 1),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "blank rows": CLEAN.replace("\n", "\n\n   \n,,,\n,\n"),
    "title": "Ratings, March\nUser: ann\n\n" + CLEAN,
    "padded title, no header": "Ratings,,,\n" + BODY,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comment header": "# " + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "padded cells": CLEAN.replace(",", " , "),
    "quoted": each_line(lambda line: '"' + line.replace(",", '",  "') + '"'),
    "trailing separator": each_line(lambda line: line + ","),
    "columns reversed": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "index column": each_line(lambda line: ("," if "user" in line else "9,") + line),
    "other names": "Customer ID,PRODUCT_ID,Stars,created_at\n" + BODY,
    "RecBole": "user_id:token,item_id:token,rating:float,timestamp:float\n" + BODY,
    "two exports joined": CLEAN + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), compresslevel=1),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_equals_the_clean_one(write, form):
    assert_is_clean(reticent.read(write(AS_SAVED[form], "it's [a] copy*/data.txt")))


def test_ids_stay_as_typed(write):
    ids = ["007", "7", "NA", "1e5", "12345678901234567890", "NULL", "7.0"]
    data = reticent.read(write("user,item\n" + "".join(f"{name},{name}\n" for name in ids)))
    assert set(rated(data)) == {(name, name) for name in ids}


def test_ids_that_differ_in_case_are_kept_apart_and_noted(write):
    data = reticent.read(write("user,item\nann,1\nAnn,1\n"))
    assert data.users.ids == ("Ann", "ann")
    assert "differ from another only in case: 1." in noted(data)


ids = (
    st.text(st.sampled_from("ab7é,;\t|\"\\' :"), min_size=1, max_size=6).map(str.strip).filter(bool)
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(
    st.dictionaries(st.tuples(ids, ids), st.sampled_from([1.0, 3.5]), min_size=1),
    st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_comes_back(write, ratings, delimiter):
    text = io.StringIO()
    rows = [("user", "item", "rating"), *((*pair, value) for pair, value in ratings.items())]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    assert rated(reticent.read(write(text.getvalue()), scale=(1, 5))) == ratings


@pytest.mark.parametrize(
    ("items", "title"),
    [
        ('"item";"title"\n"Up";"Say \\"up\\"; go"\n', 'Say "up"; go'),
        ('item,title\nUp,"Say ""up"",\nthen go"\n', 'Say "up",\nthen go'),
        ('item\ttitle\nUp\t"Up" and away\n', '"Up" and away'),
        ('Up::"Up", at last::Comedy\n', '"Up", at last'),
        ("item,title\nUp,=1+1 <script> [bold]\n", "=1+1 <script> [bold]"),
    ],
)
def test_each_way_of_quoting(write, items, title):
    data = reticent.read(write(CLEAN), items=write(items, "movies.dat"))
    assert dict(zip(data.items, data.titles, strict=True)) == {
        "Up": title,
        "007": "007",
        "Amélie": "Amélie",
    }


def test_another_encoding_is_named_by_flag(write):
    path = write("user,item\nЮля,Мир\n".encode("cp1251"))
    assert "--encoding overrides" in noted(reticent.read(path))
    assert reticent.read(path, encoding="cp1251").users.ids == ("Юля",)
    assert "is not all utf-8 text" in refusal(path, encoding="utf-8")
    assert "no --encoding 'klingon'" in refusal(path, encoding="klingon")


def test_unknown_names_are_given_by_flag(write):
    path = write("wer,was,Note,wann\n" + BODY)
    assert "name the column with --user-column" in refusal(path)
    names = {"user_column": "wer", "item_column": "2"}
    assert "give --rating-column Note" in noted(reticent.read(path, **names))
    assert_is_clean(reticent.read(path, **names, rating_column="note", time_column="wann"))
    assert "no column 'nope'" in refusal(path, user_column="nope")


def test_two_likely_columns_are_not_guessed_between(write):
    path = write("customer_id,account_id,item\n1,2,3\n")
    assert "--user-column" in refusal(path)
    assert reticent.read(path, user_column="account_id").users.ids == ("2",)


def test_a_bad_value_far_down_is_named_with_its_line(write):
    lines = ["A title", "", "user,item,rating,note", '1,0,3,"two', 'lines"', ""]
    lines += [f"{row},1,{row % 5 + 1}," for row in range(60_000)]
    lines[48_210] = "9,9,five,"
    path = write("\n".join(lines))
    assert refusal(path).startswith(f"{path}, line 48,211, column 'rating': 'five' is not a rating")
    data = reticent.read(path, skip_bad_rows=True)
    assert len(data.ratings) == 60_000
    assert "skipped where column 'rating' is not a rating: 1." in noted(data)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dee,Up,NaN,1", "'NaN' is not a rating"),
        ("dee,Up,-inf,1", "'-inf' is not a rating"),
        ("dee,Up,1e300,1", "'1e300' is not a rating"),
        ("dee,Up,3,soon", "'soon' is not a time"),
        ("Total,,15,", "'' is not an id"),
        ("dee,Up", "fewer than the table's 4 cells"),
        ("dee,Up,4,5,1", "more than the table's 4 cells"),
        ('dee,"Up"s,4,1', "quote"),
    ],
)
def test_a_bad_row_stops_or_is_counted(write, line, cause):
    path = write(CLEAN.replace("bob,Up", f"{line}\nbob,Up"))
    message = refusal(path)
    assert "line 4" in message
    assert cause in message
    data = reticent.read(path, skip_bad_rows=True)
    assert rated(data) == RATED
    assert "skipped" in noted(data)


def test_an_unclosed_quote_does_not_swallow_rows_silently(write):
    assert "line 2" in refusal(write('user,item\n1,"a\n2,b\n3,c"\n4,d\n'))
    assert "line 3" in refusal(write('user,item\n0,z\n1,"a\n2,b\n3,c\n'))


def test_an_empty_rating_is_dropped_and_counted(write):
    data = reticent.read(write(CLEAN + "dee,Up,,1\ndee,007,NULL,1\neve,Up,#N/A,1\n"))
    assert_is_clean(data)
    assert "dropped for an empty rating: 3." in noted(data)


@pytest.mark.parametrize("text", ["", " \n\n", "user,item,rating", "user,item,rating\n1,2,\n"])
def test_no_rows_says_how_many_are_needed(write, text):
    assert "At least 1 row is needed" in refusal(write(text))


def test_ids_that_a_spreadsheet_rounded_are_noted(write):
    data = reticent.read(write("user,isbn\nann,9.78044E+12\nbob,9.78044E+12\nbob,1e5\n"))
    assert "different ones may be merged: 1." in noted(data)


def test_a_file_that_is_no_longer_gzip_but_still_named_so(write):
    assert_is_clean(reticent.read(write(CLEAN, "ratings.csv.gz")))
