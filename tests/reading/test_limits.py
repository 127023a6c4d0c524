import contextlib
import gzip
import io
import tempfile
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reading.samples import CLEAN, ROWS, refusal

import reticent
from reticent.reading import limits

FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating", "time"])


def zipped(text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", text)
    return packed.getvalue()


def workbook():
    packed = io.BytesIO()
    FRAME.to_excel(packed, index=False)
    return packed.getvalue()


def test_line_length(write):
    longest = "2," + "é" * (limits.LINE_LENGTH - 3)
    assert len(reticent.read(write(f"user,item\n1,1\n{longest}\n3,3\n")).ratings) == 3
    assert "line 3 reaches the limit of 1,000,000" in refusal(
        write(f"user,item\n1,1\n{longest}x\n")
    )


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_unzipped_size(write, monkeypatch, pack):
    monkeypatch.setattr(limits, "UNZIP_ALLOWANCE", 10_000)
    assert "limit of 100 times its size" in refusal(write(pack(b"1,1\n" * 100_000)))


def test_json_depth(write):
    def nested(depth):
        return write(
            '{"user": 1, "item": 1, "x": ' + '{"a": ' * depth + '"[\\"["' + "}" * (depth + 1)
        )

    assert len(reticent.read(nested(limits.JSON_DEPTH - 1)).ratings) == 1
    assert "limit of 32 levels" in refusal(nested(limits.JSON_DEPTH))


def test_columns(write):
    assert "limit of 4,096 columns" in refusal(write("," * 100_000 + "a\n"))
    assert "limit of 4,096 columns" in refusal(write("1," * limits.COLUMNS + "1\n"))


def test_rows(write, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 4)
    for content in (CLEAN, FRAME.to_parquet()):
        assert "limit of 4 rows" in refusal(write(content))


def test_malformed_lines(write, monkeypatch):
    monkeypatch.setattr(limits, "MALFORMED_LINES", 2)
    assert "limit of 2 malformed lines" in refusal(write(CLEAN + "x\n" * 3), skip_bad_rows=True)


def test_a_stray_cell_in_the_far_corner_of_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    assert "limit of 20,000,000 cells" in refusal(tmp_path / "far.xlsx")


WHOLE = {
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "parquet": FRAME.to_parquet(),
    "xlsx": workbook(),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_a_truncated_file_is_named_and_leaves_no_copy(write, tmp_path, monkeypatch, kind):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    path = write(WHOLE[kind][:-30])
    assert f"Can't read {path}" in refusal(path)
    assert not list(scratch.iterdir())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(
        [CLEAN.encode(), FRAME.to_json(orient="records", lines=True).encode(), *WHOLE.values()]
    ),
    st.floats(0, 1),
    st.binary(max_size=4),
)
@pytest.mark.slow
def test_damage_is_read_or_refused_but_never_crashes(write, whole, where, damage):
    at = int(where * len(whole))
    with contextlib.suppress(reticent.ReticentError):
        data = reticent.read(write(whole[:at] + damage + whole[at + 2 :]))
        assert 1 <= len(data.ratings) <= len(ROWS) + 1
