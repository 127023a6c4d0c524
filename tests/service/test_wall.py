"""A mark counts until the person takes it off, or is told that it was dropped."""

import pytest
from playwright.sync_api import expect
from service.visitor import expect_picks, expect_session, mark, press, saved_outcome, tile, unfold


def finished(session, marks, rest="unknown"):
    return session.answer(dict.fromkeys(session.questions, rest) | marks)


def test_twelve_covers_and_the_way_on_fit_a_phone(page, visit, wall):
    page.set_viewport_size({"width": 390, "height": 664})
    visit(wall)
    expect(page.locator("#questions button")).to_have_count(12)
    for shown in [*page.locator(".tile").all(), page.locator("#next")]:
        expect(shown).to_be_in_viewport(ratio=1)


def test_a_tap_is_a_like_and_the_rest_are_unknown_or_skipped(visit, wall):
    page = visit(wall)
    session = wall.start()
    for button, rest in [("Next", "unknown"), ("Skip the rest", "skip")]:
        liked, disliked, mistaken = session.questions[:3]
        marks = {liked: "like", disliked: "dislike"}
        mark(page, marks | {mistaken: "like"})
        tile(page, mistaken).click()
        expect_picks(page, session.answer(marks))
        press(page, button)
        session = finished(session, marks, rest)
        expect_session(page, session)

    marks = {session.questions[1]: "like"}
    mark(page, marks)
    press(page, "Finish")
    outcome = saved_outcome(page)
    assert outcome["answers"] == session.answers | marks
    assert outcome["screens"][-1] == session.questions


@pytest.mark.slow
def test_stars_are_a_second_step(visit, trained):
    model = trained(answers="stars", per_screen=3)
    page = visit(model)
    marks = dict(zip(model.start().questions, [5, 2, "like"], strict=True))
    mark(page, marks)
    expect(page.locator(".mark")).to_have_text(["5", "2", ""])
    press(page, "Next")
    expect_session(page, model.start().answer(marks))


@pytest.mark.parametrize("way_back", ["Back", "Change crime"])
@pytest.mark.slow
def test_marks_outlive_a_change_of_the_opening_and_a_reload(visit, wall, way_back):
    page = visit(wall, opening=True)
    for name in ["crime", "Continue"]:
        press(page, name)
    asked = wall.start(categories=["crime"]).questions
    marks = dict.fromkeys(asked[6:], "like")
    assert not marks.keys() <= set(wall.start(categories=["crime", "cooking"]).questions)
    mark(page, marks)
    press(unfold(page), way_back)
    press(page, "cooking")
    page.reload()
    press(page, "Continue")
    expect(page.locator('.tile[aria-pressed="true"]')).to_have_count(6)
    press(page, "Finish")
    assert saved_outcome(page)["answers"] == marks


@pytest.mark.slow
def test_going_back_drops_the_later_answers_for_good_and_says_so(visit, wall):
    page = visit(wall)
    first = {wall.start().questions[0]: "dislike"}
    second = finished(wall.start(), first)
    later = {second.questions[0]: "like"}
    for marks in first, later:
        mark(page, marks)
        press(page, "Next")
    go_back = f"Go back to {wall.title(*first)}"
    press(unfold(page), go_back)
    press(page, "Put them back")
    expect_session(page, finished(second, later))

    for name in [go_back, "Next"]:
        press(page, name)
    expect_session(page, second)
    expect(page.locator('.tile[aria-pressed="true"]')).to_have_count(0)
    assert saved_outcome(page)["answers"] == second.answers


@pytest.mark.slow
def test_a_favourite_is_never_a_dislike_too(visit, wall):
    page = visit(wall)
    item = wall.start().questions[0]
    mark(page, {item: "dislike"})
    press(page, "Back")
    page.locator("#search").fill(wall.title(item))
    page.locator("#found button").first.click()
    press(page, "Continue")
    expect(tile(page, item)).to_be_hidden()
    expect(page.locator("#answers .badge")).to_have_text(["Favourite"])
    press(page, "Next")
    outcome = saved_outcome(page)
    assert (outcome["favourites"], outcome["answers"][item]) == ([item], "like")
