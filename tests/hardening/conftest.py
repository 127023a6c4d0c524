import signal

import numpy as np
import pandas as pd
import pytest

import reticent
from benchmarks.power_law import power_law_data


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """A folder with ratings.parquet, users.parquet and a model."""
    data, folder = power_law_data(4000, 200, 80, seed=10), tmp_path_factory.mktemp("shop")
    ratings = data.ratings
    log = {"user": ratings.users(), "item": ratings.items, "rating": ratings.values}
    pd.DataFrame(log).to_parquet(folder / "ratings.parquet")
    gender = np.where(data.attributes["gender"].values, "M", "F")
    pd.DataFrame({"user": range(200), "gender": gender}).to_parquet(folder / "users.parquet")
    reticent.train(reticent.read(folder), questions=2).save(folder / "model.reticent")
    return folder


@pytest.fixture(autouse=True)
def interruptible():
    """Tests that run as a background job inherit an ignored Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
