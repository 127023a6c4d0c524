"""The browser's engine against Python's, on random interviews."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from service.visitor import with_catalogue

import reticent
from reticent.data.scale import IMPLICIT
from reticent.service.boundary import limited

WORDS = ["like", "dislike", "unknown", "unknown", "skip"]
PREVIEWED = 4
REPLAY = """async ([text, previewed]) => {
  const first = await (await import("./engine/session.js")).start("model.bin");
  const replay = ([opening, answers], number) => {
    const session = first.opened(opening).answer(Object.entries(answers));
    const questions = session.questions.map(({ item }) => item);
    const picks = session.picks;
    const previews = number < previewed ? questions.map((item) => session.gain(item)) : [];
    const reasons = number < previewed ? session.reasons.flat() : [];
    const numbers = [
      picks.map(({ score }) => score),
      session.exposure(),
      session.vector ?? [],
      previews,
      reasons.map(({ effect }) => effect),
    ];
    const named = [picks.map(({ item }) => item), reasons.map(({ title }) => title)];
    return [questions, ...named, numbers.flat(3)];
  };
  return JSON.stringify(JSON.parse(text).map((steps, n) => steps.map((step) => replay(step, n))));
}"""


def described(session, previewed):
    picks = session.recommend(10)
    numbers = [pick.score for pick in picks]
    for guess in session.exposure().values():
        numbers += guess.probabilities.values() or [guess.mean, guess.std]
    numbers += [] if session.vector is None else session.vector.tolist()
    for preview in session.preview() if previewed else []:
        numbers += [preview.gain]
    reasons = [reason for pick in picks for reason in pick.because] if previewed else []
    numbers += [reason.effect for reason in reasons]
    named = [pick.item for pick in picks], [reason.title for reason in reasons]
    return [session.questions, *named, pytest.approx(numbers, abs=1e-4)]


def shown_items(model):
    """One id for each work in stock."""
    return [pick.item for pick in model.start().recommend(len(model.items))]


def random_interview(model, items, replies, rng):
    """Every session on the way. Now and then an answer is to an item that was not asked."""
    categories = rng.sample(model.categories, rng.choice([0, 0, 1, 3]))
    favourites = rng.sample(items, rng.choice([0, 0, 1, 3]))
    sessions = [model.start(categories=categories, favourites=favourites)]
    while questions := sessions[-1].questions:
        asked = questions if rng.random() < 0.95 else [rng.choice(items)]
        sessions.append(sessions[-1].answer({item: rng.choice(replies) for item in asked}))
    return sessions


def assert_agreement(page, model, count, replies=WORDS, items=None):
    rng = random.Random(10)
    interviews = [random_interview(model, items or model.items, replies, rng) for _ in range(count)]
    answers = [
        [
            [{"categories": it.categories, "favourites": it.favourites}, it.answers]
            for it in sessions
        ]
        for sessions in interviews
    ]
    replayed = json.loads(page.evaluate(REPLAY, [json.dumps(answers), PREVIEWED]))
    for number, (sessions, steps) in enumerate(zip(interviews, replayed, strict=True)):
        assert steps == [described(session, number < PREVIEWED) for session in sessions]
    assert len({str(steps[-1]) for steps in answers}) > count / 2


@pytest.mark.parametrize("method", ["mixture", "treemulti"])
def test_random_interviews(visit, trained, method):
    model = trained(method=method)
    assert_agreement(visit(model), model, 80)


@pytest.mark.parametrize(
    "options",
    [
        {"answers": "stars"},
        {"per_screen": 4},
        {"stop_early": 0.02},
        {"method": "treemulti", "per_screen": 3, "answers": "stars"},
        {"method": "treemean"},
    ],
    ids=str,
)
def test_stars_grids_and_other_trees(visit, trained, options):
    model = trained(**options)
    assert_agreement(visit(model), model, 15, [*WORDS, 1, 3, 3.5, 5])


@pytest.mark.parametrize("method", ["mixture", "treemulti"])
def test_a_limited_catalogue(visit, trained, method):
    model = trained(method=method)
    model = limited(model, model.items[::2])
    assert_agreement(visit(model), model, 15)


def test_a_recalibrated_model(visit, data, model):
    outcome = {"model": model.id, "answers": dict.fromkeys(model.items[:4], "like")}
    recalibrated = reticent.train(data, questions=5, interviews=[outcome] * 30)
    assert recalibrated.start().preview() != model.start().preview()
    assert_agreement(visit(recalibrated), recalibrated, 15)


@pytest.mark.parametrize("method", ["mixture", "treemulti"])
def test_variants_of_which_some_are_in_stock(visit, data, method):
    titles = [f"Work {row // 2}" for row in range(len(data.items))]
    model = reticent.train(replace(data, titles=titles), method=method, questions=4)
    model = limited(model, model.items[::3])
    assert_agreement(visit(model), model, 12, items=shown_items(model))


def test_a_private_model(visit, data):
    model = reticent.train(data, epsilon=8, questions=4)
    page = visit(model)
    assert_agreement(page, model, 12)
    expect(page.locator("footer")).to_contain_text("differential privacy (ε = 8, δ = 1e-06)")


def test_implicit_data(visit, data):
    clicks = replace(data.ratings, values=np.ones_like(data.ratings.values))
    model = reticent.train(replace(data, ratings=clicks, scale=IMPLICIT))
    assert_agreement(visit(model), model, 15)


def test_search(visit, model):
    rng = random.Random(10)
    odd = [
        "Amélie (2001)",
        "E.T.",
        "Straße, Die",
        "It’s 2001",
        "千と千尋の神隠し",
        "Брат",
        "(500) Days",
    ]
    titles = [*odd, *map(model.title, model.items[len(odd) :])]
    model = with_catalogue(model, titles=titles)

    def mangled(title):
        cut, dropped = rng.randrange(len(title)), rng.choice([0, 1, 1, 99])
        added = rng.choice(["", "", "e", " ", title[cut + 1 : cut + 2] + title[cut]])
        return title[:cut] + added + title[cut + dropped + (len(added) == 2) :]

    texts = [mangled(title) for title in odd * 20 + titles]
    search = """async (texts) => {
      const first = await (await import("./engine/session.js")).start("model.bin");
      return texts.map((text) => first.search(text, 10).map(({ item }) => item));
    }"""
    expected = [[match.item for match in model.search(text)] for text in texts]
    found = visit(model).evaluate(search, texts)
    assert dict(zip(texts, found, strict=True)) == dict(zip(texts, expected, strict=True))
    assert sum(map(bool, expected)) > 0.7 * len(texts)
