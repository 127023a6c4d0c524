"""What a person has done lasts as long as the page says, and no longer."""

import pytest
from playwright.sync_api import expect
from service.visitor import (
    answer,
    erase,
    expect_picks,
    expect_session,
    mark,
    press,
    saved_outcome,
    unfold,
)

from reticent.service.site import MODEL, site_files

pytestmark = pytest.mark.slow

DENY_STORAGE = """for (const name of ["sessionStorage", "localStorage"]) {
  Object.defineProperty(window, name, { get() { throw new DOMException("", "SecurityError"); } });
}"""
STORED = "[sessionStorage.length, localStorage.length]"
MINUTE = 60_000


def test_answers_outlive_a_reload_and_back_until_they_are_erased(visit, host, model):
    page = visit(model)
    session = answer(page, model.start(), "like", "dislike")
    page.reload()
    expect_session(page, session)
    page.goto(host({"index.html": b"elsewhere"}))
    page.go_back()
    expect_session(page, session)
    assert page.evaluate(STORED) == [1, 0]
    erase(page)
    expect_picks(page, model.start())
    assert page.evaluate(STORED) == [0, 0]


def test_answers_expire_in_an_open_tab_and_in_a_restored_one(browser, host, model):
    address = host(site_files(model))
    with browser.new_page() as page:
        page.clock.install()
        for restored in False, True:
            page.goto(address)
            press(page, "horror")
            expect(unfold(page).locator("#kept")).to_contain_text("for an hour")
            page.clock.fast_forward(59 * MINUTE)
            assert page.evaluate(STORED) == [1, 0]
            if restored:
                page.goto(f"{address}/package.json")
            page.clock.fast_forward(2 * MINUTE)
            if restored:
                page.goto(address)
            expect_picks(page, model.start())
            assert page.evaluate(STORED) == [0, 0]


def test_with_consent_it_outlives_the_tab_until_any_tab_erases_it(visit, model):
    page = visit(model)
    session = answer(page, model.start(), "like", "dislike")
    press(page, "Finish")
    with page.context.new_page() as other:
        other.goto(page.url)
        expect_picks(other, model.start())
        page.get_by_label("Remember my taste on this device").check()
        other.reload()
        expect_picks(other, session)
        expect(other.locator("#answers .badge")).to_have_text(["Like", "Dislike"])
        erase(other)
    page.bring_to_front()
    expect_picks(page, model.start())
    assert page.evaluate(STORED) == [0, 0]


def test_an_answer_to_an_item_that_is_gone_is_dropped_alone(visit, model):
    page = visit(model)
    gone = model.start().questions[0]
    [kept] = answer(page, model.start(), "like", "dislike").answers.keys() - {gone}
    page.evaluate(
        """(item) => Object.entries(sessionStorage).forEach(([key, text]) =>
             sessionStorage.setItem(key, text.replace(RegExp(`"${item}\\\\b`, "g"), '"gone')))""",
        gone,
    )
    page.reload()
    expect_session(page, model.start().answer({kept: "dislike"}))


def test_going_back_after_finishing_early_drops_nothing(visit, model):
    page = visit(model)
    session = answer(page, model.start(), "like", "dislike")
    press(page, "Finish")
    press(page, "Back")
    expect_session(page, session)


def test_without_storage_the_page_says_so_and_warns_before_leaving(page, visit, model):
    page.add_init_script(DENY_STORAGE)
    answer(visit(model), model.start(), "like")
    expect(page.locator("#kept")).to_contain_text("lost if you leave")
    with page.expect_event("dialog") as asking:
        page.close(run_before_unload=True)
    assert asking.value.type == "beforeunload"
    asking.value.dismiss()
    page.close()


def test_a_walls_marks_stay_as_they_were_under_a_model_with_lone_questions(visit, model, wall):
    page = visit(wall)
    marks = {wall.start().questions[3]: "like"}
    mark(page, marks)
    page.route(f"**/{MODEL}", lambda route: route.fulfill(body=site_files(model)[MODEL]), times=1)
    page.reload()
    session = answer(page, model.start().answer(marks), "dislike")
    assert saved_outcome(page)["answers"] == session.answers
