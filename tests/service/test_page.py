import json
import re

import pytest
from playwright.sync_api import expect
from service.visitor import (
    answer,
    expect_meter,
    expect_picks,
    expect_session,
    press,
    saved_outcome,
    with_catalogue,
)

from reticent.service.site import MODEL, site_files


def test_a_whole_interview_follows_python_and_nothing_leaves_the_page(visit, model):
    page, session, requests = visit(model), model.start(), []
    page.context.on("request", lambda request: requests.append(request.url))
    for number, reply in enumerate(["like", "dislike", "unknown", "like", "skip"], 1):
        expect(page.locator("#progress")).to_have_text(f"Question {number} of 5")
        expect_session(page, session)
        session = answer(page, session, reply)
    expect(page.locator("#heading")).to_have_text("Your picks are ready")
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
    press(page, "Undo")
    expect_session(page, three)
    press(page, f"Go back to {model.title(one.questions[0])}")
    expect_session(page, one)
    expect_session(page, answer(page, one, "unknown"))


def test_a_skip_moves_on_changes_nothing_and_is_said_to_be_visible(visit, model):
    page, first = visit(model), model.start()
    expect(page.get_by_text("the site sees what you skipped")).to_be_visible()
    expect_session(page, answer(page, first, "skip"))
    expect_picks(page, first)
    expect_meter(page, first)


def test_one_can_stop_and_go_on(visit, model):
    page = visit(model)
    session = answer(page, model.start(), "like")
    press(page, "Finish now")
    expect(page.locator(".question")).to_have_count(0)
    expect_picks(page, session)
    press(page, "Keep answering")
    expect_session(page, session)


def test_stars(visit, trained):
    model = trained(answers="stars")
    page = visit(model)
    expect_session(page, answer(page, model.start(), 5, 2, "unknown"))
    expect(page.locator("#answers .badge")).to_have_text(["5 out of 5", "2 out of 5", "Not seen"])


def test_a_hostile_title_stays_text(visit, model):
    attack = '</script><img src=x onerror="document.title=1">{title}$& {{7*7}} \u202e'
    hostile = with_catalogue(model, titles=[f"{attack}{item}" for item in model.items])
    page = visit(hostile)
    expect_session(page, answer(page, hostile.start(), "like"))
    back = page.locator("#answers button")
    expect(back).to_have_attribute("aria-label", f"Go back to {attack}{model.start().questions[0]}")
    expect(page.locator("img")).to_have_count(0)
    expect(page).to_have_title("Find your favourites")


def test_there_is_no_meter_without_attributes_or_exposure(visit, model, trained):
    for shown, exposure in [(trained(attributes=()), True), (model, False)]:
        page = visit(shown, exposure=exposure)
        expect_picks(page, answer(page, shown.start(), "like"))
        expect(page.locator(".preview .gain")).to_be_visible()
        expect(page.locator("#meter, .leak")).to_have_count(0)


def test_pictures_load_only_where_the_operator_opts_in(visit, host, model):
    album = host({"cover.svg": b'<svg xmlns="http://www.w3.org/2000/svg" width="3" height="4"/>'})
    illustrated = with_catalogue(model, pictures=[f"{album}/cover.svg"] * len(model.items))
    expect(visit(illustrated).locator("img")).to_have_count(0)
    page = visit(illustrated, pictures=True)
    expect(page.locator(".question img")).to_have_js_property("naturalWidth", 3)
    expect(page.locator(".promise")).to_contain_text("host sees which titles")


def test_wording_and_colours_can_be_replaced(visit, model, tmp_path):
    labels = {"gender": "Geschlecht", "gender=F": "Frau", "gender=M": "Mann"}
    words = {"language": "de", "title": "</script><b>Hallo", "like": "Gut", "labels": labels}
    (wording := tmp_path / "de.json").write_text(json.dumps(words))
    (theme := tmp_path / "shop.css").write_text(":root { --accent: rgb(1, 2, 3); }")
    page = visit(model, wording=wording, theme=theme)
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


def test_a_module_that_fails_to_load_gets_a_plain_message(page, host, model):
    files = site_files(model)
    del files["engine/linear.js"]
    with page.expect_event("pageerror"):
        page.goto(host(files))
    expect(page.locator("#loading")).to_contain_text("could not be loaded")
    page.faults.clear()


def test_with_no_script_at_all_the_wait_ends_in_a_message(page, host, model):
    files = site_files(model)
    del files["page/main.js"]
    page.goto(host(files))
    expect(page.locator("#slow")).to_be_hidden()
    page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")
    expect(page.locator("#slow")).to_be_visible()


@pytest.mark.parametrize(
    ("theme", "colours"),
    [
        (":root { --radius: 0; }", ("rgb(17, 17, 25)", "rgb(240, 239, 247)")),
        (":root { --background: white; }", ("rgb(255, 255, 255)", "rgb(29, 28, 43)")),
        (
            ":root { --background: white; }"
            "@media (prefers-color-scheme: dark) { :root { --text: yellow; } }",
            ("rgb(17, 17, 25)", "rgb(255, 255, 0)"),
        ),
    ],
)
def test_a_theme_never_mixes_light_and_dark(page, visit, model, tmp_path, theme, colours):
    (path := tmp_path / "shop.css").write_text(theme)
    page.emulate_media(color_scheme="dark")
    body = visit(model, theme=path).locator("body")
    expect(body).to_have_css("background-color", colours[0])
    expect(body).to_have_css("color", colours[1])
