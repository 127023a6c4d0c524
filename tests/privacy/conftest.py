import pytest
from privacy.camps import write_camps

from reticent.interview.private import steps as private_steps
from reticent.privacy.synthesis import generator


@pytest.fixture(autouse=True)
def small_copies(monkeypatch):
    monkeypatch.setattr(generator, "SIMULATED_STATES", 500)
    monkeypatch.setattr(generator, "MIN_USERS", 600)
    monkeypatch.setattr(generator, "MAX_USERS", 2000)
    monkeypatch.setattr(private_steps, "EXAMPLE_USERS", 60)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """400 users in two camps, each of which rates mostly its own 15 of the 30 rated items."""
    monkeypatch.chdir(tmp_path)
    write_camps(tmp_path)
    return tmp_path
