"""No answer is given or shared by a press that was meant for another screen."""

import pytest
from playwright.sync_api import expect
from service.visitor import framing, pass_opening, press

from reticent.service.site import site_files

REAL_TIME = True
pytestmark = pytest.mark.slow


def centre(locator):
    locator.hover()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_double_click_answers_once(visit, model):
    page = visit(model)
    page.get_by_role("button", name="Like", exact=True).dblclick()
    expect(page.locator("#answers li")).to_have_count(1)


def test_a_held_key_answers_once(visit, model):
    page = visit(model)
    like = page.get_by_role("button", name="Like", exact=True)
    like.hover()
    like.focus()
    for _ in range(4):
        page.keyboard.down("Enter")
        like.hover()  # waits until the page takes presses again
    page.keyboard.up("Enter")
    expect(page.locator("#answers li")).to_have_count(1)


@pytest.mark.parametrize("width", [820, 1280])
def test_no_run_of_clicks_in_one_place_shares(page, host, trained, width):
    page.set_viewport_size({"width": width + 40, "height": 900})
    page.goto(host({"index.html": framing(host(site_files(trained(questions=1))), width)}))
    page.evaluate("addEventListener('message', () => (window.shared = true))")
    frame = pass_opening(page.frames[1])
    skip = centre(frame.get_by_role("button", name="Skip", exact=True))
    page.mouse.dblclick(*skip)
    for place in [centre(frame.locator("#share")), skip]:
        for _ in range(3):
            page.mouse.click(*place)
    expect(frame.locator("#share")).to_be_visible()
    assert page.evaluate("window.shared") is None

    frame.locator("#agree").check()
    press(frame, "Back")
    press(frame, "Skip")
    expect(frame.locator("#share")).to_be_disabled()
