"""What sessions refuse, and how they outlive a model."""

import json

import numpy as np
import pytest
from interview.people import outcome

import reticent
from reticent import ReticentError
from reticent.data.vocabulary import Vocabulary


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


@pytest.mark.parametrize("six", [6, 6.0, np.float32(6), "6.0"])
def test_an_id_that_became_a_float_is_the_same_item_everywhere(trained, six):
    def seen(item):
        model = trained()
        start = model.start()
        return (
            model.title(item),
            start.predict([item]).tolist(),
            start.recommend(50, exclude=[item]),
            start.answer({item: "like"}).answers,
            start.preview(favourites=[item]),
            model.start(known={item: 5}, favourites=[item]).to_json(),
            model.start(available=[item, "7"]).to_json(),
        )

    assert seen(six) == seen("6")


def test_a_number_finds_no_id_but_its_own():
    ids = Vocabulary(["6", "6.0", "7.0", "008", str(2**24), str(2**53), "1000000"])
    found = [6, "6.0", 7, "7", np.float32(1e6), float(2**24)]
    assert ids.find_all(found).tolist() == [0, 1, 2, 2, 6, 4]
    missed = [6.5, 8, 8.0, np.float32(2**24 + 1), float(2**53 + 1), float("nan"), True, None]
    assert set(ids.find_all(missed).tolist()) == {-1}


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
