import re
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import numpy as np
import pytest

import reticent
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.generated import demo_data
from reticent.data.ratings import Ratings
from reticent.data.scale import FIVE_STARS, IMPLICIT
from reticent.data.train_set import ShardedDataset
from reticent.data.vocabulary import Vocabulary
from reticent.interview.evaluation.report import render_evaluation
from reticent.interview.evaluation.split import split_users
from reticent.interview.fitting import prepare
from reticent.interview.settings import Settings

CAMPS = {"left": range(2, 22), "right": range(22, 42)}


def two_camps(users=1000):
    """Item 0 tells the camp, whose items get 5 and the other camp's 1. Item 1 tells the secret."""
    rng = np.random.default_rng(10)
    right, secret = rng.random((2, users)) < 0.5
    likes = np.column_stack([right, secret, *[~right] * 20, *[right] * 20])
    user, item = np.nonzero(np.ones_like(likes))
    ids = [str(row) for row in range(likes.shape[1])]
    return Dataset(
        Vocabulary(f"u{row}" for row in range(users)),
        Vocabulary(ids),
        Ratings.from_triples(user, item, 1 + 4 * likes.ravel(), likes.shape),
        FIVE_STARS,
        ids,
        {"secret": Attribute("secret", secret.astype(float), ("no", "yes"))},
    )


@dataclass(frozen=True)
class Own:
    """Asks for the camp, then for the secret, and claims to know nothing of the secret."""

    given: dict = field(default_factory=dict)

    def start(self):
        return self

    @property
    def questions(self):
        return [item for item in "01" if item not in self.given][:1]

    def answer(self, answers):
        return replace(self, given=self.given | answers)

    def predict(self, items):
        camp = {"like": "right", "dislike": "left"}.get(self.given.get("0"))
        return [3 if not camp or int(i) < 2 else 5 if int(i) in CAMPS[camp] else 1 for i in items]

    def recommend(self, n):
        items = [str(row) for row in range(42)]
        best = np.argsort(np.negative(self.predict(items)), kind="stable")[:n]
        return [SimpleNamespace(item=items[row]) for row in best]

    def exposure(self):
        return {"secret": SimpleNamespace(probabilities={"no": 0.5, "yes": 0.5})}


@pytest.fixture(scope="module")
def planted():
    return reticent.evaluate(two_camps(), methods={"own": lambda data: Own()}, questions=3)


@pytest.fixture(scope="module")
def demo():
    return demo_data(users=600, seed=10)


def test_the_benefit_comes_with_the_question_that_brings_it(planted):
    before, after = (planted.score("own", questions=n) for n in (0, 1))
    assert planted.baseline.rmse.value == pytest.approx(2, abs=0.02)
    assert before.rmse.value == 2
    # A fifth of the users have the telling rating hidden, and so can't answer.
    assert after.rmse.low < 2 * (0.2 + 0.8 / 41) ** 0.5 < after.rmse.high
    assert after.lift.low > 0.1
    assert after.against(before).rmse_gain.value == pytest.approx(2 - after.rmse.value)


def test_the_leak_is_the_attackers_and_not_what_the_model_admits(planted):
    assert planted.score("own", questions=1).leaks["secret"].low == 0.5
    assert planted.score("own", questions=2).leaks["secret"].value > 0.95
    assert planted.score("own", questions=2).guesses["secret"].auc.value == 0.5


def test_an_interview_that_ends_early_keeps_its_last_score(planted):
    two, three = (planted.score("own", questions=n) for n in (2, 3))
    assert (three.items_asked, three.ndcg, three.leaks) == (2, two.ndcg, two.leaks)


def test_the_frontier_drops_a_question_that_only_leaks(planted):
    assert [score.questions for score in planted.frontier()] == [1]
    choice = planted.recommendation()
    assert (choice.score.questions, choice.command) == (1, None)


def test_a_method_never_sees_the_users_that_it_is_scored_on():
    shown = []

    def spy(data):
        shown.extend(data.users)
        return Own()

    per_user = reticent.evaluate(two_camps(), methods=spy, questions=[1]).score("spy").per_user
    assert (len(shown), len(per_user["user"])) == (800, 200)
    assert not set(shown) & set(per_user["user"])
    assert set(per_user) == {
        "user",
        "ndcg",
        "squared_error",
        "predicted",
        "secret:no",
        "secret:yes",
    }


def test_a_session_needs_neither_predictions_nor_exposure():
    class Bare:
        questions = ()
        answer = start = lambda self: self
        recommend = staticmethod(Own().recommend)

    result = reticent.evaluate(two_camps(), methods={"<b>": lambda data: Bare()}, questions=1)
    score = result.score("<b>")
    assert (score.rmse, score.rmse_gain, score.guesses) == (None, None, {})
    assert score.leaks["secret"].value == 0.5
    page = render_evaluation(result)
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_predictions_that_are_not_numbers_are_not_scored_as_perfect():
    class Broken(Own):
        def predict(self, items):
            return [np.nan] * len(items)

    with pytest.raises(reticent.ReticentError, match="one finite rating per item"):
        reticent.evaluate(two_camps(), methods=lambda data: Broken())


def split_of(data, by="random"):
    return split_users(prepare(ShardedDataset.of(data), Settings()), Settings(), by)


def test_a_time_split_trains_on_nothing_from_the_future(demo):
    split = split_of(demo, "time")
    new = split.respondents.take_users(np.arange(split.n_new))
    times = np.concatenate(
        split.training.train_set.shards.gather(lambda shard: shard.ratings.times)
    )
    assert split.n_new == 120
    assert times.max() < new.ratings.times.min()
    assert times.max() < split.hidden.times.min()
    assert sorted(times) == sorted(split.training_dataset().ratings.times)


