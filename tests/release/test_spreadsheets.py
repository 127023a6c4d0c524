"""Users' text stays text in a spreadsheet, and reads back as it was."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from reticent.data.attribute import Attribute
from reticent.data.writing import write_synthetic, write_user_figures
from reticent.escaping import escape_formula, unescape_formula
from reticent.reading.lists import read_id_pairs

FORMULAS = ["=HYPERLINK(1)", "+1+cmd|' /C calc'!A0", "-2+3", "@SUM(1,2)", "\uff1d1"]
HARMLESS = ["-7", "+1.5", "'tis", "a;=1", "007"]
USERS = [f"{text} {number}" for text in FORMULAS for number in range(4)]


@pytest.fixture(scope="module")
def data():
    rows = [
        (user, item, (row + column) % 5 - 2)
        for row, user in enumerate(USERS)
        for column, item in enumerate(FORMULAS + HARMLESS)
    ]
    return reticent.read(pd.DataFrame(rows, columns=["user", "item", "rating"]))


def cells_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return {cell for row in csv.reader(file) for cell in row}


def runs(cell):
    return cell.startswith(tuple(FORMULAS))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_copy_and_its_key_read_back_with_the_same_ids(data, tmp_path, suffix):
    copy, key = tmp_path / f"copy.{suffix}", tmp_path / f"key.{suffix}"
    result = reticent.protect(data, max_unique=1)
    result.save(copy, key=key)
    assert list(reticent.read(copy).items) == list(data.items)
    assert read_id_pairs(key) == result.key
    assert set(result.key.values()) == set(USERS)
    if suffix == "csv":
        assert not any(map(runs, cells_of(copy) | cells_of(key)))
        assert {"-2", *HARMLESS} <= cells_of(copy)
        assert '"a;=1"' in copy.read_text(encoding="utf-8")


def test_made_up_users_keep_their_classes_and_headers_as_text(data, tmp_path):
    plan = Attribute("=plan", np.arange(20) % 2.0, ("=1+1", "@home"))
    copy, users = tmp_path / "copy.csv", tmp_path / "users.csv"
    write_synthetic(replace(data, attributes={"=plan": plan}), copy, users)
    assert {"'=plan", "'=1+1", "'@home"} <= cells_of(users)
    assert not any(map(runs, cells_of(copy) | cells_of(users)))
    again = reticent.read(copy, users=users).attributes["=plan"]
    assert (again.classes, again.values.tolist()) == (plan.classes, plan.values.tolist())


def test_a_table_of_risks_is_text_too(tmp_path):
    write_user_figures(tmp_path / "risks.csv", ["=1", "b"], {"@x": np.array([-0.12345, np.nan])})
    assert (tmp_path / "risks.csv").read_text() == "user,'@x\n'=1,-0.123\nb,\n"


@given(st.text("'=+-@ 1.ea", max_size=6))
def test_whatever_was_read_is_written_so_that_it_reads_the_same(cell):
    read = unescape_formula(cell.strip())
    assert unescape_formula(escape_formula(read)) == unescape_formula(read) == read
