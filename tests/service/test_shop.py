"""The example shop, built on an export and driven in a browser."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect
from service.visitor import answer, pass_opening, press

from reticent.service.site import MODEL, site_files, write_site

PROJECT = Path(__file__).parents[2]
TOOLS = PROJECT / "node_modules"


@pytest.fixture
def shop(model, tmp_path):
    """Its files, as `npm run build` leaves them."""
    if not (TOOLS / "react").exists():
        pytest.skip("run `npm install` at the top of the repository to build the example shop")
    made = shutil.ignore_patterns("node_modules", "site")
    folder = shutil.copytree(PROJECT / "examples/shop", tmp_path / "shop", ignore=made)
    write_site(site_files(model), folder / "public/site")
    (folder / "node_modules").mkdir()
    (folder / "node_modules/reticent").symlink_to(folder / "public/site")
    paths = {"NODE_PATH": str(TOOLS), "PATH": f"{TOOLS / '.bin'}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        ["npm", "run", "--silent", "build"], cwd=folder, env=os.environ | paths, check=True
    )
    files = (path for path in (folder / "public").rglob("*") if path.is_file())
    return {path.relative_to(folder / "public").as_posix(): path.read_bytes() for path in files}


def expect_row(page, session):
    row = page.get_by_role("region", name="For you").get_by_role("link")
    expect(row).to_have_text([pick.title for pick in session.recommend(6)])


@pytest.mark.slow
def test_the_row_keeps_learning_and_no_request_carries_a_taste(page, host, shop, model, trained):
    address = host(shop)
    requests = []
    page.context.on("request", lambda request: requests.append(request))
    page.context.on("page", lambda tab: tab.on("websocket", requests.append))
    page.on("websocket", requests.append)
    page.goto(address)
    expect_row(page, model.start())

    page.get_by_role("link", name="Find your favourites").click()
    session = answer(pass_opening(page), model.start(), "like", "dislike")
    page.get_by_role("link", name="Reel & Page").click()
    expect_row(page, session)

    before = [pick.item for pick in session.recommend(6)]
    taken = [*before, *session.answers]
    [product] = model.start().recommend(1, taken, categories=["crime"])
    page.get_by_role("region", name="crime").get_by_role("link", name=product.title).click()
    expect_row(page, session.observe({product.item: "view"}))
    press(page, "Buy")
    session = session.observe({product.item: "purchase"})
    assert [pick.item for pick in session.recommend(6)] != before
    expect_row(page, session)
    assert page.evaluate("localStorage.length") == 0

    page.get_by_role("link", name="Your taste").click()
    expect(page.get_by_role("listitem")).to_contain_text([f"{product.title}: purchase"])
    page.get_by_label("Remember my taste on this device").check()
    page.close()

    newer = trained(method="treemulti")
    with page.context.new_page() as later:
        later.route(f"**/{MODEL}", lambda route: route.fulfill(body=site_files(newer)[MODEL]))
        later.goto(address)
        expect_row(later, newer.resume(session.to_json()))
        later.get_by_role("link", name="Your taste").click()
        press(later, "Erase it")
        later.get_by_role("link", name="Find your favourites").click()
        expect(later.locator("#heading")).to_have_text("What are you into?")
        assert later.evaluate("localStorage.length + sessionStorage.length") == 0

    # Every request is one that any visitor makes, for a file that is the same for all of them.
    same_for_all = {"", "shop.js", "shop.css", "site/", "site/model.bin"}
    same_for_all |= {"site/style.css", "site/theme.css"}
    assert {request.url.removeprefix(f"{address}/") for request in requests} == same_for_all
    assert {(request.method, request.post_data) for request in requests} == {("GET", None)}
    assert {request.headers.get("referer", "") for request in requests} <= {"", f"{address}/"}
    assert page.context.cookies() == []
