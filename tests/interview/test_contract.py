"""What every method promises, through the public API."""

from dataclasses import replace
from functools import cache
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interview.people import finish, interview, outcome
from trees.planted import FOR_FANS, GENDER_ITEM, ITEMS, TASTE_ITEM, only_likes, world

import reticent
from reticent import ReticentError
from reticent.interview.methods import METHODS, Method
from reticent.interview.model import parts_of
from reticent.interview.opening import Openings
from reticent.interview.simulation import final, model_rounds, simulate
from reticent.ranking.evidence import as_reply

IDS = [str(row) for row in range(ITEMS)]
REPLIES = st.sampled_from(["like", "dislike", "unknown", "skip", 1, 2.5, 5])

pytestmark = pytest.mark.parametrize("method", [*METHODS, "toy"])


@pytest.fixture(scope="module", autouse=True)
def _toy_is_registered():
    """This one entry is all that a new method needs beside its module."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(METHODS, "toy", Method("interview.toy", "Asks about the most liked items"))
        yield


@pytest.fixture(scope="module")
def planted():
    """Fewer users than elsewhere, since every method is trained on them several times."""
    return world(500)[0]


@pytest.fixture(scope="module")
def trained(planted):
    return cache(lambda **options: reticent.train(planted, **{"questions": 3, **options}))


@pytest.fixture
def model(trained, method):
    return trained(method=method)


@pytest.mark.parametrize("per_screen", [1, 3])
@pytest.mark.parametrize("reply", ["like", "dislike", "unknown", "skip", 4])
def test_an_interview_ends_in_time_and_repeats_no_question(trained, method, per_screen, reply):
    session, asked = trained(method=method, per_screen=per_screen).start(), []
    while questions := session.questions:
        assert len(questions) <= per_screen
        asked += questions
        session = session.answer(dict.fromkeys(questions, reply))
    assert 0 < len(set(asked)) == len(asked) <= 3 * per_screen
    assert session.answers == dict.fromkeys(asked, reply)


@settings(max_examples=8)
@given(answers=st.dictionaries(st.sampled_from(IDS), REPLIES, max_size=8))
def test_any_answers_give_sound_results_in_any_order(trained, method, answers):
    model = trained(method=method)
    session = model.start().answer(answers)
    backwards = model.start()
    for item in reversed(answers):
        backwards = backwards.answer({item: answers[item]})
    assert outcome(backwards) == outcome(session)

    seen = {item for item, reply in answers.items() if reply not in ("unknown", "skip")}
    listed = session.recommend(ITEMS)
    assert {entry.item for entry in listed} == set(IDS) - seen
    scores = [entry.score for entry in listed]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 1
    assert 1 <= session.predict(IDS).min() <= session.predict(IDS).max() <= 5
    assert sum(session.exposure()["region"].probabilities.values()) == pytest.approx(1)
    assert session.exposure()["age"].std > 0
    assert not answers.keys() & set(session.questions)


@pytest.mark.parametrize("per_screen", [1, 3])
@pytest.mark.parametrize("answers", ["thumbs", "stars", "clicks"])
@pytest.mark.slow
def test_simulated_users_get_the_questions_of_real_sessions(
    trained, planted, method, answers, per_screen
):
    if answers == "clicks":
        data = only_likes(planted)
        model = reticent.train(data, method=method, questions=3, per_screen=per_screen)
    else:
        data, model = planted, trained(method=method, per_screen=per_screen, answers=answers)
    simulated = final(model_rounds(parts_of(model), data.ratings.take_users(np.arange(60)), 3))
    for user in range(60):
        given = [(IDS[item], as_reply(answer)) for item, answer in simulated.answers(user).items()]
        assert given == list(interview(model, data, user, answers == "stars").answers.items())


def test_guesses_for_many_users_are_those_of_their_sessions(model, planted):
    interviewer = parts_of(model).interviewer
    openings = Openings(np.array([[-1], [6], [-1]]), np.array([[-1], [-1], [0]]))
    heard = simulate(interviewer, planted.ratings.take_users(np.arange(3)), openings)
    guesses = interviewer.attribute_guesses(heard, ["age", "region"])
    for user in range(3):
        belief = interviewer.believe(heard.evidence(user))
        assert guesses["age"][user] == pytest.approx(belief.exposure("age")[:1], rel=1e-4)
        assert guesses["region"][user] == pytest.approx(belief.exposure("region"), rel=1e-4)


@pytest.mark.slow
def test_a_method_can_be_evaluated_by_name(planted, method):
    data = replace(planted, attributes={"gender": planted.attributes["gender"]})
    result = reticent.evaluate(data, methods=method, questions=[1], max_users=40)
    assert result.score(method).items_asked == 1


def test_answering_leaves_the_old_session_as_it_was(model):
    start = model.start()
    before = outcome(start)
    finish(start, lambda item: "like")
    assert outcome(start) == before == outcome(model.start())


def test_a_telling_answer_moves_the_picks_and_the_exposure(method):
    """A method that ignored answers would tell people that they gave nothing away."""
    telling = [str(TASTE_ITEM), str(GENDER_ITEM)]
    start = reticent.train(world()[0], method=method, questions=3, available=telling).start()
    sessions = [finish(start, lambda item, r=reply: r) for reply in ("like", "unknown")]
    liked, unseen = (s._belief.scores() for s in sessions)
    assert liked[FOR_FANS].mean() > unseen[FOR_FANS].mean()
    if str(GENDER_ITEM) in sessions[1].answers:
        women = [session.exposure()["gender"].probabilities["F"] for session in sessions]
        assert women[0] > 0.7 > 0.3 > women[1]


def test_a_skip_tells_nothing(model):
    start = model.start()
    skipped = finish(start, lambda item: "skip")
    assert skipped.predict(IDS) == pytest.approx(start.predict(IDS))
    assert skipped.exposure()["gender"].probabilities == pytest.approx(
        start.exposure()["gender"].probabilities
    )


def test_with_no_answers_exposure_is_the_population(model, planted):
    exposure = model.start().exposure()
    men = np.nanmean(planted.attributes["gender"].values)
    assert exposure["gender"].probabilities["M"] == pytest.approx(men, abs=0.02)
    assert exposure["age"].mean == pytest.approx(np.nanmean(planted.attributes["age"].values), 0.02)


def test_each_open_question_has_a_preview(trained, method):
    session = trained(method=method, per_screen=3).start()
    previews = session.preview()
    assert [preview.item for preview in previews] == session.questions
    for preview in previews:
        assert list(preview.leak) == ["gender", "age", "region"]
        liked = session.answer({preview.item: "like"}).exposure()["gender"].probabilities["M"]
        moved = abs(liked - session.exposure()["gender"].probabilities["M"])
        assert preview.leak_by_answer["like"]["gender"] == pytest.approx(moved, abs=1e-6)


def test_excluded_and_unavailable_items_stay_out(model):
    first, best = model.start().questions[0], model.start().recommend(1)[0].item
    assert best not in [entry.item for entry in model.start().recommend(ITEMS, exclude=[best])]
    available = set(IDS[::2]) - {first}
    session = finish(model.start(available=available), lambda item: "unknown")
    assert session.answers.keys() <= available
    assert {entry.item for entry in session.recommend(ITEMS)} == available


def test_known_ratings_count_and_use_up_no_question(model):
    known = {model.start().questions[0]: 5}
    session = model.start(known=known)
    assert session.recommend() == model.start().observe(known).recommend()
    assert session.recommend() != model.start().recommend(exclude=known)
    assert session.answers == {}
    assert session.questions
    assert not known.keys() & set(session.questions)


def test_a_session_comes_back_from_json(model):
    session = model.start(known={"7": 4.5}, available=IDS[:40]).answer({"0": "like", "9": "skip"})
    resumed = model.resume(session.to_json())
    assert outcome(resumed) == outcome(session)
    assert resumed.to_json() == session.to_json()


def test_a_saved_model_is_the_same_model(model, tmp_path):
    model.save(tmp_path / "m.reticent")
    loaded = reticent.load(tmp_path / "m.reticent")
    assert (loaded.id, loaded.method, loaded.items) == (model.id, model.method, model.items)
    for answers in ({}, {"0": "like", "1": "unknown", "30": 2}):
        assert outcome(loaded.start().answer(answers)) == outcome(model.start().answer(answers))
    assert b"0/1499" not in (tmp_path / "m.reticent").read_bytes()  # a user's id


def test_a_model_in_use_can_go_to_another_process(model):
    before = outcome(model.start(favourites=["0"]))
    sent = ForkingPickler.loads(ForkingPickler.dumps(model))
    assert outcome(sent.start(favourites=["0"])) == before


@pytest.mark.slow
def test_threads_do_not_change_a_model(model, planted, method, monkeypatch):
    for threads in "1", "3":
        monkeypatch.setenv("RETICENT_THREADS", threads)
        assert reticent.train(planted, method=method, questions=3).id == model.id


@pytest.mark.slow
def test_implicit_data_with_no_attributes(planted, method):
    data = replace(only_likes(planted), attributes={})
    if METHODS[method].needs == "attributes" and method != "treemulti":  # that one does without
        with pytest.raises(ReticentError, match="--users"):
            reticent.train(data, method=method)
        return
    session = finish(reticent.train(data, method=method).start(), lambda item: "like")
    assert session.exposure() == {}
    assert session.vector is None
    assert len(session.recommend(5)) == 5
