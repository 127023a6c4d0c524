import json
import re

import pytest
from playwright.sync_api import expect
from service.visitor import (
    answer,
    expect_picks,
    expect_session,
    press,
    saved_outcome,
    unfold,
    with_catalogue,
)

from reticent.service.site import MODEL, site_files
from reticent.service.theme import theme_sheet


def test_a_whole_interview_follows_python_and_nothing_leaves_the_page(visit, model):
    page, session, requests = visit(model), model.start(), []
    page.context.on("request", lambda request: requests.append(request.url))
    for number, reply in enumerate(["like", "dislike", "unknown", "like", "skip"], 1):
        expect(page.locator("#progress")).to_have_text(f"{number} of 5")
        expect_session(page, session)
        session = answer(page, session, reply)
    expect(page.locator("#heading")).to_have_text("Picked for you")
    expect_session(page, session)

    saved = saved_outcome(page)
    assert (saved["model"], saved["answers"]) == (model.id, session.answers)
    assert requests == []
    assert page.context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}


def test_the_policy_keeps_a_script_from_reaching_another_origin(visit, host, model):
    page, elsewhere = visit(model), host({"index.html": b""})
    send = "address => fetch(address, {mode: 'no-cors'}).then(() => 'sent', () => 'refused')"
    assert page.evaluate(send, page.url) == "sent"
    assert page.evaluate(send, elsewhere) == "refused"
    page.close()
    page.faults.clear()


def test_undo_and_going_back_drop_the_later_answers(visit, model):
    page = visit(model)
    one = answer(page, model.start(), "like")
    three = answer(page, one, "dislike", "like")
    answer(page, three, "like")
    press(page, "Back")
    expect_session(page, three)
    expect(page.locator("#dropped")).to_be_hidden()
    press(unfold(page), f"Go back to {model.title(one.questions[0])}")
    expect(page.locator("#dropped")).to_be_visible()
    expect_session(page, one)
    expect_session(page, answer(page, one, "unknown"))


@pytest.mark.slow
def test_one_can_stop_and_go_on(visit, model):
    page = visit(model)
    session = answer(page, model.start(), "like")
    press(page, "Finish")
    expect(page.locator(".question")).to_have_count(0)
    expect_picks(page, session)
    press(page, "Keep answering")
    expect_session(page, session)


def test_the_ending_leads_with_picks_that_have_a_link_and_a_price(page, visit, model, tmp_path):
    links = [f"/p/{item}" for item in model.items]
    prices = [f"{item}.50" for item in model.items]
    (wording := tmp_path / "words.json").write_text('{"price": "£{price}"}', "utf-8")
    page.set_viewport_size({"width": 390, "height": 664})
    visit(with_catalogue(model, links=links, prices=prices), wording=wording)
    [best] = answer(page, model.start(), "like").recommend(1)
    press(page, "Finish")
    link = page.get_by_role("link").first
    expect(link).to_be_in_viewport(ratio=1)
    expect(link).to_have_attribute("href", f"/p/{best.item}")
    expect(link).to_have_text(f"{best.title}£{best.item}.50")
    expect(page.get_by_text("Download my answers")).to_be_hidden()


@pytest.mark.slow
def test_stars(visit, trained):
    model = trained(answers="stars")
    page = visit(model)
    expect_session(page, answer(page, model.start(), 5, 2, "unknown"))
    expect(page.locator("#answers .badge")).to_have_text(
        ["5 out of 5", "2 out of 5", "Don’t know it"]
    )


def test_a_hostile_title_stays_text(visit, model):
    attack = '</script><img src=x onerror="document.title=1">{title}$& {{7*7}} \u202e'
    hostile = with_catalogue(model, titles=[f"{attack}{item}" for item in model.items])
    page = visit(hostile)
    expect_session(page, answer(page, hostile.start(), "like"))
    back = page.locator("#answers button")
    expect(back).to_have_attribute("aria-label", f"Go back to {attack}{model.start().questions[0]}")
    expect(page.locator("img")).to_have_count(0)
    expect(page).to_have_title("Find your favourites")


