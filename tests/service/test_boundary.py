"""Nothing about one person leaves by default."""

import shlex
import stat
from dataclasses import replace

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from service.visitor import with_catalogue

import reticent
from reticent.demo import DemoFolder
from reticent.interview.model import parts_of
from reticent.interview.retraining import private_command, train_command
from reticent.service import create_app

RARE = "0-order/1234-test-kit"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The demo's files, and an id that one user rated and the items file lacks."""
    folder = tmp_path_factory.mktemp("shop")
    DemoFolder(folder).fill()
    with (folder / "ratings.csv").open("a") as ratings:
        ratings.write(f"7,{RARE},5,1704067200\n")
    with (folder / "items.csv").open("a") as items:
        items.write("new-arrival,,horror,films\n")
    return folder


@pytest.mark.parametrize("command", [["serve", "--port", 0], ["export", "-o", "site"]], ids=str)
def test_an_exact_model_is_refused(cli, model_file, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    run = cli(*command, model_file)
    assert (run.status, run.out) == (2, "")
    assert "  reticent train DATA --questions 5 --epsilon 8 -o private.reticent\n" in run.err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("page", [True, False])
def test_create_app_refuses_it_too(model, model_file, page):
    for given in model, model_file:
        with pytest.raises(reticent.ReticentError, match="allow_exact=True"):
            create_app(given, page=page)


@pytest.mark.slow
def test_the_printed_command_makes_the_same_interview_private(cli, shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [shop / "ratings.csv", "--users", shop / "users.csv", "--items", shop / "items.csv"]
    flags = "--per-screen 2 --questions 10 --answers stars --attributes gender --half-life 90"
    flags += " --sensitive genre=horror --category-column genre --stop-early 0.01 --no-holdout"
    assert cli("train", *files, *flags.split(), "-o", "exact").status == 0
    printed = cli("export", "exact", "-o", "site").err.splitlines()[1]
    _, verb, _, *rest = shlex.split(printed)
    assert cli(verb, *files, *rest, "--no-holdout").status == 0
    assert cli("export", "private.reticent", "-o", "site").status == 0
    assert RARE.encode() not in (tmp_path / "site/model.bin").read_bytes()

    exact = parts_of(reticent.load("exact")).settings
    private = parts_of(reticent.load("private.reticent")).settings
    assert private.stored() == exact.stored() | {"epsilon": 8}
    assert stat.S_IMODE((tmp_path / "exact").stat().st_mode) == 0o600
    (tmp_path / "ordinary").touch()
    assert (tmp_path / "private.reticent").stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_a_command_keeps_the_method_and_takes_changes(trained):
    parts = parts_of(trained(method="treemulti"))
    assert private_command(parts, 0.5) == (
        "reticent train DATA --method treemulti --epsilon 0.5 -o private.reticent"
    )
    assert train_command(parts, "m", protect=("home town",), max_auc=0.6) == (
        "reticent train DATA --method treemulti --protect 'home town' --max-auc 0.6 -o m"
    )


def test_an_exact_model_does_not_inherit_an_open_mode(model, tmp_path):
    path = tmp_path / "model.reticent"
    path.touch()
    path.chmod(0o644)
    model.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_without_the_page_there_is_no_model_to_download(model):
    client = TestClient(create_app(model, page=False, allow_exact=True))
    assert {client.get(path).status_code for path in ["/", "/model.bin", "/page/main.js"]} == {404}
    assert client.post("/v1/step", json={}).json()["questions"]


@pytest.mark.parametrize("method", ["mixture", "treemulti", "popular"])
def test_a_rare_id_is_never_named_or_confirmed(shop, tmp_path, method):
    data = reticent.read(shop / "ratings.csv", items=shop / "items.csv")
    data = data.take_users(data.users.rows(map(str, range(1, 200))))
    if method == "treemulti":  # with no items file, taste clusters are named by ids
        data = replace(data, titles=data.items.ids, item_columns={}, listed=None)
    reticent.train(data, method=method, questions=2).save(tmp_path / "model")
    marked = reticent.load(tmp_path / "model")
    assert marked.search("test kit")[0].item == RARE
    popular = marked.start().questions[0]

    for model in marked, with_catalogue(marked, rare=None):  # as in a file that does not mark them
        client = TestClient(create_app(model, allow_exact=True))
        everything = {"n": 1000, "variety": 1, "reasons": True, "answers": {popular: "like"}}
        replies = [
            client.post("/v1/step", json=everything),
            client.post("/v1/step", json={"answers": {"absent": "like"}}),
            client.post("/v1/step", json={"categories": ["absent"]}),
            client.post("/v1/step", json={"available": ["absent"]}),
            client.post("/v1/search", json={"text": "test kit"}),
            *map(client.get, ["/", "/model.bin", "/v1/categories", "/openapi.json"]),
        ]
        assert not any(b"test-kit" in reply.content for reply in replies)
        picks = [pick["item"] for pick in replies[0].json()["recommendations"]]
        assert len(picks) > 100
        assert all(picks)
        if model is marked and data.listed is not None:
            assert "new-arrival" in picks
        assert client.post("/v1/step", json={"favourites": [RARE]}).status_code == 422
        assert client.post("/v1/step", json={"known": {RARE: 5}}).json()["ignored"] == [RARE]


def test_a_draft_is_not_shown_until_it_is_published(data, model, tmp_path):
    def served(status):
        items = pd.DataFrame({"item": data.items.ids, "title": data.titles, "status": "active"})
        items = items.assign(brand="Acme", link="/shop")
        items.loc[len(items)] = ["next", "Zeppelin", status, "zeppelin works", "/zeppelin"]
        model.update(items).update(items[:-1] if status == "draft" else items).save(tmp_path / "m")
        client = TestClient(create_app(tmp_path / "m", allow_exact=True))
        step = client.post("/v1/step", json={"known": {"next": 5}, "reasons": True})
        assert step.json()["ignored"] == []
        return (step.content + client.get("/model.bin").content).lower()

    assert b"zeppelin" not in served("draft")
    assert b"zeppelin" in served("archived")


def test_a_draft_in_training_is_not_exported(data, cli, tmp_path):
    status = ["private", *["publish"] * (len(data.items) - 1)]
    data = replace(data, titles=["Zeppelin", *data.titles[1:]], item_columns={"status": status})
    model = reticent.train(data, questions=1, attributes=[], available=data.items.ids[1:])
    model.save(tmp_path / "model")
    assert cli("export", tmp_path / "model", "-o", tmp_path / "site", "--allow-exact").status == 0
    assert b"Zeppelin" not in (tmp_path / "site/model.bin").read_bytes()
    assert model.title(data.items[0]) == "Zeppelin"
