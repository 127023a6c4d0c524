from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from reticent import ReticentError
from reticent.data.generated import demo_data
from reticent.data.scale import Scale
from reticent.interview.simulation import session_rounds

DATA = demo_data(users=200, seed=10)
USUAL = [DATA.items[row] for row in np.argsort(-DATA.ratings.per_item())]


@dataclass(frozen=True)
class Branching:
    """Two items a screen, which depend on the answers. It ends early after three dislikes."""

    given: dict = field(default_factory=dict)

    def start(self):
        return self

    @property
    def questions(self):
        replies = list(self.given.values())
        if len(replies) == 6 or replies.count("dislike") >= 3:
            return []
        return [item for item in USUAL[replies.count("unknown") :] if item not in self.given][:2]

    def answer(self, answers):
        return replace(self, given=self.given | answers)


def one_by_one(user, stars):
    span = DATA.ratings.span(user)
    rated = dict(
        zip(DATA.items.take(DATA.ratings.items[span]), DATA.ratings.values[span], strict=True)
    )
    words = {item: r if stars else "like" if r > 3 else "dislike" for item, r in rated.items()}
    session = Branching()
    while session.questions:
        session = session.answer({item: words.get(item, "unknown") for item in session.questions})
    return session.given


def last_round(interview, data=DATA, stars=False):
    *_, (last, sessions) = session_rounds(interview, data, stars, screens=100)
    return last, sessions


def features(interview, data=DATA, stars=False, screens=np.inf):
    last, _ = last_round(interview, data, stars)
    return last.transcripts.take(last.groups).features(data.scale, screens)


@pytest.mark.parametrize("stars", [False, True])
def test_shared_sessions_give_what_separate_interviews_give(stars):
    last, sessions = last_round(Branching(), stars=stars)
    expected = [one_by_one(user, stars) for user in range(200)]
    assert [sessions[group].given for group in last.groups] == expected
    assert len(sessions) == len({tuple(given.items()) for given in expected}) < 200

    matrix = features(Branching(), stars=stars)
    shared = [[len(a.items() & b.items()) for b in expected] for a in expected]
    np.testing.assert_array_equal((matrix @ matrix.T).toarray(), shared)


def test_a_transcript_cut_short_holds_no_later_answer():
    assert features(Branching(), screens=0).shape == (200, 0)
    assert features(Branching(), screens=1).shape == (200, 6)
    assert set(features(Branching(), screens=1).sum(axis=1)) == {2}


def test_continuous_ratings_share_columns():
    values = np.random.default_rng(0).uniform(-10, 10, len(DATA.ratings)).astype(np.float32)
    data = replace(DATA, ratings=replace(DATA.ratings, values=values), scale=Scale(-10, 10, 0))
    assert features(Branching(), data, stars=True).shape[1] < 120


def test_a_session_that_changes_in_place_is_refused():
    class Mutable(Branching):
        def answer(self, answers):
            self.given.update(answers)
            return self

    with pytest.raises(ReticentError, match="must return a new session"):
        last_round(Mutable())


def test_a_question_outside_the_catalogue_is_refused():
    class Lost(Branching):
        questions = ("no such film",)

    with pytest.raises(ReticentError, match="'no such film', which is not an item"):
        last_round(Lost())
