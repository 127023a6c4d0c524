"""What the page says is true, and what it hands over is what the person said."""

import json
import random
import re
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect
from service.visitor import answer, expect_picks, mark, press, saved_outcome

import reticent
from reticent.data.attribute import Attribute
from reticent.data.scale import IMPLICIT
from reticent.service.boundary import limited

# The badge of each attribute, and the numbers beside it, along random interviews.
METER_READINGS = """async (interviews) => {
  const first = await (await import("./engine/session.js")).start("model.bin");
  const meter = document.createElement("div");
  const show = (await import("./page/meter.js")).buildMeter(meter, first);
  return interviews.flatMap((replies) => {
    let session = first;
    return replies.map((reply) => {
      show((session = session.answer([[session.questions[0].item, reply]])));
      return [...meter.querySelectorAll(".badge, .value")].map((part) => part.textContent);
    });
  });
}"""


def number(text):
    return int(re.search(r"\d+", text)[0])


def test_a_preview_names_the_answer_that_reveals_most(visit, model):
    page, session = visit(model), model.start()
    for reply in ["like", "unknown", "dislike"]:
        [preview], age = session.preview(), round(session.exposure()["age"].mean)
        moves = {
            label: abs(round(session.answer({preview.item: it}).exposure()["age"].mean) - age)
            for label, it in [("Like", "like"), ("Dislike", "dislike"), ("Not seen", "unknown")]
        }
        worst = max(moves, key=moves.get)
        assert moves[worst] > 0
        expect(page.locator(".preview .leak")).to_contain_text(
            f"“{worst}” moves a guess at your age by {moves[worst]} year"
        )
        expect(page.locator(".preview .gain")).to_contain_text(f"About {preview.gain:.0%} better")
        session = answer(page, session, reply)


def test_the_badge_follows_from_the_numbers_beside_it(visit, model):
    rng, levels = random.Random(10), set()
    interviews = [rng.choices(["like", "dislike", "unknown"], k=5) for _ in range(100)]
    deviation = model.start().exposure()["age"].std
    for texts in visit(model).evaluate(METER_READINGS, interviews):
        assert texts[1].split()[-1] == texts[2].split()[-1]
        assert texts[4].endswith(" years")
        for (badge, now, before), scale in [(texts[:3], 1), (texts[3:], 40 / deviation)]:
            points = scale * abs(number(now) - number(before))
            assert badge.split()[0] == ("Little" if points < 5 else "Some" if points < 20 else "A")
            levels.add(badge)
    assert len(levels) == 3


def test_a_code_is_shown_only_by_its_label(cli, visit, data, tmp_path):
    job = Attribute("job", data.attributes["gender"].values, ("17", "4"))
    model = reticent.train(replace(data, attributes={"job": job}), questions=2)
    expect(visit(model).locator(".now .value")).to_contain_text("% likely in one particular group")
    model.save(path := tmp_path / "jobs.reticent")
    assert (
        "no words for 'job=17', 'job=4'"
        in cli("export", path, "--allow-exact", "-o", tmp_path / "site").err
    )
    (wording := tmp_path / "jobs.json").write_text(json.dumps({"labels": {"job=4": "a clerk"}}))
    expect(visit(model, wording=wording).locator(".now .value")).to_contain_text("likely a clerk")


def test_finishing_early_leaves_the_rest_of_a_grid_unanswered(visit, trained):
    model = trained(per_screen=4)
    page, first = visit(model), model.start()
    mark(page, model, {first.questions[1]: "like"})
    press(page, "Finish now")
    outcome = saved_outcome(page)
    assert (outcome["answers"], outcome["screens"]) == (
        {first.questions[1]: "like"},
        [first.questions],
    )
    expect_picks(page, first.answer(outcome["answers"]))


def test_next_comes_after_every_item_that_it_would_count_as_not_seen(page, visit, trained):
    page.set_viewport_size({"width": 320, "height": 568})
    visit(trained(per_screen=4))
    expect(page.locator(".question").last).not_to_be_in_viewport()
    expect(page.locator("#next")).not_to_be_in_viewport()


def test_the_ending_claims_no_more_than_there_is(visit, model):
    page, heading = visit(model), "#heading"
    press(page, "Finish now")
    expect(page.locator(heading)).to_have_text("You haven’t answered anything")
    expect(page.locator("#hand-over")).to_be_hidden()
    press(page, "Keep answering")
    answer(page, model.start(), *["skip"] * 5)
    expect(page.locator(heading)).to_have_text("Nothing personal to go on yet")
    expect(page.locator("#picks-lede")).to_have_text("The same for everyone, so far.")


def test_a_catalogue_of_three_has_three_questions_and_then_no_picks(visit, model):
    few = limited(model, [entry.item for entry in model.start().recommend(3)])
    page = visit(few)
    expect(page.locator("#progress")).to_have_text("Question 1 of 3")
    answer(page, few.start(), "like", "like", "dislike")
    expect(page.locator("#heading")).to_have_text("There is nothing left to recommend")


def test_implicit_data_offers_no_dislike(visit, data):
    clicks = replace(data.ratings, values=np.ones_like(data.ratings.values))
    page = visit(reticent.train(replace(data, ratings=clicks, scale=IMPLICIT)))
    expect(page.locator(".question").first.locator(".choice")).to_have_text(
        ["Like", "Not seen", "Skip"]
    )
