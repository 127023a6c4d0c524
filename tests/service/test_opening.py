from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from playwright.sync_api import expect
from service.visitor import answer, expect_picks, press, saved_outcome, unfold, with_catalogue

import reticent
from reticent.data.dataset import Unrated
from reticent.service import bundle
from reticent.service.boundary import limited
from reticent.service.notices import page_notices
from reticent.service.site import MODEL, site_files

pytestmark = pytest.mark.slow


def name_favourite(page, text, title):
    page.get_by_label("Name a few favourites").fill(text)
    page.locator("#found").get_by_role("button", name=title).click()


def test_the_opening_steers_the_interview_without_a_request(visit, model):
    page, requests = visit(model, opening=True), []
    page.context.on("request", lambda request: requests.append(request.url))
    expect(page.locator("#categories .chip")).to_have_text(model.categories)
    for name in ["horror", "crime", "crime"]:
        press(page, name)
    name_favourite(page, "dusty canion", "The Dusty Canyon")
    name_favourite(page, "ORBITAL com", "The Orbital Comet")
    press(page, "Remove The Dusty Canyon")
    session = model.start(categories=["horror"], favourites=["1"])
    expect_picks(page, session)
    press(page, "Continue")
    expect(page.locator(".question .title")).to_have_text(model.title(session.questions[0]))

    session = answer(page, session, "like")
    assert any(pick.because for pick in session.recommend())
    expect(page.locator(".reason")).to_contain_text(
        [pick.because[0].title if pick.because else "Popular" for pick in session.recommend()]
    )
    press(page, "Finish")
    outcome = saved_outcome(page)
    assert (outcome["categories"], outcome["favourites"]) == (["horror"], ["1"])
    assert outcome["screens"] == [list(session.answers), session.questions]
    assert requests == []


def test_changing_the_opening_keeps_the_answers(visit, model):
    page = visit(model, opening=True)
    press(page, "horror")
    press(page, "Continue")
    answers = answer(page, model.start(categories=["horror"]), "like").answers
    press(unfold(page), "Change horror")
    press(page, "comedy")
    page.reload()
    press(page, "Continue")
    expect_picks(page, model.start(categories=["horror", "comedy"]).answer(answers))


def test_a_search_that_finds_nothing_says_so(visit, model):
    page = visit(model, opening=True)
    page.locator("#search").fill("zzzzzz")
    expect(page.get_by_role("status")).to_contain_text("Nothing matches")


def test_typed_text_is_never_dropped_unsaid(visit, model):
    page = visit(model, opening=True)
    page.locator("#search").fill("orbital comet")
    for name in ["horror", "Continue"]:
        press(page, name)
    expect(page.get_by_role("status")).to_contain_text("Tap a match to add it")
    expect(page.locator("#found button")).to_have_count(1)
    press(page, "Continue")
    expect(page.locator(".question")).to_be_visible()


def test_a_card_names_the_category_that_was_picked(visit, data):
    genres = [
        f"{genre}|{'|'.join('abcd' * (row % 3 == 0))}"
        for row, genre in enumerate(data.item_columns["genre"])
    ]
    model = reticent.train(replace(data, item_columns={"genre": genres}), questions=1)
    session = model.start(categories=["cooking"], available=model.items[-48::3])
    assert model.categories.index("cooking") > 3
    page = visit(limited(model, model.items[-48::3]), opening=True)
    for name in ["cooking", "Continue"]:
        press(page, name)
    expect(page.locator(".question .title")).to_have_text(model.title(session.questions[0]))
    expect(page.locator(".facts")).to_have_text("cooking · a · b")


def test_results_show_above_a_phones_keyboard(browser, host, model):
    with browser.new_page(viewport={"width": 320, "height": 568}, has_touch=True) as page:
        page.goto(host(site_files(model)))
        press(page, "horror")
        page.locator("#search").fill("the")
        for result in page.locator("#found button").all()[:3]:
            box = result.bounding_box()
            assert 0 < box["y"] < 568 / 2 - box["height"] / 2
        assert (
            page.locator("#next").bounding_box()["y"] > page.locator("#found").bounding_box()["y"]
        )


def test_the_keys_move_through_the_results(visit, model):
    page = visit(model, opening=True)
    for keys in [["ArrowDown"] * 3 + ["ArrowUp", "Enter"], ["Enter"]]:
        page.locator("#search").fill("orbital")
        for key in keys:
            page.keyboard.press(key)
    first, second = (match.title for match in model.search("orbital", 2))
    expect(page.locator("#favourites button")).to_have_text([second, first])


def test_a_catalogues_title_is_shown_as_people_say_it(visit, model):
    titles = ["Me, Myself and Irene", "Shining, The (1980)", *map(model.title, model.items[2:])]
    page = visit(with_catalogue(model, titles=titles), opening=True)
    name_favourite(page, "shining 1980", "The Shining (1980)")
    expect(page.locator(".reason")).to_contain_text(["Because you love \u2068The Shining\u2069"])
    name_favourite(page, "irene", "Me, Myself and Irene")


def test_a_catalogue_in_capitals_is_not_shouted(visit, model):
    titles = [model.title(item).upper() for item in model.items]
    expect_picks(visit(with_catalogue(model, titles=titles)), model.start())


def test_a_model_that_offers_nothing_starts_with_its_questions(visit, model):
    page = visit(with_catalogue(model, offered=(), searchable=np.empty(0, int)), opening=True)
    expect(page.locator("#progress")).to_have_text("1 of 5")
    expect(page.locator("#undo")).to_be_disabled()


def test_a_work_is_shown_as_its_variant_in_stock(visit, data):
    titles = [f"Work {row // 2}" for row in range(len(data.items))]
    model = reticent.train(replace(data, titles=titles), questions=2)
    model = limited(model, model.items[::2])
    page = visit(model)
    session = answer(page, model.start(), "like", "unknown")
    expect_picks(page, session)
    assert saved_outcome(page)["answers"] == session.answers


@pytest.mark.parametrize("method", ["mixture", "treemulti"])
def test_past_the_limit_the_page_holds_the_best_known_items(visit, data, method, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_ITEMS", 50)
    ids = [f"-{number}" for number in range(3000)]
    model = reticent.train(replace(data, unrated=Unrated(ids, ids)), method=method, questions=3)
    best = [pick.item for pick in model.start().recommend(50)]
    page = visit(model, opening=True)
    name_favourite(page, model.title(best[7]), model.title(best[7]))
    press(page, "Continue")
    session = model.start(available=best, favourites=[best[7]])
    expect_picks(page, answer(page, session, "like", "dislike"))
    shipped = page.evaluate("fetch('model.bin').then((response) => response.text())")
    assert {item for item in data.items if model.title(item) in shipped} == set(best)
    assert len(safetensors.numpy.load(site_files(model)[MODEL])["available"]) <= len(data.items)
    assert "at most 50 items" in page_notices(model, exposure=False, wording=None)[-1]
