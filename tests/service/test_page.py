import json
from pathlib import Path

from playwright.sync_api import expect
from service.visitor import (
    answer,
    expect_meter,
    expect_picks,
    expect_session,
    press,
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

    with page.expect_download() as saving:
        press(page, "Save my answers")
    saved = json.loads(Path(saving.value.path()).read_text())
    assert (saved["model"], saved["answers"]) == (model.id, session.answers)
    assert requests == []
    assert page.context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}
    assert page.evaluate("sessionStorage.length") == 0


def test_the_policy_keeps_a_script_from_reaching_another_origin(visit, host, model):
    page, elsewhere = visit(model), host({"index.html": b""})
    send = "address => fetch(address, {mode: 'no-cors'}).then(() => 'sent', () => 'refused')"
    assert page.evaluate(send, page.url) == "sent"
    assert page.evaluate(send, elsewhere) == "refused"
    page.close()
    page.faults.clear()


def test_a_question_shows_its_gain_and_leak_beforehand(visit, model):
    page, [preview] = visit(model), model.start().preview()
    expect(page.locator(".preview .gain")).to_contain_text(f"About {preview.gain:.0%} better")
    expect(page.locator(".preview .leak")).to_contain_text(
        f"gender by about {preview.leak['gender']:.0%}"
    )


def test_undo_and_going_back_drop_the_later_answers(visit, model):
    page = visit(model)
    expect(page.locator("#undo")).to_be_disabled()
    prior = page.locator(".before").all_inner_texts()
    one = answer(page, model.start(), "like")
    three = answer(page, one, "dislike", "like")
    answer(page, three, "like")
    assert page.locator(".before").all_inner_texts() == prior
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


def test_a_grid_updates_with_each_mark_and_keeps_its_marks_on_undo(visit, trained):
    model = trained(per_screen=4)
    page, first = visit(model), model.start()
    marks = {first.questions[1]: "like", first.questions[3]: "skip"}
    radios = [
        page.get_by_role("group", name=model.title(item)).get_by_label(reply.title(), exact=True)
        for item, reply in marks.items()
    ]
    for radio in radios:
        radio.check()
    expect_picks(page, first.answer(marks))
    second = first.answer(dict.fromkeys(first.questions, "unknown") | marks)
    press(page, "Next")
    expect_session(page, second)
    press(page, "Undo")
    for radio in radios:
        expect(radio).to_be_checked()
    press(page, "Finish now")
    press(page, "Keep answering")
    expect_session(page, second)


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
    expect(page.locator(".attribute", has_text="Geschlecht")).to_contain_text("% likely Mann")


def test_a_truncated_model_gets_a_plain_message(page, host, model):
    files = site_files(model)
    with page.expect_event("pageerror"):
        page.goto(host(files | {MODEL: files[MODEL][:-100]}))
    expect(page.get_by_role("status")).to_contain_text("could not be loaded")
    assert page.faults.pop() == "The model is truncated."
