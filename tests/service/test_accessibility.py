import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from service.visitor import answer, expect_session, mark, press, unfold, with_catalogue

pytestmark = pytest.mark.slow

PHONE, DESKTOP = {"width": 320, "height": 640}, {"width": 1280, "height": 800}


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(rule["id"], [node["html"] for node in rule["nodes"]]) for rule in found]


def tab_to(page, name):
    target = page.get_by_role("button", name=name).first
    for _ in range(40):
        if target.evaluate("button => button === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {name}")


def test_axe_finds_nothing(page, visit, model, wall):
    page.set_viewport_size(PHONE)
    visit(model)
    for name in ["Like", "Dislike", "Skip", "Like"]:
        press(page, name)
    unfold(page, "#preview")
    assert violations(page) == []
    press(page, "Finish")
    unfold(unfold(page), "#reveals")
    assert violations(page) == []

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(DESKTOP)
    assert violations(visit(wall, opening=True)) == []
    page.locator("#next").click()
    mark(page, {wall.start().questions[0]: "dislike"})
    assert violations(page) == []


def test_the_keyboard_alone_is_enough(visit, model):
    page, sessions = visit(model), [model.start()]
    tab_to(page, "Dislike")
    # The focus stays on the same answer from one question to the next.
    for key in ["Enter", "Space", "Enter"]:
        page.keyboard.press(key)
        sessions.append(sessions[-1].answer({sessions[-1].questions[0]: "dislike"}))
    expect_session(page, sessions[3])
    page.locator("#history > summary").press("Enter")
    for name, left in [("Back", 2), ("Go back", 0)]:
        tab_to(page, name)
        page.keyboard.press("Enter")
        expect_session(page, sessions[left])
    press(page, "Like")
    tab_to(page, "Finish")
    page.keyboard.press("Enter")
    expect(page.locator("#heading")).to_be_focused()
    tab_to(page, "Download my answers")
    with page.expect_download():
        page.keyboard.press("Enter")


def test_the_keyboard_marks_a_wall(visit, wall):
    page = visit(wall)
    first = wall.start()
    page.locator(".tile").first.focus()
    for key in ["Space", "Tab", "Enter"]:
        page.keyboard.press(key)
    for name in ["Dislike", "Next"]:
        tab_to(page, name)
        page.keyboard.press("Enter")
    marks = dict(zip(first.questions, ["like", "dislike"], strict=False))
    expect_session(page, first.answer(dict.fromkeys(first.questions, "unknown") | marks))


def test_a_screen_reader_hears_the_next_question(visit, model):
    page = visit(model)
    second = answer(page, model.start(), "like")
    expect(page.locator("#announcer")).to_have_text(f"2 of 5. {model.title(second.questions[0])}")


def test_long_titles_fit_a_narrow_phone(page, visit, model):
    page.set_viewport_size(PHONE)
    visit(with_catalogue(model, titles=["W" * 200] * len(model.items)))
    press(page, "Like")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


MISFITS = """() => {
  const shown = (selector) =>
    [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
  const small = shown("button, summary, label:has(input), #search").filter((control) => {
    const { width, height, left, right } = control.getBoundingClientRect();
    return Math.min(width, height) < 44 || left < 0 || right > innerWidth;
  });
  const broken = shown("bdi").flatMap(({ firstChild: text }) =>
    [...text.data.matchAll(/\\w+/g)].filter(({ 0: word, index }) => {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      return new Set([...range.getClientRects()].map(({ top }) => Math.round(top))).size > 1;
    }),
  );
  return [...small.map((control) => control.outerHTML), ...broken.map(String)];
}"""


@pytest.mark.parametrize(
    "options", [{"answers": "stars"}, {"answers": "stars", "per_screen": 3}], ids=str
)
def test_controls_are_large_and_words_stay_whole_on_a_narrow_phone(page, visit, trained, options):
    model = trained(**options)
    page.set_viewport_size(PHONE)
    visit(
        with_catalogue(model, titles=["Magnificent Gladiator"] * len(model.items)),
        opening=True,
    )
    for control in ["#next", ".tile", ".choice", "#stop", "#history > summary", "#erasing"]:
        assert page.evaluate(MISFITS) == []
        if page.locator(control).first.is_visible():
            page.locator(control).first.click()


@pytest.mark.parametrize("per_screen", [1, 12])
def test_the_focus_is_visible_and_on_screen_after_every_step(page, visit, trained, per_screen):
    page.set_viewport_size(PHONE)
    visit(trained(per_screen=per_screen))
    press(page, "Skip")
    unfold(page)
    forward = "Like" if per_screen == 1 else "Next"
    for name in [forward, forward, "Back", "Go back", forward, "Finish", "Keep answering"]:
        page.get_by_role("button", name=name).first.press("Enter")
        expect(page.locator(":focus")).to_be_in_viewport(ratio=0.99)
        expect(page.locator(":focus")).to_have_css("outline-style", "solid")


def test_arrows_follow_the_direction_of_the_text(visit, model, tmp_path):
    (wording := tmp_path / "ar.json").write_text(json.dumps({"direction": "rtl"}))
    page = visit(model, wording=wording)
    for arrow in [".icon-undo", ".icon-skip"]:
        expect(page.locator(arrow)).to_have_css("transform", "matrix(-1, 0, 0, 1, 0, 0)")
