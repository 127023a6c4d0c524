import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reading.samples import noted, refusal

import reticent
from reticent.reading import limits

CELLS = st.text('ab ,;"\n\\', max_size=5)
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@settings(reusing_files, max_examples=15)
@given(st.lists(CELLS, min_size=1), st.sampled_from(",;\t"))
def test_skipping_keeps_all_that_the_csv_module_writes(write, cells, delimiter):
    text = io.StringIO()
    rows = [("user", "note", "item"), *((row, cell, "x") for row, cell in enumerate(cells)), ["?"]]
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
    assert len(reticent.read(write(text.getvalue()), skip_bad_rows=True).users) == len(cells)


@settings(reusing_files, max_examples=25)
@given(st.lists(st.sampled_from(["1", ",", ",", '"', '""', " ", "\n", '\\"']), max_size=30))
def test_skipping_leaves_only_what_duckdb_parses(write, scraps):
    path = write("user,item\n" + "ann,Up\n" * 200 + "".join(scraps) + "\nbob,Up\n")
    assert {"ann", "bob"} <= set(reticent.read(path, skip_bad_rows=True).users)


def test_skipping_keeps_a_cell_with_a_line_break(write):
    items = write('item,title\n1,"Up\nand away"\n2,"Jaws\n3,"Heat"\n', "items.csv")
    data = reticent.read(write("user,item\na,1\na,2\na,3\n"), items=items, skip_bad_rows=True)
    assert [" ".join(title.split()) for title in data.titles] == ["Up and away", "2", "Heat"]
    assert "malformed lines skipped: 1." in noted(data)


@pytest.mark.parametrize(("last", "cause"), [("a,b", "fewer than"), ("a,b,c", "not a rating")])
def test_padding_is_not_malformed_and_keeps_line_numbers(write, monkeypatch, last, cause):
    monkeypatch.setattr(limits, "MALFORMED_LINES", 2)
    message = refusal(write("user,item,rating\n" + "a,b,1\n \n,\n" * 5 + f"{last}\n"))
    assert "line 17" in message
    assert cause in message