def test_the_split_does_not_depend_on_the_order_of_users(demo):
    shuffled = demo.take_users(np.random.default_rng(0).permutation(600))
    first, second = split_of(demo), split_of(shuffled)
    assert set(first.training_dataset().users) == set(second.training_dataset().users)
    assert first.respondents.users.ids == second.respondents.users.ids
    assert first.hidden.items.tolist() == second.hidden.items.tolist()


def test_each_respondent_keeps_their_own_ratings(demo):
    split = split_of(demo)
    for user, name in enumerate(split.respondents.users.ids[: split.n_new]):
        parts = (side.items[side.span(user)] for side in (split.respondents.ratings, split.hidden))
        whole = demo.ratings.items[demo.ratings.span(demo.users.row(name))]
        assert sorted(np.concatenate(list(parts))) == whole.tolist()


def test_sampling_is_reported(demo):
    result = reticent.evaluate(demo, methods="popular", questions=[2], max_users=50)
    assert result.new_users == len(result.score("popular").per_user["ndcg"]) == 50
    assert "50 of the 120 new users" in result.notes[0]


def test_implicit_data_without_attributes_has_no_rmse_and_no_leak(demo):
    clicks = replace(demo.ratings, values=np.ones(len(demo.ratings), np.float32))
    data = replace(demo, ratings=clicks, scale=IMPLICIT, attributes={})
    result = reticent.evaluate(data, methods="popular")
    score = result.score("popular")
    assert (score.rmse, score.leaks, score.items_asked, result.frontier()) == (None, {}, 36, [])
    assert score.lift.value == pytest.approx(score.ndcg.value / result.baseline.ndcg.value - 1)
    page = render_evaluation(result)
    assert "leak was not measured" in page
    assert "RMSE" not in page


def test_the_popularity_list_keeps_to_the_available_items():
    result = reticent.evaluate(
        two_camps(), methods=lambda data: Own(), questions=[1], available=["30"]
    )
    assert result.baseline.ndcg.value == 1


def test_stars_predict_ratings_better_than_item_means(demo):
    result = reticent.evaluate(
        demo, methods="popular", answers="stars", questions=[10], attributes=[]
    )
    assert result.score("popular").rmse_gain.low > 0


@pytest.mark.slow
def test_each_budget_gets_a_curve():
    data = demo_data(users=1500, seed=10)
    result = reticent.evaluate(
        data, methods="fmf", questions=[3], attributes=[], protect="Gender", max_auc=[0.56, 0.9]
    )
    assert list(result.curves()) == ["fmf", "fmf ≤ 0.9", "fmf ≤ 0.56"]
    assert result.protect == result.attributes == ("gender",)
    tight, free = (result.score("fmf", max_auc=budget) for budget in (0.56, None))
    assert tight.leaks["gender"].value < free.leaks["gender"].value


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["best"]}, "'treemulti'"),
        ({"methods": []}, "at least one method"),
        ({"methods": [lambda data: 1, lambda data: 2]}, "share a name"),
        ({"methods": lambda data: 1}, "start"),
        ({"questions": [2, 0]}, "--questions"),
        ({"questions": []}, "at least one length"),
        ({"max_auc": [0.6, 0.4]}, "--max-auc"),
        ({"protect": ["height"]}, "'secret'"),
        ({"split": "users"}, "'random', 'time'"),
        ({"split": "time"}, "needs a time"),
        ({"max_users": 0}, "--max-users"),
        ({"min_group": 100}, "at least 250 users"),
    ],
)
def test_bad_arguments_name_their_cure(arguments, message):
    with pytest.raises(reticent.ReticentError, match=message):
        reticent.evaluate(two_camps(100), **arguments)


def test_users_who_share_no_items_give_a_page_that_says_what_is_missing():
    users, ids = np.arange(120) // 3, [str(row) for row in range(120)]
    ratings = Ratings.from_triples(users, np.arange(120), 1 + np.arange(120) % 5, (40, 120))
    age = {"age": Attribute("age", np.where(np.arange(40) < 2, np.arange(40), np.nan))}
    data = Dataset(Vocabulary(ids[:40]), Vocabulary(ids), ratings, FIVE_STARS, ids, age)
    result = reticent.evaluate(data, methods="popular", questions=2)
    assert (result.score("popular").leaks, result.frontier()) == ({"age": None}, [])
    page = render_evaluation(result)
    assert "The leak of age was not measured" in page
    assert not re.search(r"\b(nan|inf|None)\b", page)


def test_a_fixed_list_is_scored_without_the_budget_that_it_cannot_take(demo):
    result = reticent.evaluate(demo, methods="popular", protect=["gender"], questions=[2])
    assert list(result.curves()) == ["popular"]
    assert any("can't protect" in note for note in result.notes)
    assert result.recommendation().score is None


@pytest.mark.slow
def test_openings_are_tested_on_a_sample_of_many_users(monkeypatch):
    monkeypatch.setattr("reticent.interview.evaluation.evaluator.OPENING_USERS", (100, 200))
    holdout = reticent.train(demo_data(1000), questions=2, holdout=True).holdout
    opened, users = holdout.openings[0], holdout.score.per_user["user"]
    assert (len(users), list(opened.per_user["user"])) == (200, list(users[:100]))
    assert opened.lift.low > 0
    assert opened.leaks["gender"].low > 0.5
    assert "tested on 100 new users, by attackers who learn from 200" in " ".join(holdout.notes)
