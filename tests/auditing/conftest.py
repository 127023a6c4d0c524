import csv

import pytest

import reticent
from reticent.data.generated import demo_data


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


@pytest.fixture(scope="session")
def audited(data):
    return reticent.audit(data, attributes=["gender"], max_auc=0.99, max_unique=0.5, min_crowd=3)
