import gc
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from reticent.cli.app import main

# The workers fill the cores already. Tests of threading state their own number of threads.
os.environ.setdefault("RETICENT_THREADS", "1")
# An idle thread of these libraries would spin, on the core of another worker.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# With this many libraries loaded, frequent collections cost a thirtieth of the run.
gc.set_threshold(50_000)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of benchmark data sets."""
    folder = os.environ.get("RETICENT_DATA")
    if not folder:
        pytest.skip("set RETICENT_DATA to a folder of benchmark data to run this")
    return Path(folder).resolve()


@pytest.fixture
def small_copies(monkeypatch):
    """Private training with few made-up users and few examples."""
    monkeypatch.setattr("reticent.privacy.synthesis.generator.SIMULATED_STATES", 500)
    monkeypatch.setattr("reticent.privacy.synthesis.generator.MIN_USERS", 600)
    monkeypatch.setattr("reticent.privacy.synthesis.generator.MAX_USERS", 2000)
    monkeypatch.setattr("reticent.interview.private.steps.EXAMPLE_USERS", 60)


# Playwright's event loop would get in the way of other tests' loops if it outlived the module.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
