import socket
import subprocess
import sys

import pandas as pd
import pytest
from cluster.loopback import local_client

import reticent
from reticent.data import cluster


def refusal(*arguments, **options):
    with pytest.raises(reticent.ReticentError) as error:
        reticent.train(*arguments, **options)
    return str(error.value)


@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_does_not_answer(cli, shop, tmp_path, monkeypatch, listening):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if listening:
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        run = cli("train", shop, "-o", tmp_path / "model", "--scheduler", address)
    assert run.status == 2
    assert f"Can't reach a Dask scheduler at '{address}'" in run.err
    assert not list(tmp_path.iterdir())


def test_a_cluster_without_workers_and_then_without_a_scheduler(shop, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with local_client(n_workers=0) as idle:
        assert "had no worker" in refusal(shop, client=idle)
    assert "client is closed" in refusal(shop, client=idle)


def test_a_scheduler_that_dies_midway(monkeypatch, capfd):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(cluster, "_check_workers", lambda _: None)
    flags = "--host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0"
    command = [sys.executable, "-m", "dask", "scheduler", *flags.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "Scheduler at:" in line).split()[-1]
            with cluster.connected(address) as client:
                future = client.submit(abs, -1)
                process.kill()
                with (
                    pytest.raises(reticent.ReticentError, match="scheduler went away"),
                    cluster.working(client),
                ):
                    future.result()
        finally:
            process.kill()
    assert "Traceback" not in capfd.readouterr().err


def test_another_version_on_the_workers(client, shop, monkeypatch):
    monkeypatch.setattr(client, "run", lambda *_: {"old worker": "0.0.1"})
    assert "on these workers: 'old worker'" in refusal(shop, client=client)


def test_what_needs_one_machine(client, shop):
    assert "not Parquet" in refusal(shop / "users.csv", client=client)
    assert "not a Dataset" in refusal(reticent.read(shop), client=client)
    assert "--min-item-ratings does not work" in refusal(
        shop, client=client, read_options={"min_item_ratings": 2}
    )
    assert "a dict of: 'users'" in refusal(shop, client=client, read_options={"user": "a"})
    assert "need client" in refusal(shop)
    assert "must be a dask.distributed.Client" in refusal(shop, client="a scheduler")


def test_a_bad_part_is_named(client, tmp_path):
    rows = pd.DataFrame({"user": [1, 2], "item": [1, 1], "rating": ["5", "4"]})
    rows.to_parquet(tmp_path / "a.parquet")
    rows.assign(rating=["1", "good"]).to_parquet(tmp_path / "b.parquet")
    assert "b.parquet, row 2, column 'rating': 'good'" in refusal(tmp_path, client=client)
    rows[["user", "item"]].to_parquet(tmp_path / "b.parquet")
    assert "differ in their column of ratings" in refusal(tmp_path, client=client)
    (tmp_path / "b.parquet").write_bytes(b"PAR1 cut short")
    assert f"Can't read {tmp_path / 'b.parquet'}" in refusal(tmp_path, client=client)
