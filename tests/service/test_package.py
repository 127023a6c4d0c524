"""The package as an app gets it: installed by npm, in a worker, and as a custom element."""

import json
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest
from playwright.sync_api import expect
from service.visitor import answer, expect_picks, pass_opening, press, share

import reticent
from reticent.service import site
from reticent.service.site import ENGINE, MODEL, PACKAGE, site_files, write_site

SOURCE = Path(site.__file__).with_name("static")
EXAMPLE = """model.start({ favourites: [model.search("orbitl com")[0].item] })
  .observe({ 34: 5 }).recommend(10).map(({ item }) => item)"""
OPEN = """
import { readFileSync } from "node:fs";
import { load, Profile, ReticentError } from "./reticent.js";
const model = await load(readFileSync("model.bin"));
"""


@pytest.fixture
def example(model):
    return [pick.item for pick in model.start(favourites=["1"]).observe({"34": 5}).recommend(10)]


@pytest.fixture
def exported(model, tmp_path):
    write_site(site_files(model), tmp_path)
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize("is_export", [True, False])
def test_it_installs_from_npm_pack(node, exported, example, tmp_path_factory, is_export):
    app = tmp_path_factory.mktemp("app")
    (app / PACKAGE).write_text("{}")
    shutil.copy(exported / MODEL, app)
    npm = [shutil.which("npm") or pytest.skip("there is no npm on PATH"), "--offline", "--silent"]
    packed = subprocess.check_output([*npm, "pack", exported if is_export else SOURCE], cwd=app)
    subprocess.run([*npm, "install", packed.strip()], cwd=app, check=True)
    script = OPEN.replace("./reticent.js", "reticent") + f"console.log(JSON.stringify({EXAMPLE}))"
    assert node(script, folder=app) == example
    assert (app / "node_modules/reticent/reticent.d.ts").exists()


def test_its_version_is_pythons():
    assert json.loads((SOURCE / PACKAGE).read_text())["version"] == version("reticent")


def test_the_one_file_runs_in_a_worker(page, host, model, example):
    files = site_files(model)
    worker = f"""import {{ load }} from "./{ENGINE}";
      const model = await load("{MODEL}");
      postMessage({EXAMPLE});"""
    alone = {ENGINE: files[ENGINE], MODEL: files[MODEL], "worker.js": worker.encode()}
    page.goto(host(alone | {"index.html": b""}))
    ask = """new Promise((onmessage, onerror) => Object.assign(
      new Worker("worker.js", { type: "module" }), { onmessage, onerror })).then((it) => it.data)"""
    assert page.evaluate(ask) == example


def test_a_mistake_is_told_its_cause(node, exported):
    mistakes = {
        "load(new Uint8Array(20))": "not a whole model.bin",
        'load("model.bin")': "give its bytes",
        'model.start({ favorites: ["1"] })': 'no option "favorites"',
        'model.start({ favourites: "1" })': "Give a list of item ids",
        'model.start({ categories: ["horor"] })': 'no category "horor"',
        'model.start({ categories: ["horror"], avoid: ["Horror"] })': "both picked and avoided",
        'model.start({ available: ["gone"] })': "None of the available",
        'model.start().answer({ gone: "like" })': 'no item "gone"',
        "model.start().answer({ 1: 9 })": "a rating from 1 to 5",
        'model.start().observe({ 1: "constructor" })': "a kind of event",
        'model.start().observe(["1"])': "by item id",
        "model.start().recommend(-1)": "whole number",
        "model.start().recommend(1, { variety: 2 })": "from 0 to 1",
        'model.resume("[]")': "not a session",
    }
    attempts = ", ".join(f"async () => {call}" for call in mistakes)
    script = f"""const cause = (error) => error instanceof ReticentError && error.message;
      const causes = await Promise.all([{attempts}].map((it) => it().catch(cause)));
      console.log(JSON.stringify(causes));"""
    for message, cause in zip(node(OPEN + script), mistakes.values(), strict=True):
        assert cause in message


PROFILE = """
const stored = new Map();
const storage = {
  getItem: (key) => stored.get(key) ?? null,
  setItem: (key, text) => stored.set(key, text),
  removeItem: (key) => stored.delete(key),
};
const newer = await load(readFileSync("newer.bin"));
const reopened = () => new Profile(newer, { storage }).session.known;
const profile = new Profile(model, { storage });
const seen = {};
profile.observe({ 1: "view", 2: "purchase", 384: 5 });
seen.unasked = [stored.size, Object.keys(profile.session.known).length];
profile.keep(true);
seen.kept = reopened();
new Profile(newer, { storage }).erase();
profile.observe({ 3: "view" });
seen.erased = [stored.size, profile.session.known];
profile.keep(true);
const now = Date.now();
for (const days of [179, 181]) {
  Date.now = () => now + days * 86_400_000;
  seen[days] = [reopened(), stored.size];
}
console.log(JSON.stringify(seen));
"""


def test_a_profile_lasts_with_consent_alone_and_outlives_its_model(node, exported, tmp_path):
    rows = (f"{user},{item},{1 + user * item % 5}" for user in range(40) for item in range(1, 21))
    (ratings := tmp_path / "ratings.csv").write_text("\n".join(["user,item,rating", *rows]))
    newer = reticent.train(reticent.read(ratings), method="treemean", questions=1)
    (exported / "newer.bin").write_bytes(site_files(newer)[MODEL])
    assert node(OPEN + PROFILE) == {
        "unasked": [0, 3],
        "kept": {"1": "view", "2": "purchase"},
        "erased": [0, {"3": "view"}],
        "179": [{"3": "view"}, 1],
        "181": [{}, 0],
    }


HOST_PAGE = b"""<!doctype html><meta charset="utf-8">
<style>button { display: none } reticent-interview { --accent: rgb(1, 2, 3) }</style>
<script type="module" src="site/element.js"></script>
<script>addEventListener("reticent:outcome", ({ detail }) => (window.heard = detail))</script>
<reticent-interview src="site" share></reticent-interview>"""


def test_the_element_interviews_inside_another_page(page, host, model):
    files = {f"site/{name}": content for name, content in site_files(model).items()}
    page.goto(shop := host(files | {"index.html": HOST_PAGE}))
    expect(page.locator("#promise")).to_contain_text("own scripts can read your answers")
    session = answer(pass_opening(page), model.start(), "like", "dislike")
    expect(page.locator("#stop")).to_have_css("color", "rgb(1, 2, 3)")
    page.evaluate("document.body.append(document.querySelector('reticent-interview'))")
    expect_picks(page, session)
    press(page, "Finish")
    assert page.evaluate("window.heard") is None
    share(page, shop)
    assert page.evaluate("heard.answers") == session.answers
