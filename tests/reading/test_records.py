import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reading.samples import CLEAN, assert_is_clean, noted, refusal

import reticent
from reticent.reading import limits
from reticent.reading.formats import text
from reticent.reading.formats.records import Grammar

CELLS = st.text('ab ,;"\n\\', max_size=5)
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@settings(reusing_files, max_examples=15)
@given(st.lists(CELLS, min_size=1), st.sampled_from(",;\t"))
def test_skipping_keeps_all_that_the_csv_module_writes(write, cells, delimiter):
    file = io.StringIO()
    rows = [("user", "note", "item"), *((row, cell, "x") for row, cell in enumerate(cells)), ["?"]]
    csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
    assert len(reticent.read(write(file.getvalue()), skip_bad_rows=True).users) == len(cells)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*'1,,"" \n\t', '""', '\\"']), max_size=12), st.sampled_from(",\t ")
)
def test_plain_lines_hold_what_the_whole_grammar_reads(scraps, delimiter):
    grammar = Grammar(delimiter.encode(), 2)
    line = "".join(scraps).partition("\n")[0] + "\n"
    if line.strip() and grammar.is_plain(line.encode()):
        cells = [cell.decode() for cell in grammar.record(line.encode()).cells]
        assert [cells] == list(csv.reader([line], delimiter=delimiter))


def test_a_malformed_row_of_several_lines_is_never_skipped(write):
    path = write('user,item\nann,Up\nbob,"Up\ncy,Up\ndee,12",x\n')
    assert "line 3: 'bob,\"Up' opens a quote" in refusal(path, skip_bad_rows=True)


def test_book_crossing_s_twice_escaped_quotes(write):
    books = r""""ISBN";"Book-Title";"Book-Author"
"1";"\\O\\\" Is for Outlaw\"";"Say \"a\";b"
"""
    data = reticent.read(write("user,item\na,1\n"), items=write(books, "books.csv"))
    assert data.titles == ['"O" Is for Outlaw']
    assert data.item_columns == {"book-author": ['Say "a";b']}


def test_a_sample_of_utf_16_ends_with_a_whole_character(write, monkeypatch):
    monkeypatch.setattr(text, "SAMPLE_BYTES", 128)
    for encoding in ("utf-16-be", "utf-16-le", "utf-32-be", "utf-32-le"):
        assert_is_clean(reticent.read(write(f"\ufeff{CLEAN}".encode(encoding))))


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
