import os
import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from privacy.replay import watched

import reticent
from reticent.data.cluster import ClusterShards
from reticent.interview.model import parts_of
from reticent.reading.log import events

TOLERANCE = 1e-6


def assert_same(model, local):
    """Whole numbers, which include the questions, are equal, and the rest are close."""
    ours, theirs = parts_of(model), parts_of(local)
    assert (model.items, ours.catalogue.titles) == (local.items, theirs.catalogue.titles)
    assert (ours.schema.scale, ours.schema.attributes) == (
        theirs.schema.scale,
        theirs.schema.attributes,
    )
    assert model.categories == local.categories
    found, wanted = ours.interviewer.arrays(), theirs.interviewer.arrays()
    assert found.keys() == wanted.keys()
    for name, array in wanted.items():
        tolerance = TOLERANCE if array.dtype.kind == "f" else 0
        np.testing.assert_allclose(found[name], array, tolerance, tolerance, err_msg=name)
    assert model.start().questions == local.start().questions


@pytest.mark.parametrize("method", ["treemulti", "mixture"])
@pytest.mark.slow
def test_the_model_is_the_local_one_though_a_worker_is_killed(client, shop, monkeypatch, method):
    rounds, killed, add_up = [], [], ClusterShards.sum

    def sum_and_kill(shards, *arguments):
        rounds.append(add_up(shards, *arguments))
        if len(rounds) == 12:
            holder = next(iter(client.who_has(shards.futures[:1]).values()))[0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return rounds[-1]

    monkeypatch.setattr(ClusterShards, "sum", sum_and_kill)
    model = reticent.train(shop, method=method, questions=2, client=client)
    assert killed
    assert len(rounds) > 20
    assert_same(model, reticent.train(reticent.read(shop), method=method, questions=2))


@pytest.mark.slow
def test_every_input_beside_the_ratings(client, shop):
    rng = np.random.default_rng(10)
    reading = {"users": shop / "users.csv", "items": shop / "items.csv", "like_above": 4}
    options = {
        "questions": 3,
        "sensitive": ["topic=health"],
        "protect": ["gender"],
        "max_auc": 0.7,
        "available": range(20, 400),
        "half_life": 200,
        "user_vectors": {user: rng.normal(size=3) for user in range(1, 500)},
    }
    parts = shop / "ratings.parquet"
    model = reticent.train(parts, client=client, read_options=reading, **options)
    assert list(parts_of(model).schema.attributes) == ["gender", "age", "sensitive"]
    assert_same(model, reticent.train(reticent.read(parts, **reading), **options))


@pytest.mark.slow
def test_a_protected_tree(client, shop, monkeypatch):
    monkeypatch.setattr("reticent.interview.leak_budget.PENALTIES", (8.0,))
    options = {"method": "treemulti", "questions": 1, "protect": ["gender"], "max_auc": 0.7}
    model = reticent.train(shop, client=client, **options)
    assert_same(model, reticent.train(reticent.read(shop), **options))


@pytest.mark.slow
def test_what_reaches_the_driver_does_not_grow_with_the_ratings(client, tmp_path, monkeypatch):
    received, rng = [], np.random.default_rng(10)
    for name in ("sum", "gather"):

        def recorded(*arguments, step=getattr(ClusterShards, name)):  # noqa: B008
            received.append(step(*arguments))
            return received[-1]

        monkeypatch.setattr(ClusterShards, name, recorded)
    # The sample that fits the ranker has a fixed size, which these few users would not reach.
    monkeypatch.setattr("reticent.interview.ranker_training.WANTED_LIKES", 100)
    monkeypatch.delattr(events, "_scan")  # the driver can't read a rating, and the workers can

    def size(ratings):
        users, items = np.divmod(rng.choice(4000 * 40, ratings, replace=False), 40)
        log = {"user": users, "item": items, "rating": rng.integers(1, 6, ratings)}
        pd.DataFrame(log).to_parquet(tmp_path / "log.parquet")
        received.clear()
        reticent.train(tmp_path / "log.parquet", questions=1, client=client)
        return len(pickle.dumps(received))

    assert size(140_000) - size(40_000) < 100_000 / 2  # under half a byte for each rating more


@pytest.mark.slow
def test_evaluation_is_the_local_one(client, shop):
    options = {"methods": "popular", "questions": [2], "split": "time"}
    ours = reticent.evaluate(shop, client=client, **options).score("popular")
    theirs = reticent.evaluate(reticent.read(shop), **options).score("popular")
    assert list(ours.per_user["user"]) == list(theirs.per_user["user"])
    assert ours.ndcg.value == pytest.approx(theirs.ndcg.value)
    assert ours.leaks["gender"].value == pytest.approx(theirs.leaks["gender"].value)
    with pytest.raises(reticent.ReticentError, match="can't run on a cluster"):
        reticent.evaluate(shop, client=client, methods=lambda data: None)


@pytest.mark.slow
def test_the_command(client, shop, cli, tmp_path):
    flags = ["--method", "popular", "--implicit", "--scheduler", client.scheduler.address]
    run = cli("train", shop, "-o", tmp_path / "model", "--json", *flags)
    assert run.status == 0
    local = reticent.train(reticent.read(shop, implicit=True), method="popular", holdout=True)
    assert run.json["holdout"]["score"]["ndcg"]["value"] == pytest.approx(
        local.holdout.score.ndcg.value
    )
    assert_same(reticent.load(tmp_path / "model"), local)


@pytest.mark.slow
def test_private_training_adds_up_the_same_sums_on_a_cluster(client, shop):
    reading = {"users": shop / "users.csv", "items": shop / "items.csv"}
    options = {"epsilon": 200, "questions": 2, "half_life": 1000, "min_lift": -1}
    with watched() as local:
        wanted = reticent.train(reticent.read(shop, **reading), **options)
    with watched(local) as spread:
        model = reticent.train(shop, client=client, read_options=reading, **options)
    for step, sums in local.exact.items():
        np.testing.assert_array_equal(spread.exact[step], sums, err_msg=step)
    assert (model.id, model.guarantee) == (wanted.id, wanted.guarantee)
