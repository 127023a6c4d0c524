"""A query that any release has answered stays free, whatever the reader now derives."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from privacy.catalogues import write_catalogues

from reticent.cli.data_options import DataOptions

FIXTURES = Path(__file__).parents[1] / "fixtures"
LEDGERS = ["ledger-v1-answers.sqlite", "ledger-v2-answers.sqlite", "ledger-v3.sqlite"]
READ = DataOptions.read


@pytest.fixture
def repeated(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_catalogues(tmp_path)

    def ask(data, *flags, where="age > 30"):
        run = cli(
            "stats", data, "--count", "--where", where, "--ledger", "ledger", *flags, "--json"
        )
        return run.json["repeated"]

    return ask


def derive(monkeypatch, *, titles):
    """Stand in for a later reader, which adds a column and may tidy the titles."""

    def read(source, **options):
        data = READ(source, **options)
        columns = {**data.item_columns, "work": [title[:5] for title in data.titles]}
        tidied = [title.upper() for title in data.titles] if titles else data.titles
        return replace(data, item_columns=columns, titles=tidied)

    monkeypatch.setattr(DataOptions, "read", read)


@pytest.mark.parametrize("data", ["films", "products"])
@pytest.mark.parametrize("ledger", LEDGERS)
def test_an_earlier_release_s_answer_is_free_on_the_same_data_alone(
    repeated, monkeypatch, ledger, data
):
    """Formats 1 and 2 hashed the titles and item cells, so a verbatim reading must keep those."""
    shutil.copy(FIXTURES / ledger, "ledger")
    assert repeated(data)
    derive(monkeypatch, titles=ledger == LEDGERS[-1])
    assert repeated(data)
    [users] = Path(data).glob("*user*")
    users.write_text(users.read_text().replace("45", "19"))
    assert not repeated(data)


def test_the_same_files_are_free_even_where_the_query_names_what_is_derived(repeated, monkeypatch):
    where = "rated(title contains mug)"
    assert not repeated("products", where=where)
    derive(monkeypatch, titles=True)
    assert repeated("products", where=where)


def test_an_edit_of_the_items_counts_for_the_queries_that_name_that_column(repeated):
    filters = ["ratings(not size = M) > 1 or age > 30", "rated(category = kitchen)"]
    assert [repeated("products", where=where) for where in filters] == [False, False]
    items = Path("products/items.csv")
    items.write_text(items.read_text().replace(",L,", ",M,"))
    assert [repeated("products", where=where) for where in filters] == [False, True]


def test_a_flag_that_changes_the_rows_makes_a_new_query(repeated):
    assert not repeated("products")
    assert not repeated("products", "--not-rated", 1)
