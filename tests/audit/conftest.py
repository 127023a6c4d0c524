import csv

import pytest

from reticent.auditing.attacks import attributes, history_attackers
from reticent.data.generated import demo_data


@pytest.fixture(scope="package", autouse=True)
def _quick_attackers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(attributes, "MOST_SPLITS", 1)
        patch.setattr(history_attackers, "ROUNDS", 25)
        yield


@pytest.fixture(scope="session")
def data():
    return demo_data(users=600, seed=10)


@pytest.fixture(scope="session")
def write_table():
    def write(path, header, rows):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return path

    return write
