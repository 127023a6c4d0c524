import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from service.visitor import answer, framing, pass_opening, press, share, unfold

from reticent.service.site import site_files

pytestmark = pytest.mark.slow

LISTEN = """
window.heard = [];
onmessage = ({ origin, data }) => heard.push({ origin, data });
"""


def heard(frame):
    """All that was sent so far, since one window's messages arrive in order."""
    frame.wait_for_function("heard.at(-1)?.data === 'end'")
    return frame.evaluate("heard.slice(0, -1)")


def end_messages(frame):
    frame.evaluate("for (const to of new Set([parent, top])) to.postMessage('end', '*')")


@pytest.fixture
def interview(page, host, model):
    page.add_init_script(LISTEN)
    return host(site_files(model))


def test_only_the_named_site_gets_the_outcome_and_only_on_the_button(page, host, interview, model):
    shop = host({"index.html": framing(interview)})
    page.goto(host({"index.html": framing(shop)}))
    outer, middle, frame = page.frames
    expect(pass_opening(frame).get_by_text("the site sees what you skipped")).to_be_visible()
    session = answer(frame, model.start(), "like", "skip", "dislike", "like", "unknown")
    end_messages(frame)
    assert heard(middle) == heard(outer) == []

    for listener in (outer, middle):
        listener.evaluate("heard.length = 0")
    share(frame, shop)
    end_messages(frame)
    outcome = {
        "type": "reticent:outcome",
        "model": model.id,
        "categories": [],
        "favourites": [],
        "answers": session.answers,
        "screens": [[item] for item in session.answers],
        "vector": pytest.approx(session.vector.tolist(), abs=1e-5),
    }
    assert heard(middle) == [{"origin": interview, "data": outcome}]
    assert heard(outer) == []
    expect(frame.locator("#stage").get_by_role("button")).to_have_count(0)
    unfold(unfold(frame), "#erasing")
    expect(frame.locator("#erasing")).to_contain_text(f"{shop[7:]} keeps the copy that you shared")


def test_what_was_shared_with_one_site_is_not_shown_as_shared_with_another(page, host, interview):
    shop, other = (host({"index.html": framing(interview)}) for _ in range(2))
    page.goto(shop)
    for name in ["Like", "Finish"]:
        press(pass_opening(page.frames[1]), name)
    share(page.frames[1], shop)
    for address, heading in [(other, "What are you into?"), (shop, "Shared with")]:
        page.goto(address)
        expect(page.frames[1].locator("#heading")).to_contain_text(heading)


def test_a_site_can_embed_its_own_copy(page, host, model):
    page.add_init_script(LISTEN)
    site = host(site_files(model) | {"welcome.html": framing("index.html")})
    page.goto(f"{site}/welcome.html")
    frame = page.frames[1]
    session = answer(pass_opening(frame), model.start(), "like")
    press(frame, "Finish")
    share(frame, site)
    end_messages(frame)
    assert [message["data"]["answers"] for message in heard(page)] == [session.answers]


def test_the_documented_listener_ignores_a_message_from_elsewhere(page, host, interview, model):
    manual = (Path(__file__).parents[2] / "docs/serving.md").read_text("utf-8")
    snippet = re.search(r"```html(.*?)```", manual, re.DOTALL)[1]
    snippet = snippet.replace("https://welcome.shop.example", interview)
    shop = host({"index.html": snippet.encode() + framing(host({"index.html": b""}))})
    page.goto(shop)
    _, frame, stranger = page.frames
    with page.expect_console_message(lambda line: line.type == "log") as logging:
        stranger.evaluate("parent.postMessage({type: 'reticent:outcome', answers: {}}, '*')")
        session = answer(pass_opening(frame), model.start(), "like")
        press(frame, "Finish")
        share(frame, shop)
    assert logging.value.args[0].json_value() == session.answers


def test_an_embedder_with_no_origin_is_offered_nothing(page, interview, tmp_path):
    (outer := tmp_path / "outer.html").write_bytes(framing(interview))
    page.goto(outer.as_uri())
    press(pass_opening(page.frames[1]), "Like")
    press(page.frames[1], "Finish")
    expect(page.frames[1].locator("#heading")).to_have_text("Picked for you")
    expect(page.frames[1].locator("#sharing")).to_be_hidden()
