"""Nothing that a person has done is lost unless they erase it."""

from playwright.sync_api import expect
from service.visitor import answer, expect_picks, expect_session, mark, press

DENY_STORAGE = """Object.defineProperty(window, "sessionStorage", {
  get() { throw new DOMException("denied", "SecurityError"); },
})"""


def test_answers_outlive_a_reload_and_back_until_they_are_erased(visit, host, model):
    page = visit(model)
    session = answer(page, model.start(), "like", "dislike")
    expect(page.get_by_text("kept in this tab, on this device")).to_be_visible()
    page.reload()
    expect_session(page, session)
    page.goto(host({"index.html": b"elsewhere"}))
    page.go_back()
    expect_session(page, session)

    page.get_by_text("Erase my answers").click()
    press(page, "Yes, erase them and start again")
    expect_picks(page, model.start())
    assert page.evaluate("sessionStorage.length") == 0


def test_an_answer_to_an_item_that_is_gone_is_dropped_alone(visit, model):
    page = visit(model)
    gone, kept = answer(page, model.start(), "like", "dislike").answers
    page.evaluate(
        """(item) => Object.entries(sessionStorage).forEach(([key, text]) =>
             sessionStorage.setItem(key, text.replace(JSON.stringify(item), '"gone"')))""",
        gone,
    )
    page.reload()
    expect_session(page, model.start().answer({kept: "dislike"}))


def test_without_storage_the_page_says_so_and_warns_before_leaving(page, visit, model):
    page.add_init_script(DENY_STORAGE)
    answer(visit(model), model.start(), "like")
    expect(page.locator("#kept")).to_contain_text("lost if you leave")
    with page.expect_event("dialog") as asking:
        page.close(run_before_unload=True)
    assert asking.value.type == "beforeunload"
    asking.value.dismiss()
    page.close()


def test_undo_after_finishing_early_drops_nothing(visit, model):
    page = visit(model)
    session = answer(page, model.start(), "like", "dislike")
    press(page, "Finish now")
    press(page, "Undo")
    expect_session(page, session)


def test_a_grids_marks_outlive_undo_finishing_and_a_reload(visit, trained):
    model = trained(per_screen=4)
    page, first = visit(model), model.start()
    marks = {first.questions[1]: "like", first.questions[3]: "skip"}
    radios = mark(page, model, marks)
    expect_picks(page, first.answer(marks))
    second = first.answer(dict.fromkeys(first.questions, "unknown") | marks)
    press(page, "Next")
    expect_session(page, second)
    [later] = mark(page, model, {second.questions[0]: "dislike"})

    press(page, "Undo")
    for radio in radios:
        expect(radio).to_be_checked()
    for name in ["Next", "Finish now", "Undo"]:
        press(page, name)
    page.reload()
    expect(later).to_be_checked()
