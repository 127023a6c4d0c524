"""The JavaScript package against Python, on random interviews."""

import json
import random
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from service.visitor import with_catalogue

import reticent
from reticent.interview.model import parts_of
from reticent.service import create_app
from reticent.service.boundary import limited
from reticent.service.site import site_files, write_site
from reticent.service.wording import read_wording

WORDS = ["like", "dislike", "unknown", "unknown", "skip"]
EVENTS = ["view", "Add to cart", "purchase", "like", "dislike"]
PREVIEWED = 2
OPEN = """
import { readFileSync } from "node:fs";
import { load } from "./reticent.js";
const model = await load(readFileSync("model.bin"));
const given = JSON.parse(readFileSync(0, "utf8"));
"""
REPLAY = """
const replay = ({ start, answers, events, controls, choices }) => {
  const session = model.start(start).answer(answers).observe(events);
  const picks = session.recommend(10, controls);
  return {
    saved: JSON.parse(model.resume(session.to_json()).to_json()),
    questions: session.questions,
    picks: picks.map(({ item, title, score, because }) => ({ item, title, score, because })),
    exposure: session.exposure(),
    vector: session.vector,
    previews: choices && [...session.preview(), ...session.preview(choices)],
  };
};
console.log(JSON.stringify(given.map(replay)));
"""


def roughly(value):
    if isinstance(value, dict):
        return {key: roughly(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [roughly(each) for each in value]
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def described(model, start, answers, events, controls, choices):
    session = model.start(**start).answer(answers).observe(events)
    picks = session.recommend(10, **controls)
    previews = choices and [*session.preview(), *session.preview(**choices)]
    return {
        "saved": json.loads(session.to_json()),
        "questions": session.questions,
        "picks": [vars(pick) | {"because": list(map(asdict, pick.because))} for pick in picks],
        "exposure": {name: asdict(guess) for name, guess in session.exposure().items()},
        "vector": None if session.vector is None else session.vector.tolist(),
        "previews": previews and list(map(asdict, previews)),
    }


def random_steps(model, replies, rng, previewed):
    """Each step of one interview. Now and then an answer is to an item that was not asked."""

    def some(values):
        return rng.sample(values, rng.choice([0, 0, 1, 3]))

    avoided, *offered = rng.sample(model.categories, len(model.categories))
    start = {
        "categories": some(offered),
        "favourites": some(model.items),
        "known": {item: rng.choice(EVENTS) for item in some(model.items)},
        "avoid": rng.choice([[], [], [avoided.upper()]]),
        "available": rng.choice([None, None, None, rng.sample(model.items, 200)]),
    }
    session = model.start(**start)
    while True:
        events = {item: rng.choice(EVENTS) for item in some([*session.answers, *model.items[:5]])}
        controls = {
            "novelty": rng.choice([0, 0, 0.4]),
            "variety": rng.choice([0, 0, 0.6]),
            "exclude": some(model.items[:20]),
            "categories": rng.choice([[], [], offered[:2]]),
        }
        choices = {"categories": offered[:1], "favourites": some(model.items)}
        yield {
            "start": start,
            "answers": session.answers,
            "events": events,
            "controls": controls,
            "choices": choices if previewed else None,
        }
        if not session.questions:
            return
        asked = session.questions if rng.random() < 0.95 else [rng.choice(model.items)]
        session = session.answer({item: rng.choice(replies) for item in asked})


@pytest.fixture
def in_node(node, tmp_path):
    def run(model, script, given):
        write_site(site_files(model), tmp_path)
        return node(OPEN + script, given)

    return run


@pytest.fixture
def assert_agreement(in_node):
    def check(model, count=6, replies=WORDS):
        rng = random.Random(10)
        steps = [
            step for n in range(count) for step in random_steps(model, replies, rng, n < PREVIEWED)
        ]
        for step, replayed in zip(steps, in_node(model, REPLAY, steps), strict=True):
            assert replayed == roughly(described(model, **step)), step

    return check


@pytest.mark.parametrize("method", ["mixture", "treemulti"])
def test_random_interviews(assert_agreement, trained, method):
    assert_agreement(trained(method=method), 15)


def test_purchases(assert_agreement, shop_model):
    assert_agreement(shop_model)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"answers": "stars"},
        {"per_screen": 12},
        {"stop_early": 0.02},
        {"method": "treemulti", "per_screen": 3, "answers": "stars"},
        {"method": "treemean"},
    ],
    ids=str,
)
def test_stars_walls_and_other_trees(assert_agreement, trained, options):
    assert_agreement(trained(**options), replies=[*WORDS, 1, 3, 3.5, 5])


