"""A kernel runs whatever state its cache is in."""

import errno
import runpy

import pytest

SOURCE = """
from reticent.compiled import kernel

@kernel
def double(number):
    return 2 * number
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call the kernel as a new process would, and say whether it came from the cache."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)

    def run():
        double = runpy.run_path(tmp_path / "doubling.py", run_name=__name__)["double"]
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    return run


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept_bytes", [0, 30])
def test_a_truncated_cache_is_mended(run, tmp_path, pattern, kept_bytes):
    assert not run()
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert not run()
    assert run()


def test_a_cache_that_cannot_be_written_is_done_without(run, tmp_path):
    run()
    (index,) = tmp_path.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert not run()


def test_a_full_disk_is_done_without(run, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr("os.replace", fail)
        assert not run()
    assert not run()
    assert run()
