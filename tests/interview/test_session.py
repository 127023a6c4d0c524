"""What sessions refuse, and how they outlive a model."""

import json

import numpy as np
import pytest
from interview.people import outcome

import reticent
from reticent import ReticentError


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"nope": "like"}, "no item 'nope' among the model's 50. Their ids are: '0', '1'"),
        ({"1": 6}, "'like', 'dislike', 'unknown' or 'skip', or a rating from 1 to 5"),
        ({"1": 0.99}, "from 1 to 5"),
        ({"1": float("nan")}, "nan is not an answer"),
        ({"1": 10**400}, "is not an answer"),
        ({"1": True}, "True is not an answer"),
        ({"1": None}, "None is not an answer"),
        ({"1": "love"}, "'love' is not an answer"),
        (["like"], "answers by item id"),
    ],
)
def test_a_bad_answer_is_told_what_is_allowed(trained, answers, message):
    with pytest.raises(ReticentError, match=message):
        trained().start().answer(answers)


def test_ids_and_ratings_may_be_numbers_of_any_type(trained):
    start = trained().start()
    assert outcome(start.answer({np.int64(7): np.float32(4)})) == outcome(start.answer({"7": 4}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.start().recommend(-1), "whole number"),
        (lambda model: model.start().recommend(2.5), "whole number"),
        (lambda model: model.start().predict("12"), "list of item ids"),
        (lambda model: model.start(available=["x"]), "None of the available items"),
        (lambda model: model.resume("{"), "not a session"),
        (lambda model: model.resume('{"format": 2}'), "not a session"),
    ],
)
def test_other_mistakes_get_a_clear_error(trained, call, message):
    with pytest.raises(ReticentError, match=message):
        call(trained())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"protect": ["income"]}, "The attributes are: 'gender', 'age', 'region'"),
        ({"attributes": ["income"]}, "The attributes are: 'gender', 'age', 'region'"),
        ({"method": "forest"}, "'mixture', 'treemulti'"),
        ({"questions": 0}, "--questions"),
        ({"protect": ["gender"], "max_auc": 0.4}, "--max-auc"),
        ({"half_life": 30}, "needs a time"),
    ],
)
def test_bad_settings_are_told_what_is_allowed(planted, settings, message):
    with pytest.raises(ReticentError, match=message):
        reticent.train(planted, **settings)


def test_a_newer_model_resumes_without_the_items_that_it_lost(trained, caplog):
    saved = json.loads(trained().start().answer({"0": "like"}).to_json())
    saved["answers"]["withdrawn"] = "like"
    assert trained(seed=1).resume(json.dumps(saved)).answers == {"0": "like"}
    assert "Ignored 1 answers" in caplog.text
