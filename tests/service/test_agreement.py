"""The browser's engine against Python's, on random interviews."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.data.scale import IMPLICIT
from reticent.service.site import limited

WORDS = ["like", "dislike", "unknown", "unknown", "skip"]
PREVIEWED = 10
REPLAY = """async ([text, previewed]) => {
  const first = await (await import("./engine/session.js")).start("model.bin");
  const replay = (answers, number) => {
    const session = first.answer(Object.entries(answers));
    const questions = session.questions.map(({ item }) => item);
    const picks = session.recommend(10);
    const previews = number < previewed ? questions.map((item) => session.preview(item)) : [];
    const numbers = [
      picks.map(({ score }) => score),
      session.exposure(),
      session.vector ?? [],
      previews.map(({ gain, leak }) => [gain, leak]),
    ];
    return [questions, picks.map(({ item }) => item), numbers.flat(3)];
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
        numbers += [preview.gain, *preview.leak.values()]
    return [session.questions, [pick.item for pick in picks], pytest.approx(numbers, abs=1e-4)]


def random_interview(model, replies, rng):
    """Every session on the way. Now and then an answer is to an item that was not asked."""
    sessions = [model.start()]
    while questions := sessions[-1].questions:
        items = questions if rng.random() < 0.95 else [rng.choice(model.items)]
        sessions.append(sessions[-1].answer({item: rng.choice(replies) for item in items}))
    return sessions


def assert_agreement(page, model, count, replies=WORDS):
    rng = random.Random(10)
    interviews = [random_interview(model, replies, rng) for _ in range(count)]
    answers = [[session.answers for session in sessions] for sessions in interviews]
    replayed = json.loads(page.evaluate(REPLAY, [json.dumps(answers), PREVIEWED]))
    for number, (sessions, steps) in enumerate(zip(interviews, replayed, strict=True)):
        assert steps == [described(session, number < PREVIEWED) for session in sessions]
    assert len({str(steps[-1]) for steps in answers}) > count / 2


@pytest.mark.parametrize("method", ["mixture", "treemulti"])
def test_200_random_interviews(visit, trained, method):
    model = trained(method=method)
    assert_agreement(visit(model), model, 200)


@pytest.mark.parametrize(
    "options",
    [
        {"answers": "stars"},
        {"per_screen": 4},
        {"method": "treemulti", "per_screen": 3, "answers": "stars"},
        {"method": "treemean"},
    ],
    ids=str,
)
def test_stars_grids_and_other_trees(visit, trained, options):
    model = trained(**options)
    assert_agreement(visit(model), model, 25, [*WORDS, 1, 3, 3.5, 5])


@pytest.mark.parametrize("method", ["mixture", "treemulti"])
def test_a_limited_catalogue(visit, trained, method):
    model = trained(method=method)
    model = limited(model, model.items[::2])
    assert_agreement(visit(model), model, 25)


def test_implicit_data(visit, data):
    clicks = replace(data.ratings, values=np.ones_like(data.ratings.values))
    model = reticent.train(replace(data, ratings=clicks, scale=IMPLICIT))
    assert_agreement(visit(model), model, 25)
