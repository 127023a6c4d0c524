"""With no --scale, a private output's scale is chosen with noise, and no one user sets it."""

import numpy as np
import pytest
from privacy.replay import watched

import reticent
from reticent.data.scale import USUAL_ENDS


def read(folder, values, extra="", **options):
    """300 users, each with four ratings drawn from these values."""
    drawn = np.random.default_rng(0).choice(values, (300, 4))
    rows = (f"{user},{item},{value}\n" for (user, item), value in np.ndenumerate(drawn))
    (folder / "ratings.csv").write_text("user,item,rating\n" + "".join(rows) + extra)
    return reticent.read(folder / "ratings.csv", **options)


def copy_of(data):
    return reticent.synthesize(data, epsilon=100, size=50)


@pytest.mark.parametrize(("low", "high"), USUAL_ENDS)
def test_each_usual_scale_is_found(tmp_path, low, high):
    data = read(tmp_path, np.arange(low, high + 0.1, 0.5 if low == 0.5 else 1))
    scale = copy_of(data).data.scale
    assert (scale.low, scale.high, scale.like_above) == (low, high, data.scale.like_above)


@pytest.mark.parametrize(
    ("values", "rating"),
    [([1, 2, 3, 4, 5], 0.5), ([1, 2, 3, 4, 5], 10), ([0, 1], 5), ([1], 0), ([1], 5), ([5], 4)],
    ids=str,
)
@pytest.mark.slow
def test_one_user_who_tips_the_reader_s_guess_changes_nothing(tmp_path, values, rating):
    data = read(tmp_path, values)
    neighbour = read(tmp_path, values, f"zed,1,{rating}\n")
    assert data.scale != neighbour.scale
    with watched() as before:
        expected = copy_of(data)
    with watched(before) as after:
        copy = copy_of(neighbour)
    assert copy.data.scale == expected.data.scale == data.scale
    assert copy.guarantee == expected.guarantee
    np.testing.assert_array_equal(copy.data.ratings.values, expected.data.ratings.values)
    for step, sums in before.exact.items():
        assert np.linalg.norm(after.exact[step] - sums) <= 1, step


def test_the_operator_is_told_when_noise_hides_the_scale(tmp_path, caplog):
    (tmp_path / "items.csv").write_text("item,title\n0,a\n1,b\n2,c\n3,d\n")
    data = read(tmp_path, range(1, 11), items=tmp_path / "items.csv")
    assert reticent.synthesize(data, epsilon=0.001, size=50).data.scale.high == 5
    assert "came out as ratings from 1 to 5, though the data" in caplog.text


def test_a_stated_threshold_is_kept_and_a_stated_scale_costs_nothing(tmp_path):
    copy = copy_of(read(tmp_path, range(1, 11), like_above=7))
    assert (copy.data.scale.high, copy.data.scale.like_above) == (10, 7)
    assert copy.guarantee.public[0] == "that likes are above 7"
    with watched() as run:
        assert copy_of(read(tmp_path, range(1, 6), scale=(0, 5))).data.scale.low == 0
    assert "scale" not in run.exact
