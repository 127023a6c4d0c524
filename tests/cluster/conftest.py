import numpy as np
import pandas as pd
import pytest
from cluster.loopback import local_client

from reticent.data.generated import demo_data


@pytest.fixture(scope="package")
def client():
    """Two worker processes on loopback. One that is killed is started again."""
    with local_client(n_workers=2, threads_per_worker=2) as client:
        yield client


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """Users lie in every part, and rate some items again: later, earlier or at the same time."""
    data, rng = demo_data(users=600, seed=10), np.random.default_rng(10)
    log = pd.DataFrame(
        {
            "user": np.array(data.users.ids)[data.ratings.users()],
            "item": np.array(data.items.ids, int)[data.ratings.items],
            "rating": data.ratings.values,
            "timestamp": data.ratings.times,
        }
    )
    again = log.sample(3000, random_state=rng)
    again["rating"] = 6 - again["rating"]
    again["timestamp"] += rng.integers(-1, 2, len(again))
    log = pd.concat([log, again, log[:7].assign(rating=None)]).sample(frac=1, random_state=rng)

    folder = tmp_path_factory.mktemp("shop")
    parts = folder / "ratings.parquet"
    parts.mkdir()
    log[:0].to_parquet(parts / "part-0.parquet", index=False)
    for at in range(1, 6):
        log[at - 1 :: 5].to_parquet(parts / f"part-{at}.parquet", index=False)
    gender, age = (data.attributes[name].values for name in ("gender", "age"))
    users = {"user": data.users.ids, "gender": np.where(gender, "M", "F"), "age": age}
    pd.DataFrame(users)[5:].to_csv(folder / "users.csv", index=False)
    topics = np.where(np.arange(len(data.items)) % 100 == 7, "health", "other")
    items = {"item": data.items.ids, "title": data.titles, "topic": topics}
    pd.DataFrame(items).to_csv(folder / "items.csv", index=False)
    return folder
