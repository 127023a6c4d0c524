"""Model files: damaged ones are refused in one line. `tests/released` opens the old ones."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interview.people import finish, outcome

import reticent
from reticent import ReticentError
from reticent.interview import model_file

RELEASED = Path(__file__).parents[1] / "fixtures" / "released"
FILES = [
    RELEASED / folder / f"{name}.reticent"
    for folder in ("format-1", "format-2", "format-3")
    for name in ("mixture-stars", "treemulti-grid", "weight")
]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "m.reticent"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty or truncated"),
        (b"user,item,rating\n1,2,3\n", "not a Reticent model file"),
        (b"\x80\x04\x95 a pickle, which is never opened", "not a Reticent model file"),
    ],
)
def test_other_files_are_named_for_what_they_are(scratch, content, message):
    scratch.write_bytes(content)
    with pytest.raises(ReticentError, match=message):
        reticent.load(scratch)


def test_a_missing_file_and_a_folder(tmp_path):
    for path in tmp_path, tmp_path / "none.reticent":
        with pytest.raises(ReticentError, match="no model file"):
            reticent.load(path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.write(FILES[-1].read_bytes())
        file.truncate(model_file.MAX_BYTES + 1)
    with pytest.raises(ReticentError, match="limit of 1 GiB"):
        reticent.load(tmp_path / "huge")


def test_a_newer_format_asks_for_an_upgrade(trained, scratch, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(model_file, "FORMAT", model_file.FORMAT + 1)
        trained().save(scratch)
    with pytest.raises(ReticentError, match="Upgrade Reticent"):
        reticent.load(scratch)


@settings(max_examples=150)
@given(path=st.sampled_from(FILES), data=st.data())
def test_damaged_bytes_never_load_as_another_model(scratch, path, data):
    whole = path.read_bytes()
    at = data.draw(st.integers(0, 3000) | st.integers(0, len(whole) - 1))
    patch = data.draw(st.binary(min_size=1, max_size=4))
    rest = data.draw(st.sampled_from([b"", whole[at:], whole[at + len(patch) :]]))
    scratch.write_bytes(whole[:at] + patch + rest)
    try:
        model = reticent.load(scratch)
    except ReticentError:
        return
    assert outcome(model.start()) == outcome(reticent.load(path).start())


RESHAPINGS = [
    lambda array: array.ravel()[:-1],
    lambda array: array[None],
    lambda array: np.zeros_like(array),
    lambda array: np.full_like(array, 100),
    lambda array: -array.astype(np.result_type(array, np.int8)),
    lambda array: array.astype(np.float32) * np.nan,
    lambda array: array.astype(np.int64),
]
TABLES = ("settings", "config", "scale")
HEADER_VALUES = st.sampled_from([None, -1, 0, 10**30, 1e308, "", "treemulti", [], {}, {"a": []}])


@settings(max_examples=300)
@given(path=st.sampled_from(FILES), data=st.data())
@pytest.mark.slow
def test_a_forged_file_with_a_good_checksum_is_refused_or_works(scratch, path, data):
    header, arrays = model_file.unpack(path)
    table = data.draw(st.sampled_from([arrays, arrays, header, *(header[key] for key in TABLES)]))
    name = data.draw(st.sampled_from(sorted(table)))
    if table is arrays:
        arrays[name] = data.draw(st.sampled_from(RESHAPINGS))(arrays[name])
    else:
        table[name] = data.draw(HEADER_VALUES)
    scratch.write_bytes(model_file.pack(header, arrays))
    try:
        model = reticent.load(scratch)
    except ReticentError:
        return
    with np.errstate(all="ignore"):
        model.start().preview()
        session = finish(model.start(), lambda item: "like")
        assert len(session.recommend(3)) == 3
        assert len(outcome(session)[2]) == 4