@pytest.mark.slow
def test_there_is_no_meter_without_attributes_or_exposure(visit, model, trained):
    for shown, exposure in [(trained(attributes=()), True), (model, False)]:
        page = visit(shown, exposure=exposure)
        expect_picks(page, answer(page, shown.start(), "like"))
        expect(page.locator("#preview:visible, #reveals:visible")).to_have_count(0)


def test_wording_and_colours_can_be_replaced(visit, model, tmp_path):
    labels = {"gender": "Geschlecht", "gender=F": "Frau", "gender=M": "Mann"}
    words = {"language": "de", "title": "</script><b>Hallo", "like": "Gut", "labels": labels}
    words["categories"] = {"HORROR": "Grusel"}
    (wording := tmp_path / "de.json").write_text(json.dumps(words))
    (theme := tmp_path / "shop.css").write_text(":root { --accent: rgb(1, 2, 3); }")
    page = visit(model, wording=wording, theme=theme)
    expect(page.locator("#categories")).to_contain_text("Grusel")
    press(page, "Gut")
    expect(page.locator("h1")).to_have_text("</script><b>Hallo")
    expect(page.locator("#stop")).to_have_css("color", "rgb(1, 2, 3)")
    expect(page.locator(".attribute", has_text="Geschlecht")).to_contain_text(
        re.compile("Mann|Frau")
    )


def test_a_truncated_model_gets_a_plain_message(page, host, model):
    files = site_files(model)
    with page.expect_event("pageerror"):
        page.goto(host(files | {MODEL: files[MODEL][:-100]}))
    expect(page.locator("#loading")).to_contain_text("could not be loaded")
    assert page.faults.pop() == "The model is truncated."


@pytest.mark.slow
def test_a_module_that_fails_to_load_gets_a_plain_message(page, host, model):
    files = site_files(model)
    del files["page/trail.js"]
    with page.expect_event("pageerror"):
        page.goto(host(files))
    expect(page.locator("#loading")).to_contain_text("could not be loaded")
    page.faults.clear()


@pytest.mark.slow
def test_with_no_script_at_all_the_wait_ends_in_a_message(page, host, model):
    files = site_files(model)
    del files["page/main.js"]
    page.goto(host(files))
    expect(page.locator("#slow")).to_be_hidden()
    page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")
    expect(page.locator("#slow")).to_be_visible()


CONTRASTS = """(pairs) => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (name) => {
    document.body.style.color = `var(--${name})`;
    canvas.fillStyle = getComputedStyle(document.body).color;
    canvas.fillRect(0, 0, 1, 1);
    const linear = (byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4;
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const contrast = (a, b) => Math.max(a / b, b / a);
  return [luminance("panel") < 0.2, pairs.map((pair) => contrast(...pair.map(luminance)))];
}"""
DARK = "@media (prefers-color-scheme: dark)"
THEMES = {
    ":root { --radius: 0; }": True,
    ":root { --background: ivory; }": False,
    ":root { --accent: gold; --background: #001; }": True,
    ":root { --background: black; --panel: #111; --text: white; }": True,
    ":root { --panel: #123; }": True,
    ":root { --text: #eee; }": True,
    f":root {{ --wash: white; --text: navy; }} {DARK} {{ :root {{ --text: yellow; }} }}": True,
    f"/* {DARK} */ :root {{ --accent: crimson; }}": False,
}


def test_the_colours_that_a_theme_leaves_out_follow_from_the_others(page, tmp_path):
    pairs = [(ink, ground) for ink in ["text", "quiet", "leak"] for ground in ["panel", "wash"]]
    pairs += [("accent", "panel"), ("on-accent", "accent")]
    page.emulate_media(color_scheme="dark")
    page.goto("about:blank")
    for theme, is_dark in THEMES.items():
        (path := tmp_path / "shop.css").write_text(theme)
        page.set_content(f"<style>{theme_sheet(path)}</style>")
        dark, contrasts = page.evaluate(CONTRASTS, pairs)
        assert (theme, dark, min(contrasts) >= 4.5) == (theme, is_dark, True)
