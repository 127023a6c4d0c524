"""What the page says is true, and what it hands over is what the person said."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from service.visitor import answer, expect_meter, mark, press, tile, unfold

import reticent
from reticent.data.attribute import Attribute
from reticent.service.boundary import limited

pytestmark = pytest.mark.slow

PREVIEWS = """(list) =>
  [...list.children].map((row) => [...row.children].map((part) => part.textContent))"""
READINGS = """(meter) => [...meter.children].map((attribute) =>
  [...attribute.querySelectorAll("h3, .badge, .value")].map((part) => part.textContent))"""


def number(text):
    return int(re.search(r"\d+", text)[0])


def expect_the_meter_to_read(page, preview, deviation):
    """Its badges must follow from the numbers beside them, too."""
    attribute, reading = preview.split(": ")
    now = page.locator(".attribute", has_text=attribute).locator(".now .value")
    expect(now).to_have_text(reading)
    for name, badge, now, before in page.locator("#meter").evaluate(READINGS):
        points = abs(number(now) - number(before)) * (40 / deviation if name == "age" else 1)
        assert badge == ("Little" if points < 5 else "Some" if points < 20 else "A lot")
        assert now.split()[-1] == before.split()[-1]


def most_telling(page, left):
    """The first choice of the preview and what it foretells, once there are so many."""
    expect(page.locator("#preview-detail > div")).to_have_count(left)
    previews = page.locator("#preview-detail").evaluate(PREVIEWS)
    return next(pair for pair in previews if not pair[0].startswith("Going on"))


def test_a_preview_says_what_the_meter_will_read(visit, wall):
    page = visit(wall, opening=True)
    deviation = wall.start().exposure()["age"].std
    expect(page.locator("#preview-line")).to_have_text(re.compile("your (age|gender)$"))
    expect(page.locator("#preview-line")).to_be_in_viewport()
    expect(page.locator("#preview-detail")).to_be_hidden()
    for left in [len(wall.categories), len(wall.categories) - 1]:
        category, preview = most_telling(page, left)
        press(page, category)
        expect_the_meter_to_read(page, preview, deviation)
    press(page, "Continue")
    for left in [13, 12, 11]:
        title, preview = most_telling(page, left)
        press(page, title)
        expect_the_meter_to_read(page, preview, deviation)


def test_a_search_result_warns_of_what_it_would_reveal(visit, model):
    page = visit(model, opening=True)
    before = model.start().exposure()["gender"].probabilities["F"]

    def move(item):
        return abs(model.start(favourites=[item]).exposure()["gender"].probabilities["F"] - before)

    telling = max(model.items[:100], key=move)
    assert move(telling) > 0.06
    page.locator("#search").fill(model.title(telling))
    expect(page.locator(".found .warning").first).to_contain_text("This may")


def test_the_meter_counts_the_marks_on_an_open_wall(visit, wall):
    page = visit(wall)
    marks = dict.fromkeys(wall.start().questions[:3], "like")
    mark(page, marks)
    expect_meter(page, wall.start().answer(marks))
    for item in marks:
        tile(page, item).click()
    expect_meter(page, wall.start())


def test_a_code_is_shown_only_by_its_label(cli, visit, data, tmp_path):
    job = Attribute("job", data.attributes["gender"].values, ("17", "4"))
    model = reticent.train(replace(data, attributes={"job": job}), questions=2)
    page = unfold(visit(model), "#reveals")
    expect(page.locator("#meter")).to_have_text("jobLittle")
    expect(page.locator("#preview-detail")).to_contain_text("This ")
    expect(page.locator("#preview-detail")).not_to_contain_text("%")
    model.save(path := tmp_path / "jobs.reticent")
    run = cli("export", path, "--allow-exact", "-o", tmp_path / "site")
    assert "no words for 'job=17', 'job=4'" in run.err
    labels = {"job=17": "a cook", "job=4": "a clerk"}
    (wording := tmp_path / "jobs.json").write_text(json.dumps({"labels": labels}))
    expect(visit(model, wording=wording).locator(".now .value")).to_contain_text("likely a c")


def test_the_ending_claims_no_more_than_there_is(visit, model):
    page, heading = visit(model), "#heading"
    press(page, "Finish")
    expect(page.locator(heading)).to_have_text("You haven’t answered anything")
    expect(page.locator("#history")).to_be_hidden()
    press(page, "Keep answering")
    answer(page, model.start(), *["skip"] * 5)
    expect(page.locator(heading)).to_have_text("Nothing personal to go on yet")


def test_a_catalogue_of_three_has_three_questions_and_then_no_picks(visit, model):
    few = limited(model, [entry.item for entry in model.start().recommend(3)])
    page = visit(few)
    expect(page.locator("#progress")).to_have_text("1 of 3")
    answer(page, few.start(), "like", "like", "dislike")
    expect(page.locator("#heading")).to_have_text("There is nothing left to recommend")


def test_a_shopper_is_not_asked_what_they_have_seen(visit, shop_model):
    page = visit(shop_model)
    mark(page, {shop_model.start().questions[0]: "like"})
    expect(page.locator("#tray")).to_be_hidden()
    press(page, "Next")
    expect(unfold(page).locator("#answers .badge")).to_have_text(["Like", "Not for me"])
    assert not re.search(r"\bseen?\b|know it|better picks", page.locator("#stage").inner_text())
