"""Every command that writes, when the disk fills up or the user stops it."""

import os
import resource
import signal
from pathlib import Path

import pytest

COMMANDS = {
    "train": "train {shop} --method popular -o out",
    "evaluate": "evaluate {shop} --methods popular --questions 1 -o out",
    "hammocks": "hammocks {shop} --widths 2 -o out",
    "audit": "audit {shop} --attacks reidentification -o out",
    "audit's risks": "audit {shop} --attacks reidentification --risks out",
    "protect": "protect {shop} --max-unique 1 --seed 10 -o new.parquet --key key.csv",
    "export": "export {shop}/model.reticent --allow-exact -o site",
    "demo": "demo -o demo",
    "stats": "stats {shop} --count --ledger new.sqlite",
}


@pytest.fixture(params=COMMANDS)
def run_with(request, cli, shop, tmp_path, monkeypatch):
    """Run a command, with a mishap as soon as it begins a file. It must change no file."""
    monkeypatch.chdir(tmp_path)
    Path("out").write_text("from an earlier run")
    touch = Path.touch

    def run(mishap):
        monkeypatch.setattr(Path, "touch", lambda *a, **k: (touch(*a, **k), mishap()))
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        try:
            ended = cli(*(word.format(shop=shop) for word in COMMANDS[request.param].split()))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["out"]
        assert Path("out").read_text() == "from an earlier run"
        return ended

    return run


@pytest.mark.slow
def test_a_full_disk(run_with):
    def leave_40_bytes():
        resource.setrlimit(
            resource.RLIMIT_FSIZE, (40, resource.getrlimit(resource.RLIMIT_FSIZE)[1])
        )

    run = run_with(leave_40_bytes)
    assert run.status == 2
    assert run.err.splitlines()[-1].startswith("Error: Can't ")


@pytest.mark.slow
def test_ctrl_c(run_with):
    run = run_with(lambda: os.kill(os.getpid(), signal.SIGINT))
    assert run.status == 130
    assert "Error" not in run.err


def test_an_unwritable_folder_is_refused_before_the_data_is_read(cli, tmp_path, monkeypatch):
    def refuse(**_):  # permissions would not stop root
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("reticent.files.TemporaryFile", refuse)
    run = cli("train", "no such data.csv", "-o", tmp_path / "model.reticent")
    assert f"Can't write {tmp_path / 'model.reticent'}: Permission denied" in run.err
