import functools
import hashlib
import inspect
import io
import threading
import zipfile
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from reading.samples import CLEAN
from typer.main import get_command

import reticent
from reticent.cli.app import build_app, main
from reticent.cli.data_options import DataOptions
from reticent.reading import fetch


def test_inspect_as_json(cli, write):
    run = cli("inspect", write(CLEAN), "--scale", 0, 5, "--like-above", 3.3, "--json")
    expected = {"ratings": 5, "users": 3, "items": 3, "scale": [0, 5], "mean": 3, "like_above": 3.3}
    assert {key: run.json[key] for key in expected} == expected


def test_inspect_prints_each_note_once_and_text_as_text(cli, write):
    users = write("user,team\nann,[bold]x\nbob,[bold]x\ncy,\x1b[2J\n", "users.csv")
    run = cli("inspect", write(CLEAN + "cy,Amélie,1,1\n"), "--users", users)
    assert "5 ratings by 3 users on 3 items" in run.out
    assert "[bold]x (2), \\x1b[2J (1)" in run.out
    assert (run.out + run.err).count("the latest wins: 1.") == 1


def test_bad_input_ends_with_status_2(cli, write):
    run = cli("inspect", write(CLEAN + "cy,Up,five,1\n"))
    assert (run.status, run.out) == (2, "")
    assert "line 7" in run.err


def test_flags_arguments_and_docs_share_their_names():
    names = list(inspect.signature(reticent.read).parameters)
    flags = get_command(build_app()).commands["inspect"].params
    assert {flag.name for flag in flags} == {*names, "json", "category_column", "variant_column"}
    with pytest.raises(TypeError, match="user_colum"):
        reticent.read("ratings.csv", user_colum="who")
    page = (Path(__file__).parents[2] / "docs" / "inputs.md").read_text("utf-8")
    assert [name for name in names[1:] if f"--{name.replace('_', '-')}" not in page] == []


def test_paths_hold_what_is_read_inside_a_folder(write, tmp_path):
    inside = [write(CLEAN, "shop/ratings.csv"), write("", "shop/users.csv")]
    write("", "shop/report.html")
    source = DataOptions([str(tmp_path / "shop"), "postgresql://db/shop"], items="items.csv")
    assert source.paths == [*inside, Path("items.csv")]


@pytest.fixture
def mirror(tmp_path):
    """A server on loopback with a stand-in for ml-100k.zip."""
    with zipfile.ZipFile(tmp_path / "ml-100k.zip", "w") as archive:
        archive.writestr("ml-100k/u.data", "1\t1\t5\t881250949\n2\t1\t3\t881250950\n")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def run_fetch(cli, mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda name, *flags: cli(
        "fetch", name, "--mirror", mirror, "-o", tmp_path / "out", *flags
    )


def test_fetch_saves_a_zip_that_can_be_read(run_fetch, tmp_path, monkeypatch):
    digest = hashlib.sha256((tmp_path / "ml-100k.zip").read_bytes()).hexdigest()
    monkeypatch.setitem(fetch.SHA256, "ml-100k", digest)
    assert "GroupLens" in run_fetch("ml-100k").out
    again = run_fetch("ml-100k", "--json").json
    assert not again["downloaded"]
    for given in (again["path"], tmp_path / "out"):
        assert len(reticent.read(given).ratings) == 2


@pytest.mark.parametrize(("name", "cause"), [("ml-100k", "SHA-256"), ("ml-1m", "status 404")])
def test_a_failed_fetch_keeps_nothing(run_fetch, tmp_path, name, cause):
    run = run_fetch(name)
    assert run.status == 2
    assert cause in run.err
    assert "--mirror" in run.err
    assert not list((tmp_path / "out").iterdir())


def test_fetch_overwrites_nothing_and_knows_its_names(run_fetch, write):
    mine = write("mine", "out/ml-100k.zip")
    assert "other contents" in run_fetch("ml-100k").err
    assert mine.read_text() == "mine"
    assert "'ml-100k', 'ml-1m'" in run_fetch("netflix").err


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_that_the_terminal_cannot_encode(write, monkeypatch, encoding):
    users = write("user,team\nann,ε\nbob,ε\ncy,Я\n", "users.csv")
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written := io.BytesIO(), encoding))
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", str(write(CLEAN)), "--users", str(users)])
    assert b"epsilon (2), \\u042f (1)" in written.getvalue()
