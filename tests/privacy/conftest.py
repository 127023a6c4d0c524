import pytest
from privacy.camps import write_camps


@pytest.fixture(autouse=True)
def _always_small(small_copies):
    pass


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """400 users in two camps, each of which rates mostly its own 15 of the 30 rated items."""
    monkeypatch.chdir(tmp_path)
    write_camps(tmp_path)
    return tmp_path
