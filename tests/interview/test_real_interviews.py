"""`train --interviews`: the outcomes' format, their report, and the recalibration."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.data.generated import demo_data
from reticent.demo import DemoFolder
from reticent.interview.model import parts_of
from reticent.ranking.evidence import Answer, Evidence, Kind
from reticent.reading.outcomes import read_outcomes

SHARED = [
    {"model": "a", "answers": {"1": "skip", "2": "like"}, "screens": [["1"], ["2"]]},
    {"model": "a", "answers": {"1": "skip"}, "screens": [["1"], ["2"]], "type": "reticent:outcome"},
    {"model": "a", "answers": {"1": 4, "3": "like"}, "screens": [["1"], ["2", "3"]]},
    {"model": "b", "answers": {"gone": "skip"}, "vector": None},
]
LINES = "\n".join(map(json.dumps, SHARED))


@pytest.fixture(scope="module")
def data():
    return demo_data(users=1000, seed=10)


def outcomes_of(model, data, turn=lambda reply: reply):
    for user in range(600, 1000):
        span, session = data.ratings.span(user), model.start()
        items = data.items.take(data.ratings.items[span])
        liked = dict(zip(items, data.ratings.values[span] > 3, strict=True))
        while session.questions:
            [item] = session.questions
            reply = {True: "like", False: "dislike", None: "unknown"}[liked.get(item)]
            session = session.answer({item: turn(reply)})
        yield {"model": model.id, "answers": session.answers}


@pytest.fixture(scope="module")
def rated(data):
    """The first 600 users, who rated half of what they had seen."""
    part = data.take_users(np.arange(600))
    kept = np.random.default_rng(10).random(len(part.ratings)) < 0.5
    return replace(part, ratings=part.ratings.keep(kept))


@pytest.fixture(scope="module")
def plain(rated):
    return reticent.train(rated)


def test_the_planted_gap_between_seen_and_rated_is_found_and_saved(data, rated, plain, tmp_path):
    outcomes = list(outcomes_of(plain, data))
    reticent.train(rated, interviews=outcomes).save(tmp_path / "new.reticent")
    model, [first] = reticent.load(tmp_path / "new.reticent"), plain.start().questions
    seen = np.mean([outcome["answers"][first] != "unknown" for outcome in outcomes])

    def forecast(model):
        belief = parts_of(model).interviewer.believe(Evidence())
        return 1 - belief.answer_probabilities(data.items.row(first))[Answer(Kind.UNKNOWN)]

    assert forecast(plain) < seen / 2
    assert forecast(model) == pytest.approx(seen, rel=0.2)
    assert 0.7 < parts_of(model).interviewer.config.like_odds < 1.4
    assert model.id != plain.id


def test_people_who_like_everything_raise_the_odds_of_a_like(data, rated, plain):
    outcomes = outcomes_of(plain, data, lambda reply: reply.removeprefix("dis"))
    assert parts_of(reticent.train(rated, interviews=outcomes)).interviewer.config.like_odds > 5


@pytest.mark.parametrize(
    ("options", "copies", "cause"),
    [
        ({}, 1, "2 of them answer its items"),
        ({"method": "popular"}, 20, "only the mixture"),
        ({"protect": ["gender"], "max_auc": 1, "questions": 2}, 20, "--protect has measured"),
    ],
)
@pytest.mark.slow
def test_a_model_that_is_left_alone_says_why(rated, caplog, options, copies, cause):
    model = reticent.train(rated, interviews=SHARED * copies, **options)
    assert getattr(parts_of(model).interviewer.config, "seen_exponent", 1) == 1
    assert cause in caplog.text


def test_the_command_counts_skips_and_early_finishes(cli, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("reticent.demo.USERS", 200)
    DemoFolder(tmp_path).fill()
    (shared := tmp_path / "shared.jsonl").write_text(LINES + "\nnonsense\n")
    train = ["train", tmp_path / "ratings.csv", "--items", tmp_path / "items.csv", "--no-holdout"]
    train += ["--method", "popular", "--interviews", shared, "-o", tmp_path / "m.reticent"]
    run = cli(*train, "--json")
    first, second = run.json["interviews"]
    assert first.pop("questions")[:2] == [
        {"item": "1", "shown": 3, "skipped": 2, "finished_early": 0},
        {"item": "2", "shown": 3, "skipped": 0, "finished_early": 2},
    ]
    assert first == {"model": "a", "interviews": 3, "finished_early": 2, "shown": 7, "skipped": 2}
    assert (second["model"], second["skipped"], second["finished_early"]) == ("b", 1, 0)
    assert "skipped 1 that are not outcomes. The first is line 5" in caplog.text
    assert "The Orbital Comet a 3 2 (67%) 0 (0%)" in " ".join(cli(*train).out.split())
    assert "is one of the inputs" in cli(*train, "-o", shared).err


@pytest.mark.parametrize(
    "content",
    [
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        gzip.compress(LINES.encode()),
    ],
    ids=["windows", "utf-16", "gzip"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "shared.jsonl").write_bytes(content)
    assert read_outcomes(path) == read_outcomes(SHARED)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "empty"),
        ("user,item\n1,2\n", r"line 1 \(Invalid JSON"),
        ('{"answers": {}}', "model: Field required"),
        (json.dumps(SHARED), "should be an object"),
        (None, "No such file"),
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, content, cause):
    path = tmp_path / "shared.jsonl"
    if content:
        path.write_text(content)
    with pytest.raises(reticent.ReticentError, match=cause):
        read_outcomes(path)
