import pytest

from reticent.data.generated import demo_data


@pytest.fixture(scope="session")
def data():
    return demo_data(users=600, seed=10)