@pytest.mark.slow
def test_a_recalibrated_model(assert_agreement, data, model):
    # If all had seen everything, 1 - chance would be too small for Python's float32 kernels.
    answers = dict(zip(model.items, ["like", "unknown", "dislike", "unknown"], strict=False))
    outcome = {"model": model.id, "answers": answers}
    recalibrated = reticent.train(data, questions=5, interviews=[outcome] * 30)
    assert recalibrated.start().preview() != model.start().preview()
    assert_agreement(recalibrated)


@pytest.mark.parametrize("method", ["mixture", pytest.param("treemulti", marks=pytest.mark.slow)])
def test_variants_of_which_some_are_in_stock(assert_agreement, data, method):
    titles = [f"Work {row // 2}" for row in range(len(data.items))]
    model = reticent.train(replace(data, titles=titles), method=method, questions=4)
    assert_agreement(limited(model, [*model.items[::3], *model.items[1::6]]))


@pytest.mark.slow
def test_a_private_model(assert_agreement, data):
    assert_agreement(reticent.train(data, epsilon=8, questions=4))


def test_an_updated_model_resumes_another_s_clusters(in_node, assert_agreement, data, tmp_path):
    def clustered(users):
        plain = replace(data, item_columns={}).take_users(np.array(users))
        return reticent.train(plain, questions=2, attributes=[])

    old = clustered(range(300))
    items = {
        "item": [*data.items.ids[5:], "new"],
        "title": [*data.titles[5:], data.titles[0] + "s"],
    }
    new = clustered(range(100, 400)).update(pd.DataFrame(items))
    follows = parts_of(new).current_name
    saved = [json.loads(old.start(categories=[name]).to_json()) for name in old.categories]
    moved = next(name for name in old.categories if name not in new.categories and follows(name))
    off_scale = {"answers": {"7": 9, "8": 4}, "known": {"9": 0.1, "10": "sniff", "11": "view"}}
    saved.append(saved[0] | off_scale | {"categories": [moved], "avoid": [follows(moved)]})
    saved.append(saved[0] | {"answers": {"gone": "like"}, "categories": ["Kite · Kazoo"]})
    saved = list(map(json.dumps, saved))
    script = """const resumed = given.map((text) => model.resume(text));
    console.log(JSON.stringify(resumed.map((it) => [it.categories, it.ignored])));"""
    expected = [[session.categories, session.ignored] for session in map(new.resume, saved)]
    assert in_node(new, script, saved) == expected
    assert any(found and found[0] not in old.categories for found, _ in expected)
    assert expected[-1] == [[], ["gone", "Kite · Kazoo"]]
    assert expected[-2] == [[], ["7", moved, "9", "10"]]
    assert_agreement(new, 3)

    (wording := tmp_path / "wording.json").write_text(json.dumps({"categories": {moved: "Ours"}}))
    assert read_wording(wording, new)["categories"] == {follows(moved): "Ours"}
    client = TestClient(create_app(new, allow_exact=True, page=False))
    for text, (_, ignored) in zip(saved, expected, strict=True):
        request = {name: value for name, value in json.loads(text).items() if name != "format"}
        reply = client.post("/v1/step", json=request).json()
        assert reply["ignored"] == ignored
        assert [each["item"] for each in reply["questions"]] == new.resume(text).questions


def test_search(in_node, model):
    rng = random.Random(10)
    odd = [
        "Amélie (2001)",
        "E.T.",
        "Straße, Die",
        "It’s 2001",
        "千と千尋の神隠し",
        "Брат",
        "(500) Days",
        "Rocky II",
    ]
    titles = [*odd, *map(model.title, model.items[len(odd) :])]
    model = with_catalogue(model, titles=titles)

    def mangled(title):
        cut = rng.randrange(len(title) or 1)
        added = rng.choice(["", "", "e", " ", title[cut : cut + 2][::-1]])
        dropped = rng.choice([0, 1, 1, 99]) + (len(added) == 2)
        return title[:cut] + added + title[cut + dropped :]

    texts = [mangled(title) for title in odd * 20 + titles]
    texts += [*map(mangled, texts), *(text.replace(" ", "") for text in texts), "rocky 2", "horor"]
    search = "console.log(JSON.stringify(given.map((it) => model.search(it).map((x) => x.item))))"
    expected = {text: [match.item for match in model.search(text)] for text in texts}
    assert dict(zip(texts, in_node(model, search, texts), strict=True)) == expected
    assert sum(map(bool, expected.values())) > 0.6 * len(expected)
