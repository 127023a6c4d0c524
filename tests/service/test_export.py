import gzip
import json
import re
from functools import partial

import pytest
import safetensors.numpy
from fastapi.testclient import TestClient
from service.visitor import with_catalogue, with_guarantee

import reticent
from reticent.interview.model import parts_of
from reticent.service import create_app
from reticent.service.notices import page_notices
from reticent.service.site import INDEX, MODEL, site_files


@pytest.fixture
def export(cli):
    return partial(cli, "export", "--allow-exact")


def contents(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_export_writes_the_page_that_is_served(export, model, model_file, tmp_path):
    run = export(model_file, "-o", tmp_path / "a/site", "--json")
    files, client = (
        contents(tmp_path / "a/site"),
        TestClient(create_app(model_file, allow_exact=True)),
    )
    assert (run.json["id"], sorted(run.json["files"])) == (model.id, sorted(files))
    for name, content in files.items():
        assert client.get(f"/{name.removesuffix('index.html')}").content == content
        assert not re.search(rb"https?://(?!www.w3.org/2000/svg)", content)


@pytest.mark.parametrize(
    ("method", "predictor"), [("mixture", "target_loadings"), ("treemulti", "exposures")]
)
def test_no_exposure_leaves_the_predictors_out(export, trained, tmp_path, method, predictor):
    model, site = trained(method=method), tmp_path / "site"
    model.save(path := tmp_path / "model.reticent")
    traces = [parts_of(model).interviewer.arrays()[predictor].tobytes(), b"gender"]
    assert export(path, "-o", site).status == 0
    assert all(trace in contents(site)[MODEL] for trace in traces)

    assert export(path, "-o", site, "--no-exposure").status == 0
    files = contents(site)
    assert not any(trace in content for trace in traces for content in files.values())
    names = " ".join(safetensors.numpy.load(files[MODEL]))
    assert not re.search("target|exposure|deviation", names)
    assert (
        TestClient(create_app(model, exposure=False, allow_exact=True)).get(f"/{MODEL}").content
        == files[MODEL]
    )


def test_addresses_of_pictures_are_left_out_unless_asked_for(model):
    illustrated = with_catalogue(model, pictures=["https://img.example/a"] * len(model.items))
    assert b"img.example" not in site_files(illustrated)[MODEL]
    assert b"img.example" in site_files(illustrated, pictures=True)[MODEL]


def test_export_does_not_overwrite_another_site(export, model_file, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    run = export(model_file, "-o", tmp_path)
    assert (run.status, contents(tmp_path)) == (2, {"index.html": b"mine"})
    assert "not from an earlier export" in run.err


def test_export_keeps_a_sites_own_package_file(export, model_file, tmp_path):
    assert export(model_file, "-o", tmp_path).status == 0
    (tmp_path / "reticent.js").unlink()
    (tmp_path / "package.json").write_text("mine")
    assert export(model_file, "-o", tmp_path).status == 2
    assert (tmp_path / "package.json").read_text() == "mine"


@pytest.mark.parametrize("name", ["ratings.csv", "keys/key.csv", "ledger.sqlite", "u.data"])
def test_a_folder_with_private_files_is_never_suggested(export, model_file, tmp_path, name):
    (tmp_path / "logo.png").touch()
    run = export(model_file, "-o", tmp_path)
    assert ("http.server" in run.out, "WARNING" in run.err) == (True, False)
    (tmp_path / "keys").mkdir()
    (tmp_path / name).touch()
    run = export(model_file, "-o", tmp_path)
    assert (run.status, "http.server" in run.out) == (0, False)
    assert f"DO NOT SERVE OR UPLOAD THIS FOLDER. It also holds {name!r}." in run.err
    assert export(model_file, "-o", tmp_path, "--json").json["private_files"] == [name]


def test_export_says_what_visitors_get(export, model_file, tmp_path):
    told = export(model_file, "-o", tmp_path).err
    assert "It is exact" in told
    assert "predictors of 'gender', 'age'" in told
    told = export(model_file, "-o", tmp_path, "--no-exposure").err
    assert ("It is exact" in told, "predictors" in told) == (True, False)


def test_a_guarantee_is_shown_to_operators_and_visitors(model):
    private = with_guarantee(model)
    notice = page_notices(private, exposure=False, wording=None)[0]
    assert ("ε = 4 and δ = 1e-06" in notice, "exact" in notice) == (True, False)
    assert "(ε = 4, δ = 1e-06)" in site_files(private)[INDEX].decode()
    assert b'id="guarantee"' not in site_files(model)[INDEX]


def test_a_fixed_list_does_not_export(export, trained, tmp_path):
    trained(method="popular").save(path := tmp_path / "list.reticent")
    run = export(path, "-o", tmp_path / "site")
    assert run.status == 2
    assert "'popular' does not run in a browser" in run.err


@pytest.mark.parametrize(
    ("flag", "content", "cause"),
    [
        ("--wording", "{", "must be a JSON object"),
        ("--wording", '{"labels": {"gender": {"F": "a woman"}}}', "'labels' has another shape"),
        ("--wording", json.dumps({"titel": "Hi"}), "'titel' is not a phrase"),
        ("--wording", json.dumps({"title": {}}), "must be text"),
        ("--wording", json.dumps({"share": "To {shop}"}), "has no {shop} to fill in"),
        ("--wording", json.dumps({"language": "German"}), "must be a language tag"),
        ("--wording", json.dumps({"direction": "left"}), "must be ltr or rtl"),
        ("--wording", json.dumps({"labels": {"gendr": "Sex"}}), "names 'gendr', which the model"),
        ("--wording", json.dumps({"labels": {"gender=W": "Frau"}}), "It has: 'gender', 'age'"),
        ("--wording", json.dumps({"units": {"age": "Jahre"}}), "needs a {value}"),
        ("--wording", json.dumps({"categories": {"horor": "Grusel"}}), "names 'horor'"),
        ("--theme", "é", "Save it as UTF-8"),
        ("--theme", None, "No such file"),
        ("--available", "x\ny\n", "None of the available items"),
    ],
)
def test_a_bad_file_is_refused_before_writing(export, model_file, tmp_path, flag, content, cause):
    given = tmp_path / "given.txt"
    if content:
        given.write_text(content, "latin-1")
    run = export(model_file, "-o", tmp_path / "site", flag, given)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert cause in run.err
    assert not (tmp_path / "site").exists()


@pytest.mark.slow
def test_movielens_1m_is_under_2_mb_gzipped(real_data):
    files = site_files(reticent.train(reticent.read(real_data / "ml-1m")))
    assert sum(len(gzip.compress(content)) for content in files.values()) < 2e6
