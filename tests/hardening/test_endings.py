"""How the program ends when the fault is not in its input."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import reticent
from reticent.cli.data_options import DataOptions
from reticent.extras import require_extra

PROGRAM = [sys.executable, "-m", "reticent"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_removes_the_scratch_copy_of_the_ratings(tmp_path, number):
    ratings, scratch = tmp_path / "ratings.csv", tmp_path / "scratch"
    ratings.write_text("".join(f"{row % 999},{row % 1000},3\n" for row in range(500_000)))
    scratch.mkdir()
    with subprocess.Popen(
        [*PROGRAM, "train", ratings, "-o", tmp_path / "model"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        while not any(scratch.glob("*/*")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert sorted(tmp_path.rglob("*")) == [ratings, scratch]


def test_an_interrupt_that_a_library_disguises(cli, shop, monkeypatch):
    def read(_):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("initialization failed") from None

    monkeypatch.setattr(DataOptions, "read", read)
    assert cli("train", shop, "-o", shop / "never").status == 130


def test_an_interrupt_that_lands_in_a_destructor(cli, shop, monkeypatch):
    class Unlucky:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def read(_):
        Unlucky()
        for _ in range(500):
            time.sleep(0.01)
        sys.exit(0)

    monkeypatch.setattr(DataOptions, "read", read)
    assert cli("train", shop, "-o", shop / "never").status == 130


def test_no_memory(cli, shop, monkeypatch):
    monkeypatch.setattr(DataOptions, "read", lambda _: bytes(2**60))
    run = cli("train", shop, "-o", shop / "never")
    assert run.status == 2
    assert "not enough memory" in run.err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.slow
def test_results_sent_to_a_full_disk(shop, flags):
    with Path("/dev/full").open("w") as full:
        command = [*PROGRAM, "inspect", shop, *flags]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 2
    assert run.stderr.endswith("Error: No space left on device.\n")


def test_a_missing_extra_names_its_packages_for_this_python():
    with pytest.raises(reticent.ReticentError, match="uv sync --extra dask") as error:
        require_extra("dask", "a_module_that_is_missing")
    *install, package = shlex.split(str(error.value).splitlines()[1])
    assert install == [sys.executable, "-m", "pip", "install"]
    assert package.startswith("distributed>=")
