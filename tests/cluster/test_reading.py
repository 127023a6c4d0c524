from functools import reduce
from operator import add, attrgetter

import numpy as np
import pandas as pd
import pytest

import reticent
from reticent.data import cluster, train_set
from reticent.data.cluster import ClusterShards
from reticent.data.shards import LocalShards
from reticent.reading.distributed import read_distributed
from reticent.reading.options import ReadOptions


def assert_read_alike(client, path, **options):
    local = reticent.read(path, **options)
    spread = read_distributed(client, path, ReadOptions(**options))
    assert len(spread.known.ratings) == 0
    assert (spread.known.items.ids, spread.known.scale) == (local.items.ids, local.scale)
    assert sorted(spread.known.notes) == sorted(local.notes)
    fields = attrgetter("keys", *(f"ratings.{name}" for name in vars(local.ratings)))
    np.testing.assert_equal(
        spread.shards.gather(fields), train_set.TrainSet.of(local, []).shards.gather(fields)
    )
    return spread


@pytest.mark.parametrize("options", [{}, {"time_column": "none"}])
@pytest.mark.slow
def test_shards_equal_the_local_ones(client, shop, options):
    assert_read_alike(client, shop, **options)


@pytest.mark.slow
def test_an_exchange_of_several_steps_after_repeats_change_the_count(client, shop, monkeypatch):
    monkeypatch.setattr(cluster, "FAN_OUT", 3)
    monkeypatch.setattr(train_set, "RATINGS_PER_SHARD", len(reticent.read(shop).ratings) // 8 + 1)
    assert len(assert_read_alike(client, shop).sizes) == 8


def test_a_shard_without_users_and_a_part_without_times(client, tmp_path):
    rows = pd.DataFrame({"user": ["a", "a"], "item": [9, 10], "rating": [1, 5]})
    rows.assign(time=[1e9, 2e9]).to_parquet(tmp_path / "1.parquet")
    rows.assign(rating=3, item=[10, 11]).to_parquet(tmp_path / "2.parquet")
    assert sorted(assert_read_alike(client, tmp_path).sizes) == [0, 0, 0, 1]


def test_a_key_by_overlap_and_excluded_items(client, tmp_path):
    rows = pd.DataFrame({"user": [1, 1, 2, 3], "item": ["cup", "fee", "jug", "fee"]})
    rows.to_parquet(tmp_path / "log.parquet")
    items = pd.DataFrame({"id": [1, 2], "handle": ["cup", "fee"], "exclude": ["", "yes"]})
    spread = assert_read_alike(client, tmp_path / "log.parquet", items=items, item_column="item")
    assert spread.known.items.ids == ("cup", "jug")


def test_sums_round_as_on_one_machine(client):
    rng = np.random.default_rng(10)
    pieces = list(rng.normal(size=(70, 50)) * 10.0 ** rng.integers(-8, 8, (70, 50)))
    total = ClusterShards.of(client, pieces).sum(np.multiply, 3)
    np.testing.assert_array_equal(total, LocalShards(pieces).sum(np.multiply, 3))
    np.testing.assert_allclose(total, 3 * reduce(add, pieces))


def test_an_event_log_with_guests_and_returns(client, tmp_path):
    rows = [(user, f"s{user}", item, "view") for user in range(1, 9) for item in (1, 2)]
    rows += [(0, f"g{number}", 1, "purchase") for number in range(4)] + [(9, "s9", 3, "purchase")]
    later = [(0, "g9", 2, "purchase"), (1, "s1", 1, "cart"), (9, "s9", 3, "return")]
    for number, part in enumerate([rows, later, [(2, "s2", 1, "odd")]]):
        frame = pd.DataFrame(part, columns=["user", "session_id", "item", "activity"])
        frame.to_parquet(tmp_path / f"{number}.parquet")
    assert assert_read_alike(client, tmp_path, guest_id="0").known.guests.sum() == 5
    assert read_distributed(client, tmp_path, ReadOptions()).known.guests.sum() == 5
