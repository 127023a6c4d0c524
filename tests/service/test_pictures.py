"""From the items file to the pictures' host, which is told no more than the page says."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect
from service.visitor import expect_picks, mark, pass_opening

import reticent

PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="3" height="4"/>'


@pytest.mark.slow
def test_pictures_load_only_where_the_operator_opts_in(cli, page, host, data, wall, tmp_path):
    broken = wall.start().questions[0]
    album = host({f"{item}.svg": PICTURE for item in data.items if item != broken})
    columns = {**data.item_columns, "image_url": [f"{album}/{item}.svg" for item in data.items]}
    model = reticent.train(replace(data, item_columns=columns), per_screen=12)
    model.save(path := tmp_path / "shop.reticent")
    asked = []
    page.on("request", lambda request: request.url.startswith(album) and asked.append(request))

    def open_export(*flags):
        site = tmp_path / "site"
        names = cli("export", path, "--allow-exact", "-o", site, "--json", *flags).json["files"]
        page.goto(host({name: (site / name).read_bytes() for name in names}))
        expect_picks(page, model.start())

    open_export()
    expect(pass_opening(page).locator("img")).to_have_count(0)
    assert asked == []

    open_export("--pictures")
    expect(page.locator("#promise")).to_contain_text("host sees which items")
    page.locator("#search").fill("the")
    expect(page.locator("#found button")).to_have_count(6)
    page.locator("#search").clear()
    session = model.start()
    assert broken in session.questions
    expect(pass_opening(page).locator(".tile img")).to_have_count(11)
    expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", 3)
    mark(page, {broken: "like"})
    later = session.answer({broken: "like"})
    expect_picks(page, later)

    shown = {*session.questions, *(pick.item for it in (session, later) for pick in it.recommend())}
    assert {request.url for request in asked} <= {f"{album}/{item}.svg" for item in shown}
    assert not any(request.headers.get("referer") for request in asked)
    page.close()
